"""`model.zip`: Stable-Baselines3's own, plus a description that lets it load without pickles."""

import io
import json
import pickle
import zipfile
from pathlib import Path
from typing import Literal

import torch
from pydantic import BaseModel, Field
from stable_baselines3.common.base_class import BaseAlgorithm

from wann_atari.errors import UserError
from wann_atari.settings.agents import Network
from wann_atari.settings.stages import Observation
from wann_atari.study.files import atomic, check_format

FORMAT = 1
_DESCRIPTION_FILE = "wann_atari.json"
_PASSING_STATE = ("start_time", "_num_timesteps_at_start", "_last_obs", "_last_original_obs")

Weights = dict[str, torch.Tensor]


class Description(BaseModel, frozen=True):
    """What it takes, beside the weights, to play."""

    format: int = FORMAT
    agent: str
    algorithm: Literal["dqn", "a2c", "ppo"]
    observation: Observation
    actions: int = Field(ge=1, le=18)
    network: Network
    press_fire: bool


def write_archive(path: Path, model: BaseAlgorithm, description: Description) -> None:
    """Save without clock times, memory addresses or anything else about the machine."""
    # A loaded model's weights have the ordinary layout, and fused Adam assumes the same of these.
    for moments in model.policy.optimizer.state.values():
        moments.update({k: v.contiguous() for k, v in moments.items() if torch.is_tensor(v)})
    saved = io.BytesIO()
    model.save(saved, exclude=_PASSING_STATE)
    with zipfile.ZipFile(saved) as source:
        members = {name: source.read(name) for name in source.namelist()}
    del members["system_info.txt"]
    data = json.loads(members["data"])
    for key, value in data.items():
        if isinstance(value, dict) and ":serialized:" in value:
            data[key] = {field: value[field] for field in (":type:", ":serialized:")}
    members["data"] = json.dumps(data, indent=1).encode()
    members[_DESCRIPTION_FILE] = description.model_dump_json(indent=1).encode()
    with atomic(path) as temporary, zipfile.ZipFile(temporary, "w") as archive:
        for name, content in members.items():
            archive.writestr(zipfile.ZipInfo(name), content)


def read_archive(path: Path) -> tuple[Description, Weights]:
    """The description and the policy's weights, on the CPU. No code in the file is run."""
    try:
        with zipfile.ZipFile(path) as archive:
            data = json.loads(archive.read(_DESCRIPTION_FILE))
            check_format(path, data.get("format") if isinstance(data, dict) else None, FORMAT)
            policy = io.BytesIO(archive.read("policy.pth"))
        return Description.model_validate(data), torch.load(policy, "cpu", weights_only=True)
    except OSError as error:
        raise UserError(f"Cannot read {path}: {error.strerror}.") from error
    except KeyError as error:
        raise UserError(f"{path} is not a model that wann-atari trained.") from error
    except (zipfile.BadZipFile, pickle.UnpicklingError, ValueError, RuntimeError) as error:
        raise UserError(f"{path} is cut off or damaged.") from error
