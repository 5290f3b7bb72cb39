"""Champions on RAM's bits, as format 1 stored them. They are from the preset strong."""

import pandas as pd
import pytest

from support.cli import CHECKOUT

STORED = CHECKOUT / "tests/stored/format1-bits/qbert/ram"


@pytest.mark.parametrize("agent", ["linear_cma", "wann_finetuned"])
def test_a_released_champion_repeats_its_stored_scores(agent, call, tmp_path):
    run = STORED / agent / "0"
    call("evaluate", run, "--study-seeds", "--episodes", 3, "-o", tmp_path / "3.csv")
    again = pd.read_csv(tmp_path / "3.csv")
    pd.testing.assert_frame_equal(again, pd.read_csv(run / "scores.csv").head(3)[again.columns])
