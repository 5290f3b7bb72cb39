"""`wann-atari explain`, on real games."""

import re
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
import pandas as pd
import pytest
from scipy.stats import ttest_rel

from support.cli import GAME, TRAINED, contents
from wann_atari.atari.emulator import Emulator
from wann_atari.console.audit import Audit, ConsoleError
from wann_atari.console.game import ConsoleEmulator, open_console
from wann_atari.core.errors import UserError
from wann_atari.evaluation.referee import Referee
from wann_atari.explanation.labels import read_labels
from wann_atari.explanation.roles import byte_roles
from wann_atari.explanation.traces import forks, random_play
from wann_atari.methods.runs import open_run
from wann_atari.observations.readings import Reading
from wann_atari.settings.stages import Protocol
from wann_atari.wann.files import Champion, Origin, save_champion
from wann_atari.wann.genome import minimal_genome

BATTLE_ZONE = TRAINED / "battle_zone/ram/wann_finetuned/2"
SHORT = ("--steps", 3)


@pytest.fixture(autouse=True)
def small_samples(monkeypatch):
    monkeypatch.setattr("wann_atari.explanation.findings.SAMPLE_STEPS", 1000)


def scores_with_a_frozen_byte(loaded, seeds, byte):
    """On ALE, by the referee, with the byte itself held."""
    referee, scores = Referee(loaded.game, loaded.protocol, loaded.evaluation.max_frames), []
    for seed in seeds:
        first = []

        def choose(ram, random, first=first):
            first.append(ram[byte])
            return loaded.agent.choose(np.where(np.arange(128) == byte, first[0], ram), random)

        scores.append(referee.play(replace(loaded.agent, choose=choose), seed).score)
    return scores


def test_the_page_and_its_files_agree_with_the_referee(folder, call):
    Path("labels.yaml").write_text("0xC3: <b>turret</b>\n71: =1+1\n")
    short = ("--episodes", 3, "--max-frames", 1600, "--study-seeds", "--labels", "labels.yaml")
    said = call("explain", BATTLE_ZONE, *short, *SHORT, "--output", "pages/a tank.html")
    loaded = open_run(BATTLE_ZONE, evaluation={"episodes": 3, "max_frames": 1600})
    seeds, referee = loaded.seeds(of_study=True), Referee("battle_zone", loaded.protocol, 1600)
    live = [each.score for each in referee.score(loaded.agent, seeds)]
    frozen = [referee.play(loaded.agent, seed, frozen=True).score for seed in seeds]
    assert re.search(rf"scores {np.mean(live):,.0f} .* and {np.mean(frozen):,.0f} .* all inp", said)

    inputs = pd.read_csv("pages/a tank.inputs.csv")
    assert inputs["loss"].is_monotonic_decreasing and len(inputs) == 58
    worst = inputs.iloc[0]
    held = scores_with_a_frozen_byte(loaded, seeds, int(worst["input"], 16) - 0x80)
    assert worst["loss"] == pytest.approx(np.mean(live) - np.mean(held)) and worst["loss"] > 0
    interval = ttest_rel(live, held).confidence_interval()
    assert (worst["loss_low"], worst["loss_high"]) == pytest.approx(interval)

    steps = pd.read_csv("pages/a tank.steps.csv")
    assert (len(steps), steps["score"].iloc[-1], steps["reward"].sum()) == (400, live[0], live[0])
    assert ("output " + steps["action"]).tolist() == steps.filter(like="output").idxmax(
        axis=1
    ).tolist()
    name = worst["input"]
    assert steps[f"input {name}"].tolist() == pytest.approx((steps[f"byte {name}"] / 255).tolist())
    assert cv2.VideoCapture("pages/a tank.mp4").get(cv2.CAP_PROP_FRAME_COUNT) == 3
    page = Path("pages/a tank.html").read_text()
    assert "0xC3 &lt;b&gt;turret" in page and "<b>turret" not in page
    assert pd.read_csv("pages/a tank.bytes.csv", index_col=0)["label"]["0xC7"] == "'=1+1"


def test_the_page_opens_alone_and_its_video_plays(browser, folder, call):
    call("explain", f"{GAME}/ram/wann/0", "--weight", -1, "--episodes", 1, *SHORT)
    alone = Path("qbert-ram-wann-0.html").rename("results/alone.html").absolute()
    assert browser.open(alone) == {}
    assert "the shared weight -1" in browser.all("header")[0]
    assert browser.all("nav a", "hash.slice(1)") == browser.all("section", "id")
    assert browser.all("video", "videoWidth") == [1040]
    assert all(Path(link).is_file() for link in browser.all("main a", "getAttribute('href')"))


def test_a_network_on_latents_has_all_but_the_bytes(folder, call):
    before = contents("results")
    call("explain", f"{GAME}/image/wann_finetuned/0", "--max-frames", 100, *SHORT, "-o", "z.html")
    assert sorted(pd.read_csv("z.inputs.csv")["input"]) == ["z0", "z1"]
    assert (
        not Path("z.bytes.csv").exists() and "What the bytes do" not in Path("z.html").read_text()
    )
    assert contents("results") == before


@pytest.mark.parametrize("connected", [True, False])
def test_a_lone_champion_with_inputs_of_two_bytes_or_with_no_connection(connected, folder, call):
    readings = [Reading("difference", 43, 0, 8, 67), Reading("bit", 0, 4)]
    origin = Origin(
        game="qbert",
        ram_inputs="motif_readings",
        ram_parameters={"readings": list(map(list, readings))},
    )
    genome = minimal_genome(2, 18, 0.3 * connected, np.random.default_rng(0))
    save_champion(Path("lone.json"), Champion(genome, 1.0, origin=origin))
    Path("labels.yaml").write_text("43: x\n67: y\n")
    said = call("explain", "lone.json", "--episodes", 2, "--labels", "labels.yaml", *SHORT)
    assert f"It reads {2 * connected} of its 2 inputs" in said
    if not connected:
        assert "It presses NOOP (100%)" in said and "In 100% of its steps several actions" in said
    assert "on the fast console" in Path("lone.html").read_text()
    assert Path("lone.inputs.csv").exists() == connected
    if connected:
        assert pd.read_csv("lone.inputs.csv", index_col=0)["label"]["0xAB-0xC3"] == "x, y"
        assert sorted(pd.read_csv("lone.bytes.csv")["index"]) == [0, 43, 67]


def test_a_fault_of_the_console_leaves_the_work_to_ale(folder, call, monkeypatch):
    command = ("explain", f"{GAME}/ram/wann_finetuned/0", "--episodes", 1, *SHORT, "-o")
    call(*command, "console.html")

    def fail(_):
        raise ConsoleError("it was told to")

    monkeypatch.setattr(Audit, "finish", fail)
    call(*command, "ale.html")
    assert "played again on ALE" in Path("ale.html").read_text()
    for table in ("inputs", "bytes", "steps"):
        assert Path(f"ale.{table}.csv").read_text() == Path(f"console.{table}.csv").read_text()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([f"{GAME}/controls/random"], "holds no champion network"),
        ([f"{GAME}/ram/wann/0", "-o", "page.txt"], "must end in .html"),
        ([f"{GAME}/ram/wann/0", "--steps", 0], "--steps must be"),
        ([f"{GAME}/ram/wann/0", "--labels", "absent.yaml"], "Cannot read absent.yaml"),
        ([f"{GAME}/ram/wann/0", "-o", "mine.html"], "mine.steps.csv exists"),
    ],
)
def test_a_wrong_call_writes_nothing(arguments, message, folder, call):
    Path("mine.steps.csv").write_text("my own")
    before = contents(".")
    assert message in call("explain", *arguments, status=1)
    assert contents(".") == before


def test_bytes_whose_meaning_is_known_get_their_roles():
    """Score and lives are where ALE reads them; then come the player's position or heading."""
    known = {
        "qbert": {0x88: "the lives", 0xDB: "the score", 0xAB: "in part", 0xC3: "the buttons"},
        "battle_zone": {0xBA: "the lives", 0x9D: "the score", 0x84: "left and right"},
    }
    for game, endings in known.items():
        emulator = ConsoleEmulator(open_console(game, Protocol()), audited=False)
        traces = list(random_play(emulator, 20_000))
        forked = forks(Emulator(game, Protocol()), 8000)
        roles = byte_roles(traces, [], forked, emulator.action_names)
        for address, ending in (endings | {0x80: "follows the clock"}).items():
            assert roles[address - 0x80].in_words.endswith(ending), (game, hex(address))
        assert roles[0].reacts < 0.1
        # With the buttons of other steps, no byte may seem to follow them.
        unrelated = [replace(each, actions=each.actions[::-1]) for each in traces]
        by_chance = byte_roles(unrelated, [], forked, emulator.action_names)
        assert np.nanmax([role.shares["buttons"] for role in by_chance]) < 0.05


def test_labels_name_a_byte_in_any_usual_way(tmp_path):
    path = tmp_path / "labels.yaml"
    text = "0x9a: a\r\n$81: b\r\n2: c\r\n131: d\r\n0x04: 5\r\n0x9A.3: é\r\nz1: g\r\n"
    path.write_text(text, "utf-8-sig")
    bytes_named = {"0x9A": "a", "0x81": "b", "0x82": "c", "0x83": "d", "0x84": "5"}
    assert read_labels(path, ["z1"]) == bytes_named | {"0x9A.3": "é", "z1": "g"}
    for text, message in {"26: a\n0x9A: b": "0x9A twice", "player_x: 43": "address first"}.items():
        path.write_text(text)
        with pytest.raises(UserError, match=message):
            read_labels(path, [])
