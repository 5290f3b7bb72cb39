"""A run's training environments, side by side, and the games that they have finished."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from stable_baselines3.common.vec_env import DummyVecEnv
from stable_baselines3.common.vec_env.base_vec_env import VecEnvStepReturn

from wann_atari.atari.env import AtariEnv
from wann_atari.study.tasks import BaselineTask

HISTORY_COLUMNS = ("steps", "score", "length")


def _makers(task: BaselineTask) -> list[Callable[[], Any]]:
    learner, lanes = task.learner, task.learner.hyperparameters.n_envs
    make = partial(
        AtariEnv,
        task.game,
        task.protocol,
        task.observation,
        seed=task.seed,
        episode=learner.episode,
        clip_rewards=learner.clip_rewards,
        press_fire=learner.press_fire,
        lanes=lanes,
    )
    return [partial(make, lane=lane) for lane in range(lanes)]


class Environments(DummyVecEnv):
    def __init__(self, task: BaselineTask) -> None:
        super().__init__(_makers(task))
        self.steps = 0
        self.history: list[dict[str, int]] = []

    def seed(self, seed: int | None = None) -> list[None]:
        """The games come from the task's seed alone."""
        return [None] * self.num_envs

    def step_wait(self) -> VecEnvStepReturn:
        result = super().step_wait()
        self.steps += self.num_envs
        self.history += [{"steps": self.steps, **i["game"]} for i in result[3] if "game" in i]
        return result

    @property
    def scripted_steps(self) -> int:
        return sum(self.get_attr("scripted_steps"))

    def state(self) -> dict[str, Any]:
        positions = self.env_method("position")
        return {"steps": self.steps, "history": self.history, "positions": positions}

    def restore(self, state: dict[str, Any]) -> np.ndarray:
        """Carry on from `state`, and return the observations there."""
        self.steps, self.history = state["steps"], state["history"]
        positions = enumerate(state["positions"])
        return np.stack([self.env_method("go_to", at, indices=lane)[0] for lane, at in positions])
