"""The job that scores a run at each of its snapshots, and at its end.

`curve.csv` has each episode's `weight`, `seed`, `score` and `stalled`. `job_steps` is the
snapshot's count of steps, and is empty for the finished agent.
"""

import logging
from collections.abc import Iterator
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any

from wann_atari.console.game import Console, ConsoleEmulator
from wann_atari.console.training import on_the_console
from wann_atari.core.files import digest, write_csv
from wann_atari.evaluation import curve_points
from wann_atari.evaluation.alike import play_alike_once
from wann_atari.evaluation.progress import SavedProgress
from wann_atari.evaluation.referee import Referee
from wann_atari.jobs.outputs import is_intact
from wann_atari.jobs.record import read_record
from wann_atari.jobs.snapshots import SNAPSHOTS, steps_of
from wann_atari.jobs.stages import Outcome, Workspace, record_name
from wann_atari.methods.curve_stage import CURVE_FILE
from wann_atari.methods.registry import method_for
from wann_atari.methods.scoring import load_player, scored_agents
from wann_atari.settings.tasks import CurveTask

# `job_steps` are those of the run's last job alone. The finished agent's rows have none.
CURVE_COLUMNS = ("job_steps", "weight", *curve_points.EPISODE_COLUMNS)
log = logging.getLogger(__name__)


@on_the_console
def play_snapshots(task: CurveTask, work: Workspace, console: Console | None) -> Outcome:
    on_ram = ConsoleEmulator(console) if console else None
    referee = Referee(task.game, task.protocol, task.evaluation.max_frames, on_ram)
    method, trained = method_for(task.kind, task.agent), work.upstream["run"]
    assert method.stage is not None
    progress, series = SavedProgress(work.tracker), task.series

    def play(file: Path) -> dict[str, Any]:
        if file.suffix == curve_points.PLAYED_SUFFIX and file.parent.name == SNAPSHOTS:
            if (rows := curve_points.read_played(file, series)) is None:
                log.warning("%s is left out, as it was played with other settings.", file)
            return {"rows": rows or [], "steps": 0}
        agents = scored_agents(load_player(task, work, referee.action_names, snapshot=file))
        by_seed = [
            play_alike_once(agents, partial(curve_points.play_curve_episode, referee, seed=seed))
            for seed in series.seeds
        ]
        plays: list[dict[str, Any]] = []
        steps = 0
        for weight, played in product(agents, by_seed):
            row, length = played[weight]
            plays.append({"weight": weight, **row})
            steps += length
        return {"rows": plays, "steps": steps}

    snapshots = _intact_snapshots(trained / record_name(method.stage))
    points: dict[int | None, Path] = {steps_of(file): file for file in snapshots}
    points = dict(sorted(points.items())) | {None: trained / method.agent_file}
    # A search often keeps its champion from one snapshot to the next.
    contents = {at: digest(file) if file.is_file() else "" for at, file in points.items()}
    distinct = {contents[at]: file for at, file in points.items()}
    played = dict(zip(distinct, progress.each("agents", [*distinct.values()], play), strict=True))
    if on_ram:
        on_ram.offer_for_audit()
    rows = ({"job_steps": at, **row} for at in points for row in played[contents[at]]["rows"])
    write_csv(work.folder / CURVE_FILE, CURVE_COLUMNS, rows)
    return Outcome({"scoring": sum(each["steps"] for each in played.values())})


def _intact_snapshots(record: Path) -> Iterator[Path]:
    for name, recorded in read_record(record).extras.items():
        if name.startswith(f"{SNAPSHOTS}/"):
            if is_intact(file := record.parent / name, recorded, in_full=True):
                yield file
            else:
                log.warning("%s is missing or edited, so the curve lacks that point.", file)
