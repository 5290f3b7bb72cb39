"""PPO's training speed against stock Stable-Baselines3: same network, settings and core."""

from contextlib import closing
from statistics import median
from typing import Any

import ale_py
import gymnasium
from stable_baselines3 import PPO
from stable_baselines3.common import atari_wrappers
from stable_baselines3.common.env_util import make_atari_env, make_vec_env
from stable_baselines3.common.logger import Logger
from stable_baselines3.common.torch_layers import BaseFeaturesExtractor
from stable_baselines3.common.utils import LinearSchedule
from stable_baselines3.common.vec_env import VecFrameStack
from torch import Tensor, nn

from benchmarks.rows import Row, cpu_seconds
from wann_atari.baselines import RamExtractor
from wann_atari.baselines.agent import torch_threads
from wann_atari.baselines.environments import Environments
from wann_atari.baselines.models import count_parameters
from wann_atari.baselines.training import Run
from wann_atari.settings.agents import Learner
from wann_atari.settings.stages import Observation, Protocol
from wann_atari.study.tasks import BaselineTask
from wann_atari.study.tracker import Tracker

GAME, GYM_NAME = "qbert", "ALE/Qbert-v5"
STEPS: dict[Observation, int] = {"image": 4096, "ram": 12_288}
ROUNDS = 3


class _StockCnn(BaseFeaturesExtractor):
    def __init__(self, observation_space: gymnasium.Space) -> None:
        super().__init__(observation_space, 256)
        convolutions = (nn.Conv2d(4, 16, 8, 4), nn.ReLU(), nn.Conv2d(16, 32, 4, 2), nn.ReLU())
        self.layers = nn.Sequential(*convolutions, nn.Flatten(), nn.Linear(2592, 256), nn.ReLU())

    def forward(self, observations: Tensor) -> Tensor:
        return self.layers(observations)


def _ram_wrappers(env: gymnasium.Env) -> gymnasium.Env:
    """Those of `make_atari_env` that need no picture. ALE skips the frames, which is faster."""
    env = atari_wrappers.NoopResetEnv(env, noop_max=7)  # steps of 4 frames
    env = atari_wrappers.FireResetEnv(atari_wrappers.EpisodicLifeEnv(env))
    return atari_wrappers.ClipRewardEnv(env)


def _stock(task: BaselineTask) -> PPO:
    gymnasium.register_envs(ale_py)
    settings = task.learner.hyperparameters.model_dump(exclude={"anneal"})
    lanes = settings.pop("n_envs")
    for key in ("learning_rate", "clip_range"):
        settings[key] = LinearSchedule(settings[key], 0.0, 1.0)
    policy: dict[str, Any]
    if task.observation == "image":
        options: dict[str, Any] = {"full_action_space": True, "frameskip": 1}
        games = make_atari_env(GYM_NAME, lanes, task.seed, env_kwargs=options)
        games = VecFrameStack(games, 4)
        kind, policy = "CnnPolicy", {"features_extractor_class": _StockCnn, "net_arch": []}
    else:
        options = {"full_action_space": True, "obs_type": "ram"}
        games = make_vec_env(
            GYM_NAME, lanes, task.seed, wrapper_class=_ram_wrappers, env_kwargs=options
        )
        kind, policy = "MlpPolicy", {"features_extractor_class": RamExtractor, "net_arch": [256]}
        policy["activation_fn"] = nn.ReLU
    model = PPO(kind, games, policy_kwargs=policy, seed=task.seed, device="cpu", **settings)
    model.set_logger(Logger(None, []))
    return model


def _rates(observation: Observation, seed: int) -> tuple[float, float]:
    """Our steps per CPU second, and theirs. Neither includes loading the ROMs."""
    steps = STEPS[observation]
    learner = Learner.model_validate(
        {"algorithm": "ppo", "steps": steps, "press_fire": True}
        | {"eval_episodes": 1, "eval_max_frames": 64}
    )
    task = BaselineTask(
        game=GAME,
        seed=seed,
        protocol=Protocol(),
        observation=observation,
        agent="ppo",
        replicate=0,
        learner=learner,
    )
    with closing(Environments(task)) as environments:
        run = Run(task, environments, "cpu", Tracker())
        ours = cpu_seconds(run.train)
    stock = _stock(task)
    assert count_parameters(stock) == count_parameters(run.learner)
    stock.learn(0)  # its first reset loads each ROM again
    theirs = cpu_seconds(lambda: stock.learn(steps, reset_num_timesteps=False))
    return steps / ours, steps / theirs


def measure() -> list[Row]:
    rows = []
    for observation in STEPS:
        with torch_threads(1):
            rates = [_rates(observation, seed) for seed in range(ROUNDS)]
        ours, theirs = map(median, zip(*rates, strict=True))
        rows.append(
            Row(
                f"PPO on {'pixels' if observation == 'image' else 'RAM'}",
                "stock SB3 with its Atari wrappers",
                median(each / stock for each, stock in rates),
                "1.15x, aim 2x",
                f"{ours:,.0f} against {theirs:,.0f} steps per CPU second on {GAME}",
            )
        )
    return rows
