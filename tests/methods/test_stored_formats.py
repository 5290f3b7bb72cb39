"""Files of format 1, as the first release wrote them. Every later release must open them."""

from pathlib import Path

import pandas as pd
import pytest

from support.cli import CHECKOUT, GAME, SETTINGS, TRAINED
from wann_atari.jobs.freshness import Freshness, mismatch
from wann_atari.report.partial import write_partial_tables
from wann_atari.settings.load import load_settings
from wann_atari.study.plan import Plan

RUNS = [
    *("controls/random", "controls/constant", "ram/a2c/0"),
    *("ram/wann/0", "ram/wann_finetuned/0", "image/wann/0", "image/wann_finetuned/0"),
]
ON_BITS = CHECKOUT / "tests/stored/format1-bits/qbert/ram"  # from the preset strong


@pytest.mark.parametrize(
    "run",
    [*(Path(GAME, run) for run in RUNS), ON_BITS / "linear_cma/0", ON_BITS / "wann_finetuned/0"],
    ids=lambda run: "/".join(run.parts[-5:]),
)
def test_a_stored_agent_repeats_its_stored_scores(run, folder, call):
    call("evaluate", run, "--study-seeds", "-o", "again.csv")
    again, stored = pd.read_csv("again.csv"), pd.read_csv(run / "scores.csv")
    pd.testing.assert_frame_equal(again, stored[again.columns])


@pytest.mark.parametrize("run", ["qbert/ram/wann/1", "battle_zone/ram/wann_finetuned/2"])
def test_a_fully_trained_wann_repeats_its_first_stored_episodes(run, call, tmp_path):
    call("evaluate", TRAINED / run, "--study-seeds", "--episodes", 2, "-o", tmp_path / "2.csv")
    again = pd.read_csv(tmp_path / "2.csv")
    stored = pd.read_csv(TRAINED / run / "scores.csv").query("episode < 2").reset_index()
    pd.testing.assert_frame_equal(again, stored[again.columns])


def test_stored_records_still_match_their_settings(folder):
    plan = Plan(load_settings(Path(SETTINGS)))
    freshness, paths = Freshness(plan.folder), list(plan.folder.rglob("*.record.json"))
    records = {job: record for job in plan.jobs.values() if (record := freshness.record(job))}
    assert len(records) == len(paths) == 18
    for job, record in records.items():
        # A raised revision is the one good reason to train again.
        assert mismatch(job, record.model_copy(update={"revision": job.stage.revision})) is None


def test_tables_are_built_from_the_stored_folder(folder):
    tables = write_partial_tables(Plan(load_settings(Path(SETTINGS)))) / "tables"
    found = pd.read_csv(tables / "comparison_ram.csv").set_index("agent").score
    stored = pd.read_csv(f"{GAME}/scores.csv").query("observation == 'ram'")
    assert found.to_dict() == pytest.approx(stored.groupby("agent").score.mean().to_dict())
