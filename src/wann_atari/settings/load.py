"""From files and flags to checked settings, or to one short message."""

import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails
from ruamel.yaml import YAML, YAMLError
from ruamel.yaml.error import MarkedYAMLError

from wann_atari.errors import UserError
from wann_atari.settings.games import canonical_game
from wann_atari.settings.model import GameSettings, Settings, StudySettings
from wann_atari.settings.values import merge, nearest

# Links to the checkout's Snakefile, config.yaml, presets and profiles; copies of them in a wheel.
BUNDLED = Path(__file__).parent.parent / "bundled"
MAX_FILE_BYTES = 100_000
MAX_VALUES = 20_000
_MAX_PROBLEMS_SHOWN = 5
Model = TypeVar("Model", bound=BaseModel)


def preset_path(name: str) -> Path:
    presets = {path.stem: path for path in (BUNDLED / "presets").glob("*.yaml")}
    if name not in presets:
        raise UserError(f"There is no preset {name!r}; did you mean {nearest(name, presets)!r}?")
    return presets[name]


def read_settings_file(path: Path) -> dict[str, Any]:
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise UserError(f"{path} is larger than the limit of {MAX_FILE_BYTES:,} bytes.")
        data = YAML(typ="safe", pure=True).load(path.read_bytes())
    except OSError as error:
        raise UserError(f"Cannot read {path}: {error.strerror}.") from error
    except MarkedYAMLError as error:
        line = error.problem_mark.line + 1
        raise UserError(f"{path}, line {line}: {str(error.problem)[:200]}.") from error
    except (YAMLError, RecursionError) as error:
        raise UserError(f"{path} is not YAML text: {str(error).splitlines()[0]}.") from error
    if not isinstance(data, dict | None):
        raise UserError(f"{path} must hold lines of 'key: value'.")
    _refuse_runaway_aliases(path, data)
    return data or {}


def _refuse_runaway_aliases(path: Path, data: object) -> None:
    values = [data]
    for value in values:
        if isinstance(value, dict | list):
            values.extend(value.values() if isinstance(value, dict) else value)
        if len(values) > MAX_VALUES:
            raise UserError(f"{path} holds more than the limit of {MAX_VALUES:,} values.")


def load_settings(
    *overlays: Path | Mapping[str, Any], base: Path = BUNDLED / "config.yaml"
) -> Settings:
    """Read `base`, lay each file or mapping over it in turn, and check the result."""
    source: dict[str, Any] = {}
    for layer in (base, *overlays):
        mapping = read_settings_file(layer) if isinstance(layer, Path) else layer
        source = merge(source, {**mapping, "overrides": _by_game(mapping.get("overrides") or {})})
    return check_settings(source)


def _by_game(overrides: object) -> dict[str, Any]:
    if not isinstance(overrides, Mapping):
        raise UserError(_report(["overrides: list games here, each with its settings under it"]))
    by_game: dict[str, Any] = {}
    for name, block in overrides.items():
        try:
            game = canonical_game(str(name))
        except ValueError as error:
            raise UserError(_report([f"overrides: {error}"])) from error
        if game in by_game:
            raise UserError(_report([f"overrides: {game} is listed twice"]))
        if not isinstance(block, Mapping | None):
            raise UserError(_report([f"overrides.{game}: put settings under the game's name"]))
        by_game[game] = block or {}
    return by_game


def check_settings(source: dict[str, Any]) -> Settings:
    study = checked(StudySettings, source)
    shared = {key: value for key, value in source.items() if key in GameSettings.model_fields}
    overridden = {
        game: checked(GameSettings, merge(shared, block), within=("overrides", game))
        for game, block in study.overrides.items()
    }
    return Settings(study, {game: overridden.get(game, study) for game in study.games}, source)


def checked(model: type[Model], data: object, within: tuple[str, ...] = ()) -> Model:
    """`data` as a `model`, or a `UserError` that names each wrong key and what would be right."""
    try:
        return model.model_validate(data)
    except ValidationError as error:
        raise UserError(_report(_describe(each, within) for each in error.errors())) from None


def _report(problems: Iterable[str]) -> str:
    return "\n".join(f"Settings: {each}" for each in list(problems)[:_MAX_PROBLEMS_SHOWN])


def _describe(problem: ErrorDetails, within: tuple[str, ...]) -> str:
    keys = [key for key in (*within, *problem["loc"]) if isinstance(key, str) and key != "[key]"]
    return f"{'.'.join(keys)}: {_explain(problem)}" if keys else _explain(problem)


def _explain(problem: ErrorDetails) -> str:
    context, given = problem.get("ctx", {}), repr(problem["input"])[:80]
    match problem["type"]:
        case "value_error":
            return str(context["error"])
        case "literal_error":
            guess = nearest(problem["input"], re.findall("'(.*?)'", context["expected"]))
            return f"{given} is not one of {context['expected']}; did you mean {guess!r}?"
        case "greater_than_equal" | "less_than_equal":
            (limit,) = context.values()
            return f"{given} is out of range; the nearest valid value is {limit:_}"
        case "missing":
            return "this setting is required"
        case "model_type" | "dict_type":
            return f"expected a block of 'key: value' lines, not {given}"
        case "too_short":
            return "the list is empty"
        case _:
            return f"{given} is not valid: {problem['msg'].lower()}"
