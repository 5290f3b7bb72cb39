"""A study's finished runs, read from their folders and grouped as the tables show them."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from wann_atari.atari.stalling import policy_stalls
from wann_atari.core.statistics import Estimate, Scores, t_interval
from wann_atari.jobs.record import Record, read_record
from wann_atari.jobs.stages import Stage, record_name
from wann_atari.methods.budgets import SEARCH_SUFFIX
from wann_atari.methods.latents import VAE
from wann_atari.methods.method import Method, Trait
from wann_atari.methods.scoring_stages import SCORES
from wann_atari.report.reference import random_and_human
from wann_atari.report.stand_in import method_behind
from wann_atari.report.sweep_names import report_with_variants
from wann_atari.settings.games import game_title
from wann_atari.settings.model import in_table_order
from wann_atari.settings.report import Report
from wann_atari.settings.sweep import SweepPoint
from wann_atari.settings.tasks import GameOutline, RunOutline, StudyOutline

OBSERVATION_TITLES = {"ram": "RAM", "image": "images"}


@dataclass(frozen=True, eq=False)
class Run:
    """One finished training run, or a control. `rows` are those of its `scores.csv`."""

    replicate: int
    folder: Path
    rows: pd.DataFrame
    scoring: Record
    training: tuple[Record, ...]  # of the jobs that make up its cost, its own last
    lacks: frozenset[str] = frozenset()  # names of later stages that it has not been through

    def by_episode(self, column: str) -> Scores:
        """One value for each held-out game: a WANN's six plays of a seed are not six games."""
        return self._mean_by_episode(self.rows[column].to_numpy())

    def _mean_by_episode(self, plays: Scores) -> Scores:
        _, episode = np.unique(self.rows["episode"], return_inverse=True)
        return np.bincount(episode, plays) / np.bincount(episode)

    @cached_property
    def scores(self) -> Scores:
        return self.by_episode("score")

    @cached_property
    def _stalling(self) -> NDArray[np.bool_]:
        """For each play, whether its policy stalls. Each shared weight is a policy of its own."""
        weights, policy = np.unique(self.rows["weight"].astype(float), return_inverse=True)
        stalled = self.rows["stalled"].to_numpy()
        stalls = [policy_stalls(stalled[policy == each].tolist()) for each in range(len(weights))]
        return np.array(stalls, bool)[policy]

    @property
    def stalls(self) -> bool:
        return bool(self._stalling.any())

    def without_stalling(self, instead: Scores) -> Scores:
        """Its games, with the scores `instead` in the place of a stalling policy's."""
        plays = np.where(self._stalling, instead[self.rows["episode"]], self.rows["score"])
        return self._mean_by_episode(plays)

    @property
    def steps(self) -> Counter[str]:
        """The steps that it took, by what they were for."""
        return sum((Counter(record.steps) for record in self.training), Counter())

    def read(self, name: str) -> pd.DataFrame:
        return pd.read_csv(self.folder / name)


@dataclass(frozen=True, eq=False)
class Entry:
    """One agent on one game and observation: a cell of the comparison."""

    game: str
    observation: str
    agent: str
    method: Method
    planned: int
    runs: tuple[Run, ...]  # the finished ones
    name: str  # as people read it; files and CSV rows have `agent`
    parent: str | None  # the agent that it started from
    trained_as: str  # its name in its own study, which `compare` may have changed
    sweep_point: SweepPoint | None = None
    is_best_weight: bool = False

    def has(self, trait: Trait) -> bool:
        return trait in self.method.traits

    def went_through(self, stage: Stage) -> bool:
        return not any(stage.name in run.lacks for run in self.runs)

    @property
    def glitching_runs(self) -> int:
        """Those with a held-out episode that scored by a known glitch."""
        return sum(bool(run.scoring.details.get("glitched_episodes")) for run in self.runs)

    @property
    def label(self) -> str:
        return f"{self.agent} (best weight)" if self.is_best_weight else self.agent

    @property
    def title(self) -> str:
        """Its `label` as people read it."""
        return f"{self.name} (best weight)" if self.is_best_weight else self.name

    @property
    def identity(self) -> dict[str, object]:
        """The first columns of a CSV row about it."""
        swept = self.sweep_point.cells if self.sweep_point else {}
        return {"game": self.game, "observation": self.observation, "agent": self.agent, **swept}

    @cached_property
    def at_best_weight(self) -> "Entry":
        """An evolved WANN with its best weight's games alone."""
        runs = tuple(replace(run, rows=run.rows[run.rows["is_best_weight"]]) for run in self.runs)
        return replace(self, runs=runs, is_best_weight=True)

    def estimate(self, column: str = "score") -> Estimate:
        """The mean, with an interval over the runs, or over the games of a lone run."""
        runs = [run.by_episode(column) for run in self.runs]
        return t_interval(runs[0] if len(runs) == 1 else [each.mean() for each in runs])

    def count(self, flag: str) -> int:
        """How many of its plays are `truncated`, `stalled` or `wrapped`."""
        return sum(int(run.rows[flag].sum()) for run in self.runs)

    @property
    def plays(self) -> int:
        return sum(len(run.rows) for run in self.runs)

    @cached_property
    def cost(self) -> float:
        """The steps of one run, on average."""
        return float(np.mean([run.steps.total() for run in self.runs]))


@dataclass(frozen=True, eq=False)
class Game:
    outline: GameOutline
    study_folder: Path
    entries: tuple[Entry, ...]

    @property
    def name(self) -> str:
        return self.outline.game

    @property
    def title(self) -> str:
        return game_title(self.name)

    @property
    def observations(self) -> tuple[str, ...]:
        return in_table_order(tuple(entry.observation for entry in self.entries))

    def entry(self, observation: str, agent: str) -> Entry | None:
        matches = (e for e in self.entries if (e.observation, e.agent) == (observation, agent))
        return next(matches, None)

    def finished(self, observation: str | None = None, having: Trait = Trait.NONE) -> list[Entry]:
        """The entries that have a finished run, of one observation if it is given."""
        return [
            entry
            for entry in self.entries
            if entry.runs and observation in (None, entry.observation) and entry.has(having)
        ]

    def parent_of(self, entry: Entry) -> Entry | None:
        """The agent that this one started from, if the study scored it."""
        return self.entry(entry.observation, entry.parent) if entry.parent else None

    def start_of(self, entry: Entry) -> Entry | None:
        """Its parent, unless that took a whole total, and this one had a shorter search."""
        read = (path for run in entry.runs for path in run.training[-1].upstream)
        has_own_search = any(f"{SEARCH_SUFFIX}/" in path for path in read)
        return None if has_own_search else self.parent_of(entry)

    @property
    def random_control(self) -> Run | None:
        return next((entry.runs[0] for entry in self.finished(having=Trait.CHANCE_LEVEL)), None)

    @property
    def published_random_and_human(self) -> tuple[float, float] | None:
        """They were measured in the default mode and difficulty, and hold for no other."""
        return None if self.outline.protocol.variant else random_and_human().get(self.name)

    @cached_property
    def random_play(self) -> Scores | None:
        """The random control's games, or else the published random score."""
        if self.random_control:
            return self.random_control.scores
        published = self.published_random_and_human
        return (
            None if published is None else np.full(self.outline.evaluation.episodes, published[0])
        )

    def is_demoted(self, run: Run) -> bool:
        """Whether the run stalls in a game where waiting pays, and so counts as random play."""
        return self.random_play is not None and self.random_play.mean() < 0 and run.stalls

    def counted_episodes(self, run: Run) -> Scores:
        """The scores by which a run counts in verdicts and aggregates."""
        if self.random_play is not None and self.is_demoted(run):
            return run.without_stalling(self.random_play)
        return run.scores

    def counted_runs(self, entry: Entry) -> Scores:
        return np.array([self.counted_episodes(run).mean() for run in entry.runs])


@dataclass(frozen=True, eq=False)
class Study:
    name: str
    games: tuple[Game, ...]
    report: Report = field(default_factory=Report)

    def title_of(self, agent: str) -> str:
        return self.report.title_of(agent)

    @property
    def observations(self) -> tuple[str, ...]:
        return in_table_order(tuple(each for game in self.games for each in game.observations))

    def games_on(self, observation: str) -> list[Game]:
        return [game for game in self.games if observation in game.observations]

    def agents(self, observation: str | None = None) -> dict[str, Trait]:
        """Each agent's traits, in the order of the tables' columns."""
        traits = {
            entry.agent: entry.method.traits
            for game in self.games
            for entry in game.entries
            if observation in (None, entry.observation)
        }
        return {
            agent: traits[agent] for agent in self.report.in_order(in_table_order(tuple(traits)))
        }

    def finished(self, observation: str | None = None, having: Trait = Trait.NONE) -> list[Entry]:
        return [entry for game in self.games for entry in game.finished(observation, having)]


def load_study(outline: StudyOutline, folder: Path) -> Study:
    report = report_with_variants(outline)
    games = tuple(load_game(game, folder, report) for game in outline.games)
    return Study(outline.study, games, report)


def load_game(outline: GameOutline, folder: Path, report: Report) -> Game:
    groups: dict[tuple[str, str], list[RunOutline]] = {}
    for run in outline.runs:
        groups.setdefault((run.observation, run.agent), []).append(run)
    entries = []
    for (observation, agent), planned in groups.items():
        method, runs = method_behind(planned[0]), _load_runs(outline, planned, folder)
        names = report.title_of(agent), method.starts_from(agent), agent
        entry = Entry(outline.game, observation, agent, method, len(planned), runs, *names)
        entries.append(replace(entry, sweep_point=planned[0].sweep_point))
    return Game(outline, folder, in_order(entries, report))


def in_order(entries: Iterable[Entry], report: Report) -> tuple[Entry, ...]:
    """By observation, and then as the user ordered the agents."""
    by_name = {(entry.observation, entry.agent): entry for entry in entries}
    observations = in_table_order(tuple(observation for observation, _ in by_name))
    return tuple(
        by_name[observation, agent]
        for observation in observations
        for agent in report.in_order(agent for seen, agent in by_name if seen == observation)
    )


def training_records(game: GameOutline, run: RunOutline) -> tuple[str, ...]:
    """A VAE takes no steps, but most of the time of a WANN on images."""
    reads_latents = Trait.READS_LATENTS in method_behind(run).traits
    if game.vae_folder and run.observation == "image" and reads_latents:
        return (f"{game.vae_folder}/{record_name(VAE)}", *run.cost_records)
    return run.cost_records


def _load_runs(game: GameOutline, outlines: Iterable[RunOutline], folder: Path) -> tuple[Run, ...]:
    return tuple(
        Run(
            replicate=run.replicate,
            folder=folder / run.folder,
            rows=pd.read_csv(folder / run.folder / "scores.csv"),
            scoring=read_record(folder / run.folder / record_name(SCORES)),
            training=tuple(read_record(folder / path) for path in training_records(game, run)),
        )
        for run in outlines
        if run.finished
    )
