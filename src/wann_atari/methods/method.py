"""What a method declares: its agents, its traits, its jobs, and how a finished run is loaded.

A declaration loads no torch, ALE or numba, as the Snakefile imports it. `load` imports those.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from enum import Flag, auto
from pathlib import Path
from typing import TYPE_CHECKING, Any

from wann_atari.jobs.job import Job, Need
from wann_atari.jobs.stages import Stage
from wann_atari.methods.planner import RunPlanner
from wann_atari.settings.methods import MethodSettings, UserModule
from wann_atari.settings.model import GameSettings
from wann_atari.settings.stages import Observation
from wann_atari.settings.tasks import ScoresTask
from wann_atari.settings.values import Block

if TYPE_CHECKING:
    from wann_atari.evaluation.agent import Agent
    from wann_atari.evaluation.progress import SavedProgress
    from wann_atari.evaluation.referee import Referee
    from wann_atari.evaluation.wann_player import WannPlayer


class Trait(Flag):
    """All that the referee, the report and the estimates may ask about a method."""

    NONE = 0
    TRAINED = auto()  # it has replicates, and a cost in steps
    CONTROL = auto()  # it sees nothing, and other agents must beat it
    BASELINE = auto()  # a stock agent, against which the others are compared by default
    CHANCE_LEVEL = auto()  # its score is that of random play
    CHOSEN_ON_VALIDATION = auto()  # `choose` plays `evaluation.validation_episodes`
    SAMPLES_ACTIONS = auto()  # unless `evaluation.deterministic`
    SHARED_WEIGHTS = auto()  # it is scored by its mean over the six
    EVOLVED_WIRING = auto()  # champion.json holds a network that is worth drawing
    READS_LATENTS = auto()  # on images it needs the game's VAE
    EVOLUTION_HISTORY = auto()  # history.csv has the search's columns
    LINE_HISTORY = auto()  # history.csv has the columns of the search along lines
    TUNING_HISTORY = auto()  # history.csv has the finetuner's columns
    LEARNING_CURVES = auto()  # history.csv has training scores, and there is an evaluations.csv


@dataclass(frozen=True)
class StoredRun:
    """A finished run, and how it is to play."""

    path: Path  # the method's `agent_file` in the run's folder, or a file that the user named
    game: str
    observation: Observation | None
    action_names: tuple[str, ...]
    deterministic: bool = False
    choices: Mapping[str, Any] = field(default_factory=dict)  # what `Method.choose` gave
    vae: Path | None = None
    weight: float | None = None  # a shared weight, in place of its own weights
    module: str | None = None  # from the user's settings or command line, never from a record


@dataclass(frozen=True)
class Player:
    agent: "Agent"
    plays_with: str = "no weights"  # in words
    wann: "WannPlayer | None" = None  # set if it is scored by its mean over the shared weights
    weight: float | None = None  # the shared weight with which `agent` plays
    network: "WannPlayer | None" = None  # set for any champion, however it is scored


class Method(ABC):
    """A way to get an agent. One that trains sets `stage` and `agent_file`, and defines `plan`.

    - `name`: its agent's name.
    - `traits`: what the referee and the report should know, such as whether it is trained, is a
      control or has shared weights, and which curves it writes.
    - `stage`, `agent_file`: the stage that trains it, and the output that holds the agent.
    - `Options`: a model that checks `methods.<name>.options`. That block's `steps`, `observations`
      and `replicates` are its own too.
    """

    name: str
    traits: Trait
    stage: Stage | None = None
    agent_file: str = ""  # among that stage's outputs
    Options: type[Block] | None = None  # set if it has a block under `methods`, for its `options`
    is_family: bool = False  # whether users name its agents; if not, its one agent has its name

    @property
    def kind(self) -> str:
        """What records store, so it never changes. Only `registry.method_for` reads it."""
        return self.name

    def agents(self, settings: GameSettings) -> Iterable[str]:
        """Those that it defines, whether the study's `agents` lists them or not."""
        return [self.name]

    def is_named(self, agent: str) -> bool:
        """Whether the name alone says that the agent is this method's."""
        return not self.is_family and agent == self.name

    def block(self, settings: GameSettings, agent: str) -> MethodSettings:
        return settings.method_of(agent)

    def options(self, settings: GameSettings) -> Any:
        assert self.Options is not None
        return self.Options(**self.block(settings, self.name).options)

    def check(self, settings: GameSettings, agent: str) -> None:  # noqa: B027
        """Raise a `ValueError` if a listed agent cannot run with these settings."""

    def overruled(self, settings: GameSettings, agent: str) -> dict[str, str]:
        """Dotted settings that the agent would use but for another one, each with the reason."""
        return {}

    def surprises(self, settings: GameSettings, agent: str) -> Iterable[str]:
        """What else a user should hear about the agent before a long run."""
        return ()

    def observations(self, settings: GameSettings, agent: str) -> Iterable[Observation]:
        """Those that the agent can take. It runs on the ones that the study has too."""
        return self.block(settings, agent).observations

    def replicates(self, settings: GameSettings, agent: str) -> int:
        if Trait.TRAINED not in self.traits:
            return 1
        return self.block(settings, agent).replicates or settings.replicates

    def starts_from(self, agent: str) -> str | None:
        """The agent whose runs this one's carry on from."""
        return None

    def plan(self, run: RunPlanner) -> list[Job]:
        """Add the run's jobs. Gives those whose steps add up to its cost, its own last."""
        return []

    def playing_needs(self, run: RunPlanner) -> dict[str, Need]:
        """What `load` reads beside the run's own file, by role."""
        return {}

    def user_module(self, settings: GameSettings, agent: str) -> UserModule | None:
        """The user's code that `load` needs."""
        return None

    def choose(
        self, task: ScoresTask, referee: "Referee", progress: "SavedProgress"
    ) -> dict[str, Any]:
        """What it settles on validation episodes before it is scored. The record keeps that."""
        return {}

    def ram_inputs(self, tasks: Iterable[Mapping[str, Any]]) -> str:
        """How a run on RAM had it coded, from the tasks in its training records."""
        blocks = (each for task in tasks for each in (task, *task.values()))
        named = (block.get("ram_inputs") for block in blocks if isinstance(block, Mapping))
        return next(filter(None, named), "scaled")

    def evaluation_max_frames(self, task: Mapping[str, Any]) -> int:
        """With `LEARNING_CURVES`: the cap on evaluations, from the task in a training record."""
        return task["training"]["eval_max_frames"]

    @abstractmethod
    def load(self, run: StoredRun) -> Player:
        """A finished run as a player, for the scoring jobs, the commands and the API."""


@dataclass(frozen=True)
class PlannedRun:
    """A run whose training is planned, as the stages that follow it see it."""

    planner: RunPlanner
    method: Method
    folder: str  # a control has one for all observations
    training: list[Job]
    needs: dict[str, Need]  # of a job that loads its agent


@dataclass(frozen=True, kw_only=True)
class RunStage(Stage):
    """A stage that follows every run. `plan` gives a run's job, or None if it is to have none."""

    plan: Callable[[PlannedRun], Job | None]
