"""A linear policy that CMA-ES trains from zero: what a finetuned WANN's topology must add to."""

from collections.abc import Iterable

from wann_atari.jobs.job import Job
from wann_atari.methods.budgets import replaced_by, steps_after_fitting
from wann_atari.methods.champions import ChampionMethod
from wann_atari.methods.latents import encoder_needs, frames_jobs
from wann_atari.methods.method import Trait
from wann_atari.methods.planner import RunPlanner
from wann_atari.methods.searching import ram_inputs_for
from wann_atari.methods.tuning import FINETUNE, add_tuning, tuning_task
from wann_atari.settings.agents import LINEAR, is_linear
from wann_atari.settings.model import GameSettings


class Linear(ChampionMethod):
    name = LINEAR
    kind = "finetuned"  # as released records have it
    stage = FINETUNE
    traits = Trait.TRAINED | Trait.READS_LATENTS | Trait.TUNING_HISTORY

    def agents(self, settings: GameSettings) -> Iterable[str]:
        points = settings.sweep_points.items()
        return [LINEAR, *(name for name, point in points if point.agent == LINEAR)]

    def is_named(self, agent: str) -> bool:
        return is_linear(agent)

    def replicates(self, settings: GameSettings, agent: str) -> int:
        return settings.linear_cma.replicates or settings.replicates

    def check(self, settings: GameSettings, agent: str) -> None:
        if settings.budget.steps is None:
            raise ValueError(f"{agent} takes as many steps as a finetuned WANN: set budget.steps")
        swept = point.values if (point := settings.sweep_points.get(agent)) else {}
        for key in ("steps", "generations"):
            if key in settings.linear_cma.finetune.model_fields_set or f"finetune.{key}" in swept:
                raise ValueError(
                    f"budget.steps would replace {LINEAR}'s finetune.{key}: remove that"
                )
        if total := settings.budget.for_all:
            steps_after_fitting(settings, agent, total, settings.linear_inputs_of(agent))

    def overruled(self, settings: GameSettings, agent: str) -> dict[str, str]:
        return replaced_by(settings.budget, "finetune.steps", "finetune.generations")

    def plan(self, run: RunPlanner) -> list[Job]:
        settings = run.settings
        coding = {"ram_inputs": settings.linear_inputs_of(run.agent)}
        evolution = settings.evolution.model_copy(update=coding)
        fields = run.task_fields() | {"ram_inputs": ram_inputs_for(evolution, run.observation)}
        task = tuning_task(run, fields, settings.finetune_of(run.agent), evolution, settings.budget)
        return add_tuning(run, task, encoder_needs(run), frames_jobs(run))
