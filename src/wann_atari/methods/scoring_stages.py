"""The stages that follow every run: the referee's scores, and the checks of its behaviour."""

from collections.abc import Iterator
from typing import Any

from wann_atari.jobs.demand import Demand
from wann_atari.jobs.job import Job
from wann_atari.methods.costs.referee import behaviour_cost, scores_cost
from wann_atari.methods.method import PlannedRun, RunStage, Trait
from wann_atari.methods.registry import find_method
from wann_atari.settings.cluster import Cluster
from wann_atari.settings.tasks import BehaviourTask, ScoresTask

_SHARED_WEIGHTS = 6


def scoring_fields(run: PlannedRun) -> dict[str, Any]:
    """Those of a `ScoresTask`, which `scoring.load_player` takes."""
    planner, observes = run.planner, run.training and Trait.CONTROL not in run.method.traits
    return planner.game.task_fields() | {
        "observation": planner.observation if observes else None,
        "agent": planner.agent,
        "replicate": planner.replicate,
        "kind": run.method.kind,
        "seed": planner.game.evaluation_seed,
        "evaluation": planner.game.evaluation,
        "module": run.method.user_module(planner.settings, planner.agent),
        "rollout": planner.settings.rollout,
    }


def traits_of(task: ScoresTask) -> Trait:
    """A stored task may be of a plugin's method that the study no longer has."""
    method = find_method(task.kind, task.agent)
    return method.traits if method else Trait.NONE


def policies_of(task: ScoresTask) -> int:
    return _SHARED_WEIGHTS if Trait.SHARED_WEIGHTS in traits_of(task) else 1


def playing_demand(job: Job, cluster: Cluster) -> Demand:
    module = job.task.module
    return job.cost(cluster).demand(module.resources.mem_mb if module else 2000)


def unread_in_playing(task: ScoresTask) -> Iterator[str]:
    yield "rollout"
    if task.module:  # its digest stays, as an edit to `load` alone changes no trained file
        yield from ("module.name", "module.resources")
    if Trait.SAMPLES_ACTIONS not in traits_of(task):
        yield "evaluation.deterministic"


def _unread_by_scores(task: ScoresTask, _: object) -> Iterator[str]:
    yield from unread_in_playing(task)
    if Trait.CHOSEN_ON_VALIDATION not in traits_of(task):
        yield "evaluation.validation_episodes"


def _unread_by_behaviour(task: BehaviourTask, _: object) -> Iterator[str]:
    yield from unread_in_playing(task)
    # It takes its episodes, and what was chosen on validation ones, from the scores.
    yield from ("evaluation.episodes", "evaluation.validation_episodes")
    if Trait.CONTROL in traits_of(task):
        yield "behaviour.frozen_episodes"
    if Trait.SHARED_WEIGHTS not in traits_of(task):
        yield "behaviour.sweep_episodes"


def _plan_scores(run: PlannedRun) -> Job:
    return Job(SCORES, run.folder, ScoresTask(**scoring_fields(run)), run.needs)


def _plan_behaviour(run: PlannedRun) -> Job:
    task = BehaviourTask(**scoring_fields(run), behaviour=run.planner.settings.behaviour)
    scores = run.planner.game.jobs[f"{run.folder}/{SCORES.name}"]
    return Job(BEHAVIOUR, run.folder, task, {**run.needs, "scores": scores.need("scores.csv")})


SCORES = RunStage(
    "scores",
    "wann_atari.methods.scoring:score_agent",
    outputs=("scores.csv", "actions.csv"),
    demand=playing_demand,
    cost=lambda job: scores_cost(job.task, traits_of(job.task)),
    ignores=_unread_by_scores,
    plan=_plan_scores,
)
BEHAVIOUR = RunStage(
    "behaviour",
    "wann_atari.methods.scoring:check_behaviour",
    outputs=("frozen.csv", "weights.csv", "play.gif"),
    demand=playing_demand,
    cost=lambda job: behaviour_cost(job.task, traits_of(job.task)),
    ignores=_unread_by_behaviour,
    plan=_plan_behaviour,
)
