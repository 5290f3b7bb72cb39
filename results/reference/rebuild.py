"""A kept study as the report sees it, so that its verdicts and figures are the report's own.

The report needs all runs in one folder. A long study's may have been made on several machines.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd
from archive import ARCHIVE, unpacked

from wann_atari.commands.layers import preset_names
from wann_atari.jobs.stages import record_name
from wann_atari.methods.curve_stage import CURVE, CURVE_FILE
from wann_atari.methods.scoring_stages import SCORES
from wann_atari.report.figures import efficiency, overview
from wann_atari.report.figures.canvas import Plot
from wann_atari.report.figures.style import colours_for
from wann_atari.report.results import Entry, Game, Run, Study, load_study
from wann_atari.settings.load import load_settings, preset_path
from wann_atari.settings.tasks import GameOutline
from wann_atari.study.plan import Plan


def plan_of(kept: Path) -> Plan:
    """Its settings lie over the preset that its name starts with, if there is one."""
    preset = [preset_path(name) for name in preset_names() if kept.name.startswith(name)]
    return Plan(load_settings(*preset, kept / "settings.yaml"))


@contextmanager
def rebuilt(kept: Path) -> Iterator[Study]:
    """Runs that are planned and not kept count as unfinished."""
    outline = plan_of(kept).outline
    scores = pd.read_csv(kept / "scores.csv", dtype={"agent": str})
    with TemporaryDirectory() as name:
        folder = Path(name)
        games = tuple(_restore(game, kept, scores, folder) for game in outline.games)
        study = load_study(outline.model_copy(update={"games": games}), folder)
        yield replace(study, games=tuple(map(_with_missing_curves_named, study.games)))


def plots_of(study: Study) -> Iterator[Plot]:
    colours = colours_for(study.agents())
    for observation in study.observations:
        yield from overview.scores(study, observation, colours)
    yield from efficiency.across_games(study, colours)
    for game in study.games:
        yield from efficiency.in_game(game, colours)


def _restore(game: GameOutline, kept: Path, scores: pd.DataFrame, folder: Path) -> GameOutline:
    files = unpacked(kept / game.game / ARCHIVE)
    for name, data in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(data)
    rows = scores[scores["game"] == game.game].groupby(["observation", "agent", "replicate"])
    runs = []
    for run in game.runs:
        if is_kept := f"{run.folder}/{record_name(SCORES)}" in files:
            own = rows.get_group((run.observation, run.agent, run.replicate))
            own.to_csv(folder / run.folder / "scores.csv", index=False)
        runs.append(run.model_copy(update={"finished": is_kept}))
    return game.model_copy(update={"runs": tuple(runs)})


def _with_missing_curves_named(game: Game) -> Game:
    def checked(run: Run) -> Run:
        has_curve = (run.folder / CURVE_FILE).exists()
        return run if has_curve else replace(run, lacks=frozenset([CURVE.name]))

    def with_checked_runs(entry: Entry) -> Entry:
        return replace(entry, runs=tuple(map(checked, entry.runs)))

    return replace(game, entries=tuple(map(with_checked_runs, game.entries)))
