"""Whatever goes wrong in the console, a job's result is ALE's, and the job says so."""

import csv
import logging
import platform

import numpy as np
import pytest

from support.baselines import small_task, train
from wann_atari.console import game
from wann_atari.console.audit import Audit, ConsoleError, Sample
from wann_atari.console.machine import interpreted
from wann_atari.jobs.stages import Workspace
from wann_atari.jobs.tracker import JobTracker
from wann_atari.methods.scoring import score_agent
from wann_atari.settings.stages import Evaluation, Protocol, Rollout, Search
from wann_atari.settings.tasks import EvolutionTask, ScoresTask
from wann_atari.wann.jobs import evolve_wann

TASK = EvolutionTask(
    game="qbert",
    seed=1,
    protocol=Protocol(),
    observation="ram",
    agent="wann",
    replicate=0,
    search=Search(steps=4000, population=3, max_steps=120, confirmations=1),
    pinned={},
    rollout=Rollout(),
)


def evolve(folder, task=TASK):
    outcome = evolve_wann(task, Workspace(folder, tracker=JobTracker(folder, 0)))
    with (folder / "history.csv").open() as file:
        history = [row | {"emulated_steps": 0} for row in csv.DictReader(file)]
    return outcome.details, (history, (folder / "champion.json").read_text())


@pytest.fixture(scope="module")
def on_ale(tmp_path_factory):
    task = TASK.model_copy(update={"rollout": Rollout(emulator="ale")})
    details, result = evolve(tmp_path_factory.mktemp("ale"), task)
    assert details["emulator"] == "ale"
    return result


@pytest.fixture
def spoil(monkeypatch, caplog):
    """Jobs get an interpreted console, which `change` has made wrong."""
    caplog.set_level(logging.INFO)

    def spoil(change):
        def make(source, all_latches=False):
            machine = interpreted(source)
            if not all_latches:
                change(machine)
            return machine

        monkeypatch.setattr(game, "translated", make)

    return spoil


def replace_in_rom(old, new):
    def change(machine):
        rom = machine.cartridge["rom"]
        assert bytes.fromhex(old) in rom.tobytes()
        rom[:] = np.frombuffer(rom.tobytes().replace(*map(bytes.fromhex, (old, new))), np.uint8)

    return change


def leave_out_collisions(machine):
    machine.latches = 0
    replace_in_rom("a637", "a63e")(machine)  # as a left-out latch would, one read now gives 0


def test_a_sound_console_gives_ales_result_and_is_audited(on_ale, tmp_path):
    details, result = evolve(tmp_path)
    assert result == on_ale
    assert details["emulator"] == "console" and details["audited_steps"] > 0


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (replace_in_rom("ad8002", "ad8202"), "differs from ALE in RAM"),
        (replace_in_rom("ad8002", "028002"), "an instruction that the console does not have"),
    ],
    ids=["a difference", "an unknown opcode"],
)
def test_a_fault_has_the_work_done_again_on_ale(change, cause, spoil, on_ale, tmp_path, caplog):
    spoil(change)
    details, result = evolve(tmp_path)
    assert result == on_ale
    assert (
        details["emulator"] == "ale" and cause in details["console_fault"] and cause in caplog.text
    )


def test_a_fault_found_at_the_end_discards_the_checkpoint_and_later_attempts_stay_on_ale(
    spoil, on_ale, tmp_path, monkeypatch
):
    spoil(replace_in_rom("ad8002", "ad8202"))
    monkeypatch.setattr(Audit, "offer", lambda *_: None)
    monkeypatch.setattr(Audit, "finish", Audit._play_at_random)
    assert evolve(tmp_path)[1] == on_ale
    monkeypatch.setattr(game, "translated", None)
    assert evolve(tmp_path)[1] == on_ale


def test_a_search_replays_when_a_left_out_collision_is_read(spoil, on_ale, tmp_path, caplog):
    spoil(leave_out_collisions)
    details, result = evolve(tmp_path)
    assert result == on_ale
    assert details["emulator"] == "console" and "collision that was left out" in caplog.text


@pytest.mark.parametrize("eval_every", [200, 10], ids=["in training", "in an evaluation"])
def test_a_baseline_replays_when_a_left_out_collision_is_read(eval_every, spoil, tmp_path, caplog):
    evaluations = {"eval_every": eval_every, "eval_episodes": 1, "eval_max_frames": 400}
    task = small_task("a2c", "ram", game="qbert", steps=200, **evaluations)
    train(task, tmp_path / "sound")
    spoil(leave_out_collisions)
    assert train(task, tmp_path / "spoilt").details["emulator"] == "console"
    assert "collision that was left out" in caplog.text
    for name in ("model.zip", "evaluations.csv"):
        assert (tmp_path / "sound" / name).read_bytes() == (tmp_path / "spoilt" / name).read_bytes()


def test_the_constant_button_is_chosen_alike_on_a_sound_console_a_spoilt_one_and_ale(
    spoil, tmp_path
):
    def score(name, emulator):
        (folder := tmp_path / name).mkdir()
        task = ScoresTask(
            **TASK.model_dump(include={"game", "seed", "protocol", "replicate"}),
            observation=None,
            agent="constant",
            kind="control",
            evaluation=Evaluation(episodes=2, validation_episodes=1, max_frames=800),
            rollout=Rollout(emulator=emulator),
        )
        details = score_agent(task, Workspace(folder, tracker=JobTracker(folder, 0))).details
        return details, (details["action"], (folder / "scores.csv").read_text())

    (ale, expected), (sound, found) = score("ale", "ale"), score("sound", "auto")
    assert found == expected and expected[0] != "NOOP"
    assert (ale["emulator"], sound["emulator"]) == ("ale", "console") and sound["audited_steps"]
    spoil(replace_in_rom("ad8002", "ad8202"))
    spoilt, found = score("spoilt", "auto")
    assert found == expected and "differs from ALE" in spoilt["console_fault"]


def test_the_audit_keeps_sampling_and_never_misses_the_best_episode():
    checked, audit = [], game.open_console("qbert", Protocol()).audit

    def sample(score):
        return Sample(score, 10, lambda _: checked.append(score) or [score] * 11)

    for score in [1, 7, 2, 3, 4, 5, 6, 2, 1, 9, 3]:
        audit.offer(1000, sample(score))
    audit.finish()
    assert checked == [1, 7, 2, 9]
    with pytest.raises(ConsoleError, match=r"\(20, 10\), but \(0, 10\) on ALE"):
        audit.offer(10**6, Sample(20, 10, lambda _: [0] * 11))


@pytest.mark.parametrize("ends_with", ["carry_on", "the next check", "finish"])
def test_a_check_that_was_left_for_later_is_never_dropped(ends_with):
    audit = game.open_console("qbert", Protocol()).audit
    sound, wrong = Sample(30, 10, lambda _: [30] * 11), Sample(20, 10, lambda _: [0] * 11)
    audit.offer(10, sound, later=True)
    audit.offer(10**6, wrong, later=True)
    audit.carry_on(until=lambda: True)
    with pytest.raises(ConsoleError, match=r"\(20, 10\), but \(0, 10\) on ALE"):
        if ends_with == "the next check":
            audit.offer(10**6, sound, later=True)
        else:
            getattr(audit, ends_with)()


@pytest.mark.parametrize(
    ("title", "machine", "reason"),
    [("tetris", "x86_64", "rules of tetris"), ("qbert", "aarch64", "on aarch64")],
)
def test_what_the_console_cannot_serve_runs_on_ale_with_one_line(
    title, machine, reason, monkeypatch, caplog
):
    monkeypatch.setattr(platform, "machine", lambda: machine)
    with caplog.at_level(logging.INFO):
        assert game.open_console(title, Protocol()) is None
    (line,) = caplog.messages
    assert line.startswith("Training on ALE") and reason in line
