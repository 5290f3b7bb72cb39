"""Tables of whatever has finished, with the other cells marked as missing."""

import shutil
from pathlib import Path

from wann_atari.study import stages
from wann_atari.study.freshness import Freshness
from wann_atari.study.plan import Plan
from wann_atari.study.tasks import StudyOutline

PARTIAL = "partial"


def finished_outline(plan: Plan) -> StudyOutline:
    """The study's outline, in which whatever is missing or out of date is not to be read."""
    freshness = Freshness(plan.folder)
    current = {job.record for job in plan.jobs.values() if not freshness.staleness(job)}

    def if_current(folder: str | None, stage: stages.Stage) -> str | None:
        return folder if f"{folder}/{stages.record_name(stage)}" in current else None

    games = []
    for game in plan.outline.games:
        runs = tuple(
            run.model_copy(update={"finished": bool(if_current(run.folder, stages.SCORES))})
            for run in game.runs
        )
        finished = {
            "runs": runs,
            "vae_folder": if_current(game.vae_folder, stages.VAE),
            "importance_folder": if_current(game.importance_folder, stages.IMPORTANCE),
            "trial_records": tuple(each for each in game.trial_records if each in current),
        }
        games.append(game.model_copy(update=finished))
    return StudyOutline(study=plan.outline.study, games=tuple(games))


def write_partial_tables(plan: Plan) -> Path:
    """Write them to `partial/`, where they cannot pass for the whole study's, and return it."""
    from wann_atari.report.jobs import write_tables  # the Snakefile loads this module

    folder = plan.folder / PARTIAL
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    write_tables(finished_outline(plan), stages.Workspace(folder, plan.folder))
    return folder
