"""Playing one episode once for all the agents that would make the same moves in it."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from wann_atari.evaluation.agent import Agent

Key = TypeVar("Key")
Result = TypeVar("Result")


def play_alike_once(
    agents: Mapping[Key, Agent], play: Callable[[Agent], Result]
) -> dict[Key, Result]:
    """What `play` gives for each agent. It must play the same episode every time."""
    results: dict[Key, Result] = {}
    for key, leader in agents.items():
        if key not in results:
            others = {k: each for k, each in agents.items() if k != key and k not in results}
            result, alike = _lead(leader, others, play)
            results |= dict.fromkeys([key, *alike], result)
    return {key: results[key] for key in agents}


def _lead(
    leader: Agent, others: Mapping[Key, Agent], play: Callable[[Agent], Result]
) -> tuple[Result, list[Key]]:
    """The leader's episode, and the others that would have made every one of its moves."""
    alike = [
        key
        for key, other in others.items()
        if leader.memoryless and other.memoryless and other.observer is leader.observer
    ]

    def choose(observation: NDArray, random: np.random.Generator) -> int:
        action = leader.choose(observation, random)
        alike[:] = [key for key in alike if others[key].choose(observation, random) == action]
        return action

    return play(replace(leader, choose=choose)), alike
