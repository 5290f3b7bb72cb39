"""The five games and the configurations that Mone (2023) chose for them."""

from wann_atari.atari.observers import Observer
from wann_atari.rollout.plain import Rules
from wann_atari.settings.stages import Mutation, Protocol, Search

_PROBABILITIES = {
    "battle_zone": (0.128, 0.141, 0.278, 0.179, 0.483),
    "double_dunk": (0.349, 0.156, 0.233, 0.505, 0.474),
    "name_this_game": (0.196, 0.270, 0.213, 0.104, 0.058),
    "phoenix": (0.351, 0.346, 0.323, 0.494, 0.037),
    "qbert": (0.266, 0.392, 0.073, 0.063, 0.179),
}
THESIS_ODDS = {
    game: Mutation(**dict(zip(Mutation.model_fields, values, strict=True)))
    for game, values in _PROBABILITIES.items()
}


def standard_rules(game: str, observer: Observer | None = None) -> Rules:
    return Rules(game, Protocol(), observer or Observer(), Search().episode, Search().max_steps)
