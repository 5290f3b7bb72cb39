"""The stage that plays a run's snapshots, for the figures of sample efficiency."""

import math
from collections.abc import Iterator
from contextlib import suppress
from operator import attrgetter

from wann_atari.jobs.cost import Cost
from wann_atari.jobs.job import Job
from wann_atari.jobs.snapshots import SNAPSHOTS, marks_within
from wann_atari.methods.costs.games import pace_of
from wann_atari.methods.costs.referee import playing_seconds, validation_speed_up
from wann_atari.methods.method import PlannedRun, RunStage, Trait
from wann_atari.methods.scoring_stages import (
    playing_demand,
    policies_of,
    scoring_fields,
    traits_of,
    unread_in_playing,
)
from wann_atari.settings.tasks import CurveTask

CURVE_FILE = "curve.csv"
_LONG_RUN = 10_000_000
_BUDGETS = (
    "steps",
    "search.steps",
    "learner.steps",
    "training.steps",
    "tuning.steps",
    "total_steps",
)
_SHARE_OF_NEW_CHAMPIONS = 0.4  # among a search's snapshots


def _cost(job: Job) -> Cost:
    task, trained = job.task, job.needs["run"].job.task
    budget = next(filter(None, (_setting(trained, key) for key in _BUDGETS)), _LONG_RUN)
    points = 1 + marks_within(budget)
    if Trait.SHARED_WEIGHTS in traits_of(task):
        points = math.ceil(points * _SHARE_OF_NEW_CHAMPIONS)
    steps = points * task.curves.episodes * policies_of(task)
    steps *= pace_of(task).trained(task.evaluation.max_frames)
    seconds = playing_seconds(task, traits_of(task), steps / validation_speed_up(task))
    return Cost(seconds, disk_mb=0.02)


def _setting(task: object, key: str) -> int | None:
    with suppress(AttributeError):
        return attrgetter(key)(task)
    return None


def _unread(task: CurveTask, _: object) -> Iterator[str]:
    yield from unread_in_playing(task)
    yield from ("evaluation.episodes", "evaluation.validation_episodes")


def _plan(run: PlannedRun) -> Job | None:
    settings = run.planner.settings
    if Trait.TRAINED not in run.method.traits or not settings.curves.episodes:
        return None
    task = CurveTask(**scoring_fields(run), curves=settings.curves)
    # With its history, as a longer training may end with the same agent.
    trained = run.training[-1].need()._replace(reads=(run.method.agent_file,), extras=(SNAPSHOTS,))
    return Job(CURVE, run.folder, task, {**run.needs, "run": trained})


CURVE = RunStage(
    "curve",
    "wann_atari.methods.curves:play_snapshots",
    outputs=(CURVE_FILE,),
    demand=playing_demand,
    cost=_cost,
    ignores=_unread,
    plan=_plan,
)
