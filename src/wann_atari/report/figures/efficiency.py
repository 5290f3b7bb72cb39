"""Sample efficiency: every trained agent's score against its steps, on one pair of axes."""

from collections.abc import Collection, Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullFormatter
from numpy.typing import NDArray

from wann_atari.core.statistics import Estimate, bootstrap_interval, interquartile_mean, resample
from wann_atari.methods.curve_stage import CURVE
from wann_atari.methods.method import Trait
from wann_atari.report.aggregates import comparable_games, per_cent_of_human
from wann_atari.report.efficiency import Curve, common_steps, curve_of, scores_at
from wann_atari.report.figures.canvas import Plot, abbreviated, line, panels
from wann_atari.report.figures.style import GREY, Colours
from wann_atari.report.results import OBSERVATION_TITLES, Entry, Game, Study
from wann_atari.report.tables.inputs import input_notes
from wann_atari.report.tables.table import interval_columns
from wann_atari.report.verdicts import glitch_notes
from wann_atari.report.wording import counted, listed

_POINTS_ACROSS_GAMES = 25
_MARGIN = 1.6  # a factor on each side, which leaves even a lone point a tick
_STEPS = (
    "Steps are all that a run has taken, so a finetuned one starts where its search ended."
    " A large dot is the finished agent."
)
_STALLS = " Where waiting pays, a policy that stalls counts as random play."
_RANDOM_LINE: dict[str, Any] = {"linestyle": "--", "linewidth": 0.8}


def in_game(game: Game, colours: Colours) -> Iterator[Plot]:
    curves = _curves_of(game)
    if not curves:
        return
    control = game.random_control
    random = control.scores.mean() if control else None
    figure, grid = _panels(curves, game.title, "Score", colours, random)
    for entry, runs in curves.items():
        steps = common_steps(runs)
        scores = scores_at(steps, runs)
        axes, colour = grid[entry.observation], colours[entry.agent]
        _draw(axes, steps, scores.mean(axis=1), scores.min(axis=1), scores.max(axis=1), colour)
        if len(runs) == 1:
            axes.plot(steps, scores, ".", color=colour, markersize=3)
    _span_the_steps(grid.values())
    rows = pd.concat(
        curve.assign(**entry.identity, replicate=run.replicate)
        for entry, runs in curves.items()
        for run, curve in zip(entry.runs, runs, strict=True)
    )
    caption = (
        f"Sample efficiency in {game.title}: the score in"
        f" {counted(rows['episodes'].max(), 'whole episode')}, the same for every agent and used"
        f" for nothing else. {_STEPS} Lines are means over runs, and bands go from the worst run"
        " to the best."
        + (" The dashed line is random play in the held-out episodes." if control else "")
        + (_STALLS if (rows["score"] != rows["counted_score"]).any() else "")
        + _remarks(curves)
        + _left_out(game, curves)
    )
    first = ["game", "observation", "agent", "replicate"]
    data = rows[[*first, *rows.columns.drop(first)]]
    yield Plot(f"{game.name}_sample_efficiency", caption, figure, data)


def across_games(study: Study, colours: Colours) -> Iterator[Plot]:
    """An agent that lacks a game has no line: it would be judged on other games."""
    of_game = {game: _curves_of(game) for game in study.games}
    curves = {entry: runs for found in of_game.values() for entry, runs in found.items()}
    lines: list[list[Entry]] = []
    for observation in study.observations:
        games = comparable_games(study, observation)
        for agent in study.agents(observation):
            entries = [e for game in games if (e := game.entry(observation, agent)) in curves]
            if games and len(entries) == len(games):
                lines.append([entry for entry in entries if entry])
    if not lines:
        return
    drawn = {entry: curves[entry] for entries in lines for entry in entries}
    figure, grid = _panels(drawn, "Across games", "Per cent of human", colours, random=0.0)
    rows = []
    for entries in lines:
        steps = common_steps([curve for entry in entries for curve in curves[entry]])
        steps = np.unique(np.geomspace(steps[0], steps[-1], _POINTS_ACROSS_GAMES).round())
        by_game = [per_cent_of_human(e.game, scores_at(steps, curves[e])) for e in entries]
        estimates = [_interquartile_mean(runs) for runs in zip(*by_game, strict=True)]
        observation, agent = entries[0].observation, entries[0].agent
        middle, low, high = np.transpose(estimates)
        _draw(grid[observation], steps, middle, low, high, colours[agent])
        rows += [
            {"observation": observation, "agent": agent, "games": len(entries), "steps": int(at)}
            | interval_columns("per_cent_of_human", estimate)
            for at, estimate in zip(steps, estimates, strict=True)
        ]
    _span_the_steps(grid.values())
    caption = (
        f"Sample efficiency over {counted(max(map(len, lines)), 'game')}: the interquartile mean of"
        " all runs, with pointwise 95% stratified bootstrap bands where each game has several."
        f" {_STEPS} A run that has ended keeps its last score.{_STALLS}" + _remarks(drawn)
    )
    yield Plot("sample_efficiency", caption, figure, pd.DataFrame(rows))


def _curves_of(game: Game) -> dict[Entry, list[Curve]]:
    entries = game.finished(having=Trait.TRAINED) if game.outline.has_curves else []
    return {
        entry: [curve_of(game, run) for run in entry.runs]
        for entry in entries
        if entry.went_through(CURVE) and entry.cost  # a log axis has no place for no steps
    }


def _interquartile_mean(games: Sequence[NDArray]) -> Estimate:
    if min(map(len, games)) < 2:
        return Estimate(float(interquartile_mean(games)))
    random = np.random.default_rng(0)
    return bootstrap_interval(interquartile_mean, games, [resample(runs, random) for runs in games])


def _remarks(curves: dict[Entry, list[Curve]]) -> str:
    remarks = input_notes(list(curves)) + glitch_notes(curves)
    if any(entry.has(Trait.SHARED_WEIGHTS) for entry in curves):
        remarks.insert(0, "An evolved WANN's score is its mean over the six shared weights.")
    if lone := [entry.name for entry, runs in curves.items() if min(map(len, runs)) == 1]:
        agents = listed(dict.fromkeys(lone))
        remarks.append(f"A run that saved no snapshots shows only its end: {agents}.")
    return "".join(f" {remark}" for remark in remarks)


def _left_out(game: Game, curves: dict[Entry, list[Curve]]) -> str:
    names = [entry.name for entry in game.finished(having=Trait.TRAINED) if entry not in curves]
    return f" Not scored on these episodes: {listed(dict.fromkeys(names))}." if names else ""


def _panels(
    curves: Collection[Entry], subject: str, ylabel: str, colours: Colours, random: float | None
) -> tuple[Figure, dict[str, Axes]]:
    observations = list(dict.fromkeys(entry.observation for entry in curves))
    names = {entry.agent: entry.name for entry in curves}
    legend: dict[str, Artist] = {names[a]: line(colours[a]) for a in colours if a in names}
    if random is not None:
        legend["Random play"] = line(GREY, **_RANDOM_LINE)
    titles = [f"{subject}, on {OBSERVATION_TITLES[each]}" for each in observations]
    figure, grid = panels(titles, "Steps taken", ylabel, legend, height=2.1)
    if random is not None:
        for axes in grid:
            axes.axhline(random, color=GREY, **_RANDOM_LINE)
    return figure, dict(zip(observations, grid, strict=True))


def _span_the_steps(grid: Collection[Axes]) -> None:
    """One log axis for all panels, over what is drawn: a line starts where all its runs have."""
    steps = np.concatenate([axes.dataLim.intervalx for axes in grid])
    first, last = max(steps.min(), 1) / _MARGIN, max(steps.max(), 1) * _MARGIN
    for axes in grid:
        axes.set(xscale="log", xlim=(first, last))
        axes.xaxis.set_major_locator(LogLocator(subs=(1,) if last > 100 * first else (1, 2, 5)))
        axes.xaxis.set_major_formatter(abbreviated)
        axes.xaxis.set_minor_formatter(NullFormatter())
        axes.tick_params(which="minor", length=1.5, width=0.4)


def _draw(
    axes: Axes, steps: NDArray, middle: NDArray, low: NDArray, high: NDArray, colour: str
) -> None:
    axes.fill_between(steps, low, high, color=colour, alpha=0.15, linewidth=0)
    axes.plot(steps, middle, color=colour)
    if len(steps) == 1:
        axes.vlines(steps, low, high, color=colour, alpha=0.3)
    axes.plot(steps[-1], middle[-1], "o", color=colour, markersize=4, zorder=3)
