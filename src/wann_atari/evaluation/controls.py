"""Players that look at nothing. An agent that cannot beat them has learnt nothing."""

from collections.abc import Sequence

from wann_atari.evaluation.agent import Agent
from wann_atari.evaluation.referee import Referee


def random_agent(n_actions: int) -> Agent:
    return Agent(lambda _, random: int(random.integers(n_actions)))


def constant_agent(action: int) -> Agent:
    return Agent(lambda _, __: action)


def total_of_constant(referee: Referee, action: int, seeds: Sequence[int]) -> int:
    return sum(game.score for game in referee.score(constant_agent(action), seeds))
