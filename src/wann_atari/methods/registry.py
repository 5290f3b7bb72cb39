"""All the methods, and which of them stands behind an agent."""

from collections.abc import Iterable, Iterator

from wann_atari.core.errors import UserError
from wann_atari.core.registry import Registry
from wann_atari.methods.blind import Blind
from wann_atari.methods.controls import Constant, Random
from wann_atari.methods.finetuned import Finetuned
from wann_atari.methods.linear import Linear
from wann_atari.methods.method import Method
from wann_atari.methods.motif import FinetunedMotifs, Motifs
from wann_atari.methods.sb3 import Baseline
from wann_atari.methods.user_method import UserMethod
from wann_atari.methods.wann import Wann
from wann_atari.settings.model import GameSettings
from wann_atari.settings.stages import Observation

METHODS: Registry[Method] = Registry(
    "method",
    (
        Random(),
        Constant(),
        Blind(),
        Motifs(),
        FinetunedMotifs(),
        Linear(),
        Wann(),
        Finetuned(),
        Baseline(),
        UserMethod(),
    ),
)


def definitions(settings: GameSettings) -> Iterator[tuple[str, Method]]:
    """Every agent that is defined, whether `agents` lists it or not."""
    for method in METHODS:
        for agent in method.agents(settings):
            yield agent, method


def observations_of(method: Method, settings: GameSettings, agent: str) -> list[Observation]:
    usable = set(method.observations(settings, agent))
    return [each for each in settings.observations if each in usable]


def owner_among(methods: Iterable[Method], agent: str) -> Method | None:
    """The method whose agent has this name; or else one whose agents the user names."""
    methods = list(methods)
    exact = (method for method in methods if method.is_named(agent))
    return next(exact, None) or next((method for method in methods if method.is_family), None)


def find_method(kind: str, agent: str) -> Method | None:
    """The method behind the `kind` and the `agent` in a record."""
    return owner_among((method for method in METHODS if method.kind == kind), agent)


def method_for(kind: str, agent: str) -> Method:
    if method := find_method(kind, agent):
        return method
    raise UserError(
        f"No method here makes the agent {agent}. If a plugin that you trust does, pass its file"
        " as --module FILE, or as module= in Python."
    )
