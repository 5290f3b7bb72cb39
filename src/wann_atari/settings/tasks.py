"""A task is the settings that one job is given. Its stage says which it ignores.

Records store tasks. A field added later needs a default that means what was done without it.
"""

from typing import Literal

from pydantic import Field

from wann_atari.settings.agents import Learner
from wann_atari.settings.curves import Curves, CurveSeries
from wann_atari.settings.games import GameName
from wann_atari.settings.methods import MethodTraining, UserModule
from wann_atari.settings.report import Report
from wann_atari.settings.space import Space
from wann_atari.settings.stages import (
    Behaviour,
    Budget,
    EpisodeEnd,
    Evaluation,
    ImportanceAnalysis,
    Mutation,
    Observation,
    Protocol,
    RamInputs,
    Rollout,
    Search,
    Tuning,
    VaeTraining,
)
from wann_atari.settings.sweep import SweepPoint
from wann_atari.settings.values import Block, Name


class GameTask(Block):
    game: GameName
    seed: int
    protocol: Protocol


class FramesTask(GameTask):
    architecture: Literal["rgb160", "gray84"]
    episodes: int
    max_steps: int


class VaeTask(GameTask):
    vae: VaeTraining


class TrialTask(GameTask):
    """One short search, with configuration number `config` of those drawn from `space_seed`.

    Without a `space` it is the thesis's. `defaults` holds the probabilities that a space lacks.
    """

    space_seed: int
    config: int
    repeat: int
    search: Search
    rollout: Rollout
    space: Space | None = None
    defaults: dict[str, float] = Field(default_factory=dict)


class ImportanceTask(Block):
    game: str
    seed: int
    analysis: ImportanceAnalysis
    defaults: Mutation
    space: Space | None = None


class RunTask(GameTask):
    observation: Observation
    agent: Name
    replicate: int


class EvolutionTask(RunTask):
    """`pinned` holds the probabilities that do not come from the importance stage."""

    search: Search
    pinned: dict[str, float]
    rollout: Rollout
    chosen: tuple[str, ...] = ()  # the settings of `search` that the importance stage may replace
    confirmations_count: bool = False  # against `search.steps`
    budget: Budget | None = None  # that `search.steps` is a share of; only to explain a change
    # Whether all the run's steps count against `search.steps`, and may pass it by `OVERSHOOT` only.
    is_strict: bool = False


class FinetuneTask(RunTask):
    """With `total_steps`, it takes what the run's earlier jobs have left of those."""

    tuning: Tuning
    generations: int
    episode: EpisodeEnd
    max_steps: int
    rollout: Rollout
    total_steps: int | None = None
    ram_inputs: RamInputs | None = None  # of a linear network; a champion names its own
    is_strict: bool = False  # whether it may pass `total_steps` by `OVERSHOOT` only


class LineSearchTask(RunTask):
    """A run of `blind` or `wann_motif`. Every step that it takes is one of `steps`."""

    steps: int
    steps_setting: str  # that `steps` comes from; only to explain a change
    rollout: Rollout


class BaselineTask(RunTask):
    learner: Learner
    total_steps: int | None = None  # which ends it early, if `press_fire` adds steps of its own
    rollout: Rollout = Rollout()


class TrainingTask(RunTask):
    """A run of a user's method."""

    module: UserModule
    training: MethodTraining
    rollout: Rollout
    curve: CurveSeries | None = None  # on which the agents that it offers are scored


class ScoresTask(GameTask):
    """`seed` is the game's, so that all agents meet the same games. Controls observe nothing."""

    observation: Observation | None
    agent: Name
    replicate: int
    kind: Name
    evaluation: Evaluation
    module: UserModule | None = None
    rollout: Rollout = Rollout()  # for validation episodes; held-out ones are played on ALE


class BehaviourTask(ScoresTask):
    behaviour: Behaviour


class CurveTask(ScoresTask):
    curves: Curves

    @property
    def series(self) -> CurveSeries:
        return self.curves.series(self.seed, self.evaluation)


class RunOutline(Block):
    """One run in the tables. Paths start at the study's folder.

    A control is listed once for each observation, with the same folder.
    """

    observation: Observation
    agent: str
    replicate: int
    kind: Name
    folder: str
    cost_records: tuple[str, ...]  # the jobs whose steps add up to its cost, its own last
    finished: bool = True
    sweep_point: SweepPoint | None = None


class GameOutline(Block):
    game: str
    protocol: Protocol
    evaluation: Evaluation
    runs: tuple[RunOutline, ...]
    vae_folder: str | None
    importance_folder: str | None
    trial_records: tuple[str, ...]
    has_curves: bool = False  # whether each trained run has a curve.csv


class StudyOutline(Block):
    study: str
    games: tuple[GameOutline, ...]
    report: Report = Report()
