"""The five games and the configurations that Mone (2023) chose for them."""

from wann_atari.atari.observers import Observer
from wann_atari.rollout.plain import Rules
from wann_atari.settings.load import load_settings, preset_path
from wann_atari.settings.stages import Mutation, Protocol, Search

THESIS_ODDS = {
    game: Mutation(**settings.evolution.model_dump(include=set(Mutation.model_fields)))
    for game, settings in load_settings(preset_path("mone-2023")).games.items()
}


def standard_rules(game: str, observer: Observer | None = None) -> Rules:
    return Rules(game, Protocol(), observer or Observer(), Search().episode, Search().max_steps)
