"""Figures that others have published. `data/sources.csv` names their sources."""

import csv
from functools import cache
from importlib.resources import files

# Aitchison et al. (2022), refitted from the authors' data.
ATARI_5 = {
    "battle_zone": 0.3820,
    "double_dunk": 0.0679,
    "name_this_game": 0.3108,
    "phoenix": 0.1241,
    "qbert": 0.0805,
}
ATARI_5_FITTED_FROM = 40  # per cent of human


def read_data(name: str) -> list[dict[str, str]]:
    text = (files("wann_atari.report") / "data" / name).read_text(encoding="utf-8")
    return list(csv.DictReader(text.splitlines()))


@cache
def random_and_human() -> dict[str, tuple[float, float]]:
    """The standard random and human scores of 57 games."""
    rows = read_data("random_human_scores.csv")
    return {row["game"]: (float(row["random"]), float(row["human"])) for row in rows}
