"""Keeping a study under `results/reference/`, in parts, and reading it back."""

import json
import shutil
from pathlib import Path

import pandas as pd
import pytest
import write_tables
from keep import main as keep
from rebuild import plots_of, rebuilt

from support.cli import SETTINGS, contents
from support.kept import unpack
from wann_atari.report.partial import finished_outline
from wann_atari.report.results import load_study
from wann_atari.settings.load import load_settings
from wann_atari.study.plan import Plan


def keep_stored(*more):
    keep(["--configfile", SETTINGS, "--into", "kept", *more])
    return Path("kept/stored")


def test_a_kept_study_has_its_scores_costs_settings_and_champions(folder, call, tmp_path):
    source = Path("results/stored")
    before = contents(source)
    kept = keep_stored("--game", "Qbert", "--whole", "qbert/ram/wann/0", "qbert/vae")
    assert contents(source) == before

    original = (source / "qbert/scores.csv").read_text().splitlines()
    merged = (kept / "scores.csv").read_text().splitlines()
    assert merged[0] == original[0] and sorted(merged) == sorted(original)
    assert pd.read_csv(kept / "runs.csv").set_index("agent").loc["a2c", "steps"] == 160
    assert load_settings(kept / "settings.yaml").games == load_settings(Path(SETTINGS)).games
    assert (kept / "qbert/ram/wann/0/champion.json").exists()
    assert not (kept / "qbert/vae/vae.safetensors").exists()
    assert "| `wann:image` |" in write_tables.own_tables(kept)

    run = unpack("stored/qbert/ram/wann_finetuned/0", tmp_path, kept.parent)
    call("evaluate", run, "--study", kept, "-o", "again.csv")
    stored = pd.read_csv(source / "qbert/ram/wann_finetuned/0/scores.csv")
    assert list(pd.read_csv("again.csv")["score"]) == list(stored["score"])


def test_a_picture_is_kept_at_any_size(folder, monkeypatch):
    monkeypatch.setattr("keep.LARGEST_FILE", 0)
    picture = "qbert/vae/reconstructions.png"
    kept = keep_stored()
    assert list((kept / "qbert/vae").iterdir()) == [kept / picture]
    assert (kept / picture).read_bytes() == Path("results/stored", picture).read_bytes()


def test_a_curve_is_kept_as_means_and_only_while_it_is_current(folder):
    name = "qbert/ram/wann/0/curve"
    plan = Plan(load_settings(Path(SETTINGS), {"curves": {"episodes": 1}}))
    plan.run(plan.job(name))
    played = pd.read_csv(f"results/stored/{name}.csv")
    kept = keep_stored("--config", "curves={episodes: 1}")
    steps = pd.read_csv(kept / "runs.csv").query("observation == 'ram' & agent == 'wann'")["steps"]
    (point,) = pd.read_csv(kept / "curve.csv").itertuples()
    assert (point.agent, point.steps) == ("wann", steps.item())
    assert len(played) == 6 and point.score == pytest.approx(played["score"].mean(), abs=0.005)
    assert not (keep_stored("--config", "curves={episodes: 2}") / "curve.csv").exists()


def test_a_score_from_a_glitch_is_marked(folder):
    path = Path("results/stored/qbert/ram/wann_finetuned/0/scores.record.json")
    record = json.loads(path.read_text())
    record["details"]["glitched_episodes"] = 1
    path.write_text(json.dumps(record))
    request = "<!-- kept: scores stored -->\n<!-- end -->"
    page = write_tables.filled(request, keep_stored().parent)
    assert [row.split("`")[1] for row in page.splitlines() if "‡" in row] == ["wann_finetuned:ram"]


def test_keeping_in_parts_gives_the_same_bytes_as_keeping_at_once(folder):
    at_once = contents(keep_stored())
    shutil.rmtree("kept")
    shutil.move("results/stored/qbert/ram/a2c", "a2c")
    assert "a2c" not in (keep_stored() / "scores.csv").read_text()
    shutil.move("a2c", "results/stored/qbert/ram/a2c")
    shutil.rmtree("results/stored/qbert/ram/wann")  # kept already, and since deleted
    assert contents(keep_stored()) == at_once


def test_keeping_the_first_runs_last_leaves_no_spare_file(folder):
    at_once = contents(keep_stored())
    shutil.rmtree("kept")
    shutil.move("results/stored/qbert/controls", "controls")
    assert len(list(keep_stored().rglob("scores.record.json"))) == 1
    shutil.move("controls", "results/stored/qbert/controls")
    assert contents(keep_stored()) == at_once


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--config", "finetune={population: 6}"], "population"),
        (["--config", "agents=[random]"], "no such job"),
        (["--game", "phoenix"], "No run of these games"),
        (["--whole", "qbert/ram/dqn"], "has no qbert/ram/dqn"),
        (["--whole", "../stored/qbert"], "paths within"),
        (["--into", "results"], "the study itself"),
    ],
)
def test_a_refusal_leaves_what_is_kept_unchanged(folder, arguments, cause):
    before = contents(keep_stored())
    with pytest.raises(SystemExit, match=cause):
        keep_stored(*arguments)
    assert contents("kept/stored") == before


def test_what_is_left_is_all_that_the_kept_runs_lack(folder, capsys):
    def left(*more):
        capsys.readouterr()
        keep_stored("--left", *more)
        # The stored study stops before that stage.
        return [each for each in capsys.readouterr().out.split() if "behaviour" not in each]

    no_curves = "--config", "curves={episodes: 0}"
    everything = left(*no_curves)
    assert not Path("kept").exists()
    shutil.move("results/stored/qbert/ram/a2c", "a2c")
    keep_stored(*no_curves)
    stages = ("baseline", "scores")
    lacking = [f"results/stored/qbert/ram/a2c/0/{stage}.record.json" for stage in stages]
    assert left(*no_curves) == lacking and set(lacking) < set(everything)
    assert "results/stored/qbert/ram/wann/0/curve.record.json" in left()
    shutil.move("a2c", "results/stored/qbert/ram/a2c")
    keep_stored(*no_curves)
    assert left(*no_curves) == []


def test_a_kept_study_gives_the_figures_of_the_study_itself(folder):
    plan = Plan(load_settings(Path(SETTINGS), {"curves": {"episodes": 1}}))
    for job in plan.jobs.values():
        if job.stage.name == "curve":
            plan.run(job)
    kept = keep_stored("--config", "curves={episodes: 1}")
    own = {p.name: p.data for p in plots_of(load_study(finished_outline(plan), plan.folder))}
    shutil.rmtree("results")
    with rebuilt(kept) as study:
        again = {plot.name: plot.data for plot in plots_of(study)}
    assert again.keys() == own.keys() >= {"scores_image", "sample_efficiency"}
    for name, data in own.items():
        pd.testing.assert_frame_equal(again[name], data)
    write_tables.draw_figures(kept)
    assert {path.stem for path in kept.glob("figures/*.png")} == own.keys()
