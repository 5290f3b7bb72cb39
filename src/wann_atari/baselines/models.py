"""From a task to a Stable-Baselines3 model, and a model's training state out and in again."""

from typing import Any

import numpy as np
import torch
from stable_baselines3 import A2C, DQN, PPO
from stable_baselines3.common.logger import Logger
from stable_baselines3.common.sb2_compat.rmsprop_tf_like import RMSpropTFLike
from stable_baselines3.common.utils import LinearSchedule
from stable_baselines3.common.vec_env import VecEnv

from wann_atari.baselines.networks import policy_arguments
from wann_atari.baselines.policy import AtariPolicy, AtariQPolicy
from wann_atari.baselines.replay import (
    FrameReplayBuffer,
    NStepFrameReplayBuffer,
    buffer_state_dict,
    load_buffer_state_dict,
)
from wann_atari.core.tensors import (
    as_arrays,
    as_tensors,
    load_optimizer_state_dict,
    optimizer_state_dict,
)
from wann_atari.settings.agents import A2cHyperparameters, PpoHyperparameters
from wann_atari.settings.tasks import BaselineTask
from wann_atari.wann.files import Origin

Model = A2C | DQN | PPO
_COUNTERS = (
    *("num_timesteps", "_current_progress_remaining", "_n_updates"),
    *("_episode_num", "_last_episode_starts"),
)
_DQN_COUNTERS = ("_n_calls", "exploration_rate")


def build_model(
    task: BaselineTask, environments: VecEnv, device: str, inputs: Origin | None = None
) -> Model:
    settings = task.learner.hyperparameters
    policy = policy_arguments(task.learner.network, task.observation, inputs)
    arguments = settings.model_dump(exclude={"n_envs", "anneal", "optimizer"})
    algorithm: type[Model]
    if isinstance(settings, PpoHyperparameters):
        algorithm = PPO
        if settings.anneal:
            for key in ("learning_rate", "clip_range"):
                arguments[key] = LinearSchedule(arguments[key], 0.0, 1.0)
    elif isinstance(settings, A2cHyperparameters):
        algorithm = A2C
        if settings.optimizer == "rmsprop_tf":
            policy["optimizer_class"] = RMSpropTFLike
            policy["optimizer_kwargs"] = {"eps": settings.rms_prop_eps}
    else:
        algorithm = DQN
        # Stable-Baselines3 counts `train_freq` in steps of all the environments together.
        arguments["train_freq"] = max(settings.train_freq // settings.n_envs, 1)
        if settings.gradient_steps > 0:  # -1 means one for every step taken
            arguments["gradient_steps"] *= max(settings.n_envs // settings.train_freq, 1)
        if task.observation == "image" and settings.n_steps > 1:
            arguments["replay_buffer_class"] = NStepFrameReplayBuffer
            returns = {"n_steps": arguments.pop("n_steps"), "gamma": settings.gamma}
            arguments["replay_buffer_kwargs"] = returns
        elif task.observation == "image":
            arguments["replay_buffer_class"] = FrameReplayBuffer
    if algorithm is not A2C:
        policy["optimizer_kwargs"] = {"fused": True} | ({"eps": 1e-5} if algorithm is PPO else {})
    kind: Any = AtariQPolicy if algorithm is DQN else AtariPolicy
    model = algorithm(
        kind, environments, policy_kwargs=policy, seed=task.seed, device=device, **arguments
    )
    # Only now, since orthogonal initialisation needs the ordinary layout.
    model.policy.to(memory_format=torch.channels_last)  # type: ignore[call-overload]
    model.set_logger(Logger(None, []))  # the default one leaves a folder behind in /tmp
    return model


def count_parameters(model: Model) -> int:
    """Those that are trained, which DQN's target network is not."""
    network = model.q_net if isinstance(model, DQN) else model.policy
    return sum(each.numel() for each in network.parameters())


def training_state(model: Model) -> dict[str, Any]:
    """All that the next rollout and update depend on, apart from the environments."""
    state = {
        "weights": as_arrays(model.policy.state_dict()),
        "optimizer": optimizer_state_dict(model.policy.optimizer),
        "counters": {name: getattr(model, name) for name in _counters_of(model)},
        "numpy": np.random.get_state(),
        "actions": model.action_space.np_random.bit_generator.state,
        "torch": torch.get_rng_state().numpy(),
        "cuda": torch.cuda.get_rng_state().numpy() if model.device.type == "cuda" else None,
    }
    if isinstance(model, DQN) and model.replay_buffer is not None:
        state["replay_buffer"] = buffer_state_dict(model.replay_buffer)
    return state


def restore_training(model: Model, state: dict[str, Any], observations: np.ndarray) -> None:
    model.policy.load_state_dict(as_tensors(state["weights"]))
    load_optimizer_state_dict(model.policy.optimizer, state["optimizer"])
    for name in _counters_of(model):
        setattr(model, name, state["counters"][name])
    model._last_obs = observations
    if isinstance(model, DQN) and model.replay_buffer is not None:
        load_buffer_state_dict(model.replay_buffer, state["replay_buffer"])
    np.random.set_state(state["numpy"])
    model.action_space.np_random.bit_generator.state = state["actions"]
    torch.set_rng_state(torch.tensor(state["torch"]))
    if model.device.type == "cuda" and state["cuda"] is not None:
        torch.cuda.set_rng_state(torch.tensor(state["cuda"]))


def _counters_of(model: Model) -> tuple[str, ...]:
    return _COUNTERS + (_DQN_COUNTERS if isinstance(model, DQN) else ())
