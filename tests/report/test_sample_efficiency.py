"""From runs' curve.csv files to the figures of sample efficiency, and the notes on inputs."""

import numpy as np
import pandas as pd
import pytest

from support.fake_study import FakeStudy, around
from wann_atari.jobs.record import read_record
from wann_atari.report.figures.efficiency import across_games, in_game
from wann_atari.report.figures.style import colours_for
from wann_atari.report.reference import random_and_human
from wann_atari.report.results import load_study


def add_curve(study, game, run, scores, stalled=False):
    """`scores` are by the job's steps, and under None for the finished agent."""
    study.game(game)["has_curves"] = True
    rows = {"job_steps": list(scores), "weight": np.nan, "seed": 1, "score": list(scores.values())}
    path = study.folder / game / "ram" / run / "curve.csv"
    pd.DataFrame(rows | {"stalled": stalled}).to_csv(path, index=False)


def plots_of(fake):
    study = load_study(fake.outline, fake.folder)
    colours = colours_for(study.agents())
    return [
        *(p for game in study.games for p in in_game(game, colours)),
        *across_games(study, colours),
    ]


def test_runs_are_averaged_at_equal_steps_and_keep_their_last_score(tmp_path):
    study = FakeStudy(tmp_path).add("qbert", "ppo", around(0, 0))
    add_curve(study, "qbert", "ppo/0", {1000: 0, 100_000: 200, None: 200})
    add_curve(study, "qbert", "ppo/1", {10_000: 300, None: 600})
    in_qbert, _ = plots_of(study)
    steps, scores = in_qbert.figure.axes[0].lines[0].get_data()
    assert steps.tolist() == [10_000, 100_000, 10_000_000]
    assert scores == pytest.approx([(100 + 300) / 2, (200 + 400) / 2, (200 + 600) / 2], rel=1e-3)


def test_a_figure_names_its_game_and_its_axis_spans_what_is_drawn(tmp_path):
    study = FakeStudy(tmp_path).add("qbert", "random", around(0)).add("qbert", "ppo", around(0, 0))
    add_curve(study, "qbert", "ppo/0", {10: 0, None: 200})
    add_curve(study, "qbert", "ppo/1", {10_000: 300, None: 600})
    panels = [plot.figure.axes[0] for plot in plots_of(study)]
    assert [axes.get_title() for axes in panels] == ["Q*bert, on RAM", "Across games, on RAM"]
    for first, last in (axes.get_xlim() for axes in panels):
        assert 5000 < first < 10_000 and 10_000_000 < last < 20_000_000


def test_a_glitch_is_named_in_the_captions_and_beside_the_verdicts(tmp_path):
    study = FakeStudy(tmp_path).add("qbert", "ppo", around(50_000), glitched=2)
    study.add("qbert", "dqn", around(500))
    for agent in ("ppo", "dqn"):
        add_curve(study, "qbert", f"{agent}/0", {None: 500})
    texts = [
        *(plot.caption for plot in plots_of(study)),
        (study.tables() / "verdicts.md").read_text(),
    ]
    assert ["Some runs of ppo score by a known glitch." in each for each in texts] == [True] * 3


def test_across_games_a_stall_counts_as_random_play_and_every_game_is_needed(tmp_path):
    study, (random, human) = FakeStudy(tmp_path), random_and_human()["qbert"]
    for game, agent in [("qbert", "ppo"), ("double_dunk", "ppo"), ("qbert", "dqn")]:
        study.add(game, agent, around(0))
        score = (random + human) / 2 if game == "qbert" else 0
        add_curve(study, game, f"{agent}/0", {None: score}, stalled=game == "double_dunk")
    _, in_double_dunk, overall = plots_of(study)
    assert in_double_dunk.data[["score", "stalls"]].to_numpy().tolist() == [[0, True]]
    assert overall.data.agent.tolist() == ["ppo"]
    assert overall.data.per_cent_of_human.tolist() == pytest.approx([(50 + 0) / 2])
    assert "shows only its end: " in overall.caption


def test_tables_say_when_inputs_differ(tmp_path):
    study = FakeStudy(tmp_path)
    for game in ("phoenix", "qbert"):
        for agent in ("random", "wann", "ppo"):
            study.add(game, agent, around(1))
    assert "inputs differ" not in (study.tables() / "comparison_ram.md").read_text()

    path = tmp_path / "qbert/ram/ppo/0/training.record.json"
    record = read_record(path)
    record.settings["learner"]["ram_inputs"] = "bits"
    path.write_text(record.model_dump_json())
    tables = study.tables()
    for name in ("comparison_ram", "main_comparisons", "paper_ram"):
        text = (tables / f"{name}.md").read_text()
        assert "inputs differ on RAM in Q*bert: scaled for wann; bits for ppo." in text
    inputs = pd.read_csv(tables / "comparison_ram.csv").inputs.fillna("")
    assert inputs.tolist() == ["", "scaled", "scaled", "", "scaled", "bits"]
