"""Write the kept studies' tables from their CSV files, in the docs and in each `tables.md`.

A page asks for a table with `<!-- kept: KIND STUDY AGENT... -->`, and ends it with `<!-- end -->`.
"""

import re
import sys
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import pandas as pd
from rebuild import plots_of, rebuilt

from wann_atari.atari.stalling import policy_stalls
from wann_atari.core.errors import UserError
from wann_atari.core.files import write_text
from wann_atari.core.statistics import t_interval
from wann_atari.report.figures.canvas import DPI
from wann_atari.report.figures.style import theme
from wann_atari.report.results import Entry, Game
from wann_atari.report.verdicts import Difference, Verdict, Verdicts, difference
from wann_atari.report.wording import compact, margin, number, with_interval
from wann_atari.settings.games import game_title
from wann_atari.settings.model import in_table_order

REFERENCE = Path(__file__).parent
CHECKOUT = REFERENCE.parents[1]
STALLS, GLITCH = "†", "‡"
_BLOCK = re.compile(r"^(<!-- kept: (.*?) -->\n)(?:(?!<!-- kept: ).*\n)*?(<!-- end -->)", re.M)

Cell = Callable[[pd.DataFrame], str]  # from the rows of one game


class Kept:
    """One study. An agent is named `ppo`, or `ppo:image` if the study has both observations."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        glitches = ["game", "name", "replicate", "glitched_episodes"]
        self.scores = self.read("scores.csv").merge(self.read("runs.csv")[glitches], how="left")
        self.games = sorted(self.scores["game"].unique())
        self.agents = list(in_table_order(tuple(self.scores["agent"].unique())))
        self.observations = list(in_table_order(tuple(self.scores["observation"].unique())))
        if len(self.observations) > 1:
            named = (f"{agent}:{each}" for each in self.observations for agent in self.agents)
            self.agents = [name for name in named if name in set(self.scores["name"])]

    def read(self, name: str) -> pd.DataFrame:
        if not (self.folder / name).exists():
            raise UserError(f"There is no {self.folder / name}.")
        rows = pd.read_csv(self.folder / name, dtype={"agent": str})
        both = pd.read_csv(self.folder / "runs.csv")["observation"].nunique() > 1
        return rows.assign(name=rows["agent"] + (":" + rows["observation"] if both else ""))

    def table(self, corner: str, rows: Sequence[Sequence[str]], more: Sequence[str] = ()) -> str:
        header = [corner, *(game_title(game).replace("*", r"\*") for game in self.games), *more]
        first, *body = (f"| {' | '.join(row)} |\n" for row in [header, *rows])
        return "".join([first, "|---" + "|---:" * (len(header) - 1) + "|\n", *body])

    def cells(self, rows: pd.DataFrame, cell: Cell) -> list[str]:
        of_games = (rows[rows["game"] == game] for game in self.games)
        return [cell(each) if len(each) else "" for each in of_games]


def scores(study: Kept, agents: Sequence[str], column: str = "score") -> str:
    """Each agent's mean with its 95% interval, its runs, and the steps that one took."""

    def cell(rows: pd.DataFrame) -> str:
        estimate = t_interval(_sample(rows, column))
        decimals = _decimals(study, rows, column)
        text = f"{_signed(number(estimate.value, decimals))} {margin(estimate, decimals)}"
        return text.strip() + _marks(rows)

    runs, table = study.read("runs.csv"), []
    for agent in agents or study.agents:
        costs = _of(runs, agent).groupby("game")["steps"]
        cost = [_counts(costs.size()), _span(costs.mean())] if costs.mean().any() else ["", ""]
        table.append([f"`{agent}`", *study.cells(_of(study.scores, agent), cell), *cost])
    return study.table("Agent", table, ["Runs", "Steps"])


def first_life(study: Kept, agents: Sequence[str]) -> str:
    return scores(study, agents, "first_life_score")


def leads(study: Kept, agents: Sequence[str]) -> str:
    """The report's difference between the first agent and each other, uncorrected."""
    first, *others = agents
    ours = _of(study.scores, first)

    def cell(found: Difference | None) -> str:
        if found is None or found.is_awaited:
            return ""
        return STALLS if any(run.stalls for run in found.agent.runs) else _lead(study, found)

    def row(games: Sequence[Game], other: str) -> list[str]:
        theirs = _of(study.scores, other)
        found = {
            game.name: difference(game, agent, opponent)
            for game in games
            if (agent := _entry(game, ours)) and (opponent := _entry(game, theirs))
        }
        at_best_weight = any(each.opponent.is_best_weight for each in found.values())
        label = f"`{other}`" + " at its best weight" * at_best_weight
        return [label, *(cell(found.get(game)) for game in study.games)]

    with rebuilt(study.folder) as whole:
        return study.table("Lead over", [row(whole.games, other) for other in others])


def replays(study: Kept, agents: Sequence[str]) -> str:
    """What one agent scores in the replayed episodes, and loses there without its input."""
    (agent,) = agents
    rows = _of(study.read("frozen.csv"), agent)
    rows = rows.assign(frozen=rows["score"] - rows["frozen_score"])
    rows = rows.assign(blind=rows["score"] - rows["blind_score"])

    def cells(column: str) -> list[str]:
        def cell(rows: pd.DataFrame) -> str:
            held_out = _of(study.scores, agent)
            if _stalls(held_out[held_out["game"].isin(rows["game"])]):
                return STALLS
            estimate, decimals = t_interval(_sample(rows, column)), _decimals(study, rows)
            return f"{_signed(number(estimate.value, decimals))} {margin(estimate, decimals)}"

        return study.cells(rows.dropna(subset=column), cell)

    labels = {"score": "Score", "frozen": "Lost with input frozen"}
    labels["blind"] = "Lost with another episode's actions"
    return study.table(f"`{agent}`", [[label, *cells(key)] for key, label in labels.items()])


def verdicts(study: Kept, agents: Sequence[str]) -> str:
    """The main comparisons: each lead, its uncorrected interval, and the corrected verdict."""

    def cell(verdict: Verdict) -> str:
        found = verdict.difference
        if found.is_awaited:
            return ""
        return f"{f'**{verdict.text}**' if verdict.sign else verdict.text}<br>{_lead(study, found)}"

    by_pair: dict[str, dict[str, str]] = {}
    with rebuilt(study.folder) as whole:
        for verdict in Verdicts(whole).main:
            found = verdict.difference
            pair = f"`{found.agent.agent}` vs `{found.opponent.agent}`"
            pair += f" on {found.agent.observation}" * (len(whole.observations) > 1)
            if not agents or found.agent.agent in agents:
                by_pair.setdefault(pair, {})[found.game.name] = cell(verdict)
    table = [[pair, *(row.get(game, "") for game in study.games)] for pair, row in by_pair.items()]
    return study.table("Comparison", [row for row in table if any(row[1:])])


KINDS: dict[str, Callable[[Kept, Sequence[str]], str]] = {
    "scores": scores,
    "first_life": first_life,
    "leads": leads,
    "replays": replays,
    "verdicts": verdicts,
}


def _of(rows: pd.DataFrame, agent: str) -> pd.DataFrame:
    if not (found := rows["name"] == agent).any():
        raise UserError(f"The study has no rows of the agent {agent}.")
    return rows[found]


def _sample(rows: pd.DataFrame, column: str = "score") -> pd.Series:
    """The runs' means, or the episodes of a lone run. A WANN's six weights are averaged."""
    unit = "replicate" if rows["replicate"].nunique() > 1 else "episode"
    return rows.groupby(unit)[column].mean()


def _entry(game: Game, rows: pd.DataFrame) -> Entry | None:
    return game.entry(*rows[["observation", "agent"]].iloc[0])


def _lead(study: Kept, found: Difference) -> str:
    rows = study.scores[study.scores["game"] == found.game.name]
    sides = [found.agent, found.opponent]
    marks = STALLS * any(run.stalls for entry in sides for run in entry.runs)
    marks += GLITCH * any(entry.glitching_runs for entry in sides)
    return _signed(with_interval(found.estimate, _decimals(study, rows))) + marks


def _stalls(rows: pd.DataFrame) -> bool:
    policies = rows.groupby(["replicate", "weight"], dropna=False)["stalled"]
    return any(policy_stalls(stalled.tolist()) for _, stalled in policies)


def _marks(rows: pd.DataFrame) -> str:
    return STALLS * _stalls(rows) + GLITCH * bool(rows["glitched_episodes"].any())


def _decimals(study: Kept, rows: pd.DataFrame, column: str = "score") -> int:
    """One precision for all of a game's cells."""
    of_game = study.scores[study.scores["game"].isin(rows["game"])]
    return int(of_game.groupby("name")[column].mean().abs().max() < 100)


def _signed(text: str) -> str:
    return text.replace("-", "−")


def _counts(runs: pd.Series) -> str:
    """One number, or one for each game."""
    return "/".join(map(str, runs if runs.nunique() > 1 else runs.unique()))


def _span(steps: pd.Series) -> str:
    ends = (compact(float(f"{end:.2g}")) for end in (steps.min(), steps.max()))
    return "–".join(dict.fromkeys(ends))


def filled(page: str, reference: Path = REFERENCE) -> str:
    """The page with every table that it asks for written anew."""

    def fill(block: re.Match[str]) -> str:
        kind, *names = block[2].split()
        if kind not in KINDS or not names:
            raise UserError(f"'{block[2]}' must name one of {', '.join(KINDS)}, then a study.")
        # Without the empty lines, MkDocs takes the table for a part of the comment.
        return f"{block[1]}\n{KINDS[kind](Kept(reference / names[0]), names[1:])}\n{block[3]}"

    text, count = _BLOCK.subn(fill, page)
    if count != len(re.findall("^<!-- kept: ", page, re.M)):
        raise UserError("A table has no <!-- end --> line.")
    return text


def own_tables(folder: Path) -> str:
    study = Kept(folder)
    return (
        f"# {folder.name}\n\nMeans with 95% intervals over the runs, or over the episodes of a lone"
        f" run.\n{STALLS} At least one run stalls. {GLITCH} Some episodes scored by a known glitch."
        f"\n\n## Held-out episodes\n\n{scores(study, [])}"
        f"\n## Their first life\n\n{first_life(study, [])}"
    )


def pages() -> Iterator[tuple[Path, str]]:
    """Every file that holds a kept table, with the text that it should have."""
    for path in sorted(REFERENCE.glob("*/scores.csv")):
        yield path.with_name("tables.md"), own_tables(path.parent)
    for path in (CHECKOUT / "README.md", *sorted(CHECKOUT.glob("docs/**/*.md"))):
        if "<!-- kept: " in (text := path.read_text(encoding="utf-8")):
            try:
                yield path, filled(text)
            except UserError as error:
                raise UserError(f"{path}: {error}") from error


def draw_figures(folder: Path) -> None:
    (folder / "figures").mkdir(exist_ok=True)
    with rebuilt(folder) as study, theme():
        for plot in plots_of(study):
            plot.figure.savefig(folder / "figures" / f"{plot.name}.png", dpi=DPI)


def main() -> None:
    try:
        for path in sorted(REFERENCE.glob("*/curve.csv")):
            draw_figures(path.parent)
        for path, text in list(pages()):
            if not path.exists() or path.read_text(encoding="utf-8") != text:
                write_text(path, text)
                print(f"Wrote {path}.")
    except UserError as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()
