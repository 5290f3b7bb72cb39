"""Keep a study's finished runs in this folder. Give it the settings that you gave `run`."""

import argparse
import csv
import lzma
import os
import shutil
import sys
from collections.abc import Collection, Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from archive import ARCHIVE, pack, unpacked

from wann_atari.commands.layers import add_settings_options, plan_study
from wann_atari.core.errors import UserError
from wann_atari.core.files import atomic, files_of, write_csv, write_text
from wann_atari.jobs.freshness import Freshness, mismatch
from wann_atari.jobs.record import Record
from wann_atari.jobs.snapshots import SNAPSHOTS
from wann_atari.methods.curve_stage import CURVE_FILE
from wann_atari.methods.runs import known_game
from wann_atari.report.efficiency import curve_of
from wann_atari.report.partial import finished_outline
from wann_atari.report.results import Entry, Game, Run, load_study, training_records
from wann_atari.settings.tasks import GameOutline, RunOutline
from wann_atari.study.plan import RESULTS, Plan
from wann_atari.study.resolved import from_here, resolved_text, with_paths

REFERENCE = Path(__file__).parent
HISTORY_ROWS = 50
LARGEST_FILE = 250_000  # bytes; models and VAEs are larger, and a picture may be
LARGEST_PACKED_AGENT = 40_000
_NOT_MERGED = {"actions.csv", "weights.csv"}

Row = dict[str, Any]


def keep_study(plan: Plan, target: Path, named: Sequence[str], whole: Sequence[str]) -> None:
    """Keep the `named` games, or else all. `whole` lists paths to copy as they are."""
    freshness = Freshness(plan.folder)
    stale = {path for job in plan.jobs.values() if freshness.staleness(job) for path in job.paths}
    games = [
        game
        for game in load_study(finished_outline(plan), plan.folder).games
        if game.name in (named or plan.settings.games) and game.finished()
    ]
    if not games:
        raise UserError(f"No run of these games has finished in {plan.folder} with these settings.")
    for path in whole:
        _check_whole(Path(path), plan.folder)
    for game in games:
        _refuse_mixing(plan, game.outline, target)

    if not (target / "settings.yaml").exists():
        write_text(target / "settings.yaml", resolved_text(with_paths(plan.settings, from_here)))
    for game in games:
        keep_game(game, target, stale)
        finished = sum(len(entry.runs) for entry in game.entries)
        print(f"{game.name}: kept {finished} of {len(game.outline.runs)} runs.")
    if left_out := copy_whole(whole, plan.folder, target, stale):
        print(f"Too large or out of date: {', '.join(left_out)}.")


def keep_game(game: Game, target: Path, stale: Collection[str] = ()) -> None:
    """Add its finished runs to those kept, or replace them. No file in `stale` is read."""
    source, archive = game.study_folder, target / game.name / ARCHIVE
    runs = [run for run in game.outline.runs if run.finished]
    packed = {name: data for name, data in unpacked(archive).items() if not _belongs_to(name, runs)}
    records = [name for run in runs for name in training_records(game.outline, run)]
    packed |= {name: (source / name).read_bytes() for name in records}
    tables: dict[str, list[Row]] = {path.name: [] for path in target.glob("*.csv")}
    identities = []
    finished = [(entry, run) for entry in game.entries for run in entry.runs]
    for entry, run in finished:
        identities.append(identity := {**entry.identity, "replicate": run.replicate})
        files = [path for path in run.folder.glob("[!.]*.*") if _name(path, source) not in stale]
        packed |= {_name(f, source): f.read_bytes() for f in files if _is_packed(f, entry)}
        found = {f.name: _rows_to_keep(f, game, run) for f in files if _is_merged(f)}
        for name, rows in (found | {"runs.csv": [_summary(run)]}).items():
            # The identity leads the columns, and fills in a control's observation.
            tables.setdefault(name, []).extend(identity | row | identity for row in rows)
    for name, rows in tables.items():
        _merge(target / name, rows, replaced=identities)
    pack(packed, archive)

    shared = filter(None, (game.outline.importance_folder, game.outline.vae_folder))
    loose = [_name(path, source) for each in shared for path in (source / each).glob("[!.]*.*")]
    loose += [_name(path, target) for path in files_of(archive.parent)]  # none may lag behind
    copy_whole([name for name in loose if (source / name).exists()], source, target, stale)
    _unpack_one_scoring_record(game.outline, packed, target)


def _unpack_one_scoring_record(game: GameOutline, packed: dict[str, bytes], target: Path) -> None:
    """`evaluate --study` needs one. It is the same one in whatever order the runs were kept."""
    names = (f"{run.folder}/scores.record.json" for run in game.runs)
    first, *others = (name for name in names if name in packed)
    with atomic(target / first) as copy:
        copy.write_bytes(packed[first])
    for path in (target / name for name in others):
        if list(path.parent.glob("*")) == [path]:  # and so not part of a whole run
            path.unlink()
            os.removedirs(path.parent)


def copy_whole(
    names: Iterable[str], source: Path, target: Path, stale: Collection[str] = ()
) -> list[str]:
    """Copy files and folders of the study, and return the files that were left out."""
    left_out = []
    for path in (path for name in names for path in files_of(source / name)):
        name = _name(path, source)
        if "/." in name or f"/{SNAPSHOTS}/" in name:
            continue  # a job's working files
        if name in stale or (path.stat().st_size > LARGEST_FILE and path.suffix != ".png"):
            left_out.append(name)
            continue
        with atomic(target / name) as copy:
            shutil.copyfile(path, copy)
    return left_out


def left_to_run(plan: Plan, target: Path, named: Sequence[str]) -> list[Path]:
    """The targets that make whatever is not kept yet of the `named` games' runs, or of all."""
    left = []
    for game in named or plan.settings.games:
        planned, kept = plan.game(game), unpacked(target / game / ARCHIVE)
        folders = {run.folder for run in planned.outline.runs}
        jobs = (job for job in planned.jobs.values() if job.folder in folders)
        left += [job.record for job in jobs if job.record not in kept]
    return [RESULTS / plan.folder.name / record for record in left]


def _check_whole(path: Path, source: Path) -> None:
    if path.is_absolute() or ".." in path.parts or not (source / path).exists():
        raise UserError(f"--whole takes paths within {source}, which has no {path}.")
    if any(file.parent == source for file in files_of(source / path)):  # such as scores.csv
        raise UserError(f"--whole takes the folders in {source} and their files, not {path}.")


def _refuse_mixing(plan: Plan, game: GameOutline, target: Path) -> None:
    """A run that was kept before, and is not replaced now, must fit today's settings."""
    jobs = {job.record: job for job in plan.game(game.game).jobs.values()}
    finished = [run for run in game.runs if run.finished]
    for name, data in unpacked(target / game.game / ARCHIVE).items():
        if not name.endswith(".record.json") or _belongs_to(name, finished):
            continue
        reason: str | None = "they have no such job"
        if name in jobs:
            reason = mismatch(jobs[name], Record.model_validate_json(data))
        if reason:
            raise UserError(
                f"{target} holds {name}, which does not fit these settings: {reason}. To replace"
                " the kept study, first remove all of that folder but settings.yaml."
            )


def _belongs_to(name: str, runs: Iterable[RunOutline]) -> bool:
    return any(name.rpartition("/")[0] == run.folder or name in run.cost_records for run in runs)


def _is_packed(path: Path, entry: Entry) -> bool:
    if path.name != entry.method.agent_file:
        return path.name.endswith(".record.json") or path.name == CURVE_FILE
    is_small = path.stat().st_size <= LARGEST_FILE
    return is_small and len(lzma.compress(path.read_bytes())) <= LARGEST_PACKED_AGENT


def _is_merged(path: Path) -> bool:
    return path.suffix == ".csv" and path.name not in _NOT_MERGED


def _rows_to_keep(path: Path, game: Game, run: Run) -> list[Row]:
    if path.name == CURVE_FILE:
        points = curve_of(game, run)[["steps", "score", "stalls", "episodes"]]
        return points.round(2).to_dict("records")
    rows = _read(path)
    if path.name != "history.csv":
        return rows
    evenly = np.linspace(0, len(rows) - 1, min(len(rows), HISTORY_ROWS)).round().astype(int)
    return [{column: _rounded(text) for column, text in rows[index].items()} for index in evenly]


def _rounded(text: str) -> str:
    is_decimal = "." in text and text.lstrip("-").replace(".", "", 1).isdigit()
    return str(round(float(text), 2)) if is_decimal else text


def _summary(run: Run) -> Row:
    return {
        "steps": run.steps.total(),
        "seconds": round(sum(record.seconds for record in run.training)),
        "parameters": run.training[-1].details.get("parameters") if run.training else None,
        "glitched_episodes": run.scoring.details.get("glitched_episodes"),
    }


def _merge(path: Path, rows: Sequence[Row], replaced: Iterable[Row]) -> None:
    gone = set(map(_run_of, replaced))
    earlier = [row for row in _read(path) if _run_of(row) not in gone] if path.exists() else []
    merged = sorted([*earlier, *rows], key=_run_of)
    if merged:
        write_csv(path, list(dict.fromkeys(column for row in merged for column in row)), merged)
    else:
        path.unlink(missing_ok=True)


def _run_of(row: Row) -> tuple[str, str, str, int]:
    return row["game"], row["observation"], row["agent"], int(row["replicate"])


def _read(path: Path) -> list[Row]:
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def _name(path: Path, folder: Path) -> str:
    return path.relative_to(folder).as_posix()


def main(argv: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_settings_options(parser)
    add = parser.add_argument
    add("--whole", nargs="+", default=[], metavar="PATH", help="runs, tables or figures to copy")
    add("--into", type=Path, default=REFERENCE, metavar="FOLDER", help="default: this folder")
    add("--left", action="store_true", help="keep nothing, and list the targets not yet kept")
    arguments = parser.parse_args(argv)
    try:
        # The kept settings are those of the whole study, whichever games are named.
        named, arguments.game = list(map(known_game, arguments.game)), []
        plan, strays = plan_study(arguments)
        if strays:
            raise UserError(f"{strays[0]} is neither a YAML file nor KEY=VALUE.")
        target = arguments.into / plan.settings.study.study
        if target.resolve() == plan.folder.resolve():
            raise UserError(f"{target} is the study itself: keep it in another folder.")
        if arguments.left:
            for path in left_to_run(plan, target, named):
                print(path)
        else:
            keep_study(plan, target, named, arguments.whole)
    except UserError as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()
