"""Runs that were made on ALE and kept, repeated on the console."""

import csv
import json
import os
from pathlib import Path

import pytest

from support.cli import TRAINED
from wann_atari.jobs.record import read_record
from wann_atari.jobs.stages import Workspace
from wann_atari.settings.tasks import EvolutionTask
from wann_atari.wann.files import load_champion
from wann_atari.wann.jobs import evolve_wann

KEPT = TRAINED / "qbert"
RACED = Path(__file__).with_name("raced_on_ale")  # the preset strong's first search in Q*bert
# LONG_PLAY=1 repeats each run whole, and compares the champions as well.
LONG_PLAY = bool(os.environ.get("LONG_PLAY"))


def history_in(folder):
    with (folder / "history.csv").open() as file:
        return [row | {"emulated_steps": None} for row in csv.DictReader(file)]


def genes_in(folder):
    champion = json.loads((folder / "champion.json").read_text())
    return {key: value for key, value in champion.items() if key != "origin"}


@pytest.mark.parametrize("kept", [RACED, KEPT / "ram/wann/0"], ids=["raced", "default"])
def test_a_kept_search_is_repeated_exactly(kept, tmp_path):
    record = read_record(kept / "evolution.record.json")
    settings = record.settings
    if not LONG_PLAY:
        settings["search"]["steps"] //= 20
    upstream = {"importance": KEPT / "importance"} if record.upstream else {}
    outcome = evolve_wann(EvolutionTask(**settings), Workspace(tmp_path, upstream=upstream))
    assert outcome.details["emulator"] == "console"
    history = history_in(tmp_path)
    assert len(history) > 2 and history == history_in(kept)[: len(history)]
    assert (
        load_champion(tmp_path / "champion.json").origin
        == load_champion(kept / "champion.json").origin
    )
    if LONG_PLAY:
        assert history == history_in(kept) and genes_in(tmp_path) == genes_in(kept)
