"""The configuration space: Table 1 of Mone (2023)."""

from ConfigSpace import ConfigurationSpace

from wann_atari.settings.seeds import derive_seed
from wann_atari.settings.stages import Mutation

PARAMETERS = tuple(Mutation.model_fields)
HIGHEST_PROBABILITY = 0.55  # each is uniform from 0 to this


def draw_configuration(space_seed: int, number: int) -> Mutation:
    """Each number has its own seed, so asking for more configurations changes none."""
    ranges = dict.fromkeys(PARAMETERS, (0.0, HIGHEST_PROBABILITY))
    space = ConfigurationSpace(space=ranges, seed=derive_seed(space_seed, number))
    sample = space.sample_configuration()
    return Mutation(**{name: float(sample[name]) for name in PARAMETERS})
