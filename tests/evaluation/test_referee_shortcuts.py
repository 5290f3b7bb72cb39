"""The referee emulates less where it can, and gives the results of playing every step."""

from dataclasses import replace

import numpy as np
import pytest

from wann_atari.atari.emulator import Emulator
from wann_atari.atari.observers import Observer
from wann_atari.console.game import ConsoleEmulator, open_console
from wann_atari.evaluation.agent import Agent
from wann_atari.evaluation.controls import blind_copy, constant_agent, random_agent
from wann_atari.evaluation.referee import Referee
from wann_atari.evaluation.wann_player import WannPlayer
from wann_atari.settings.stages import Protocol
from wann_atari.wann.files import Champion
from wann_atari.wann.genome import SHARED_WEIGHTS, minimal_genome


@pytest.fixture
def emulated(monkeypatch):
    steps, step = [], Emulator.step
    monkeypatch.setattr(Emulator, "step", lambda *call: steps.append(1) or step(*call))
    return steps


def in_full(referee, agent, seed, frozen=False):
    return referee.play(replace(agent, memoryless=False), seed, frozen)


def wann(seed, density=0.01):
    genome = minimal_genome(128, 18, density, np.random.default_rng(seed))
    return WannPlayer(Champion(genome, 1.0), Observer())


def test_a_stall_is_not_emulated_to_its_end(emulated):
    referee = Referee("double_dunk", Protocol(), max_frames=20_000)
    result = referee.play(constant_agent(0), 5)
    assert len(emulated) < 200
    assert result.stalled and result.steps == sum(result.action_counts) == 5000
    assert result == in_full(referee, constant_agent(0), 5)


@pytest.mark.parametrize("game", ["double_dunk", "breakout", "tennis", "montezuma_revenge", "pong"])
@pytest.mark.parametrize("protocol", [Protocol(), Protocol(frame_skip=1, sticky=0.95)])
def test_skipping_changes_no_result(game, protocol):
    referee = Referee(game, protocol, max_frames=1200 * protocol.frame_skip)
    for seed, agent in enumerate([constant_agent(0), wann(1).agent(), wann(2).agent()]):
        assert referee.play(agent, seed) == in_full(referee, agent, seed)


@pytest.mark.parametrize("game", ["double_dunk", "qbert"])
def test_a_held_button_ends_alike_on_the_console_whose_stalls_are_skipped_too(game, monkeypatch):
    steps, step = [], ConsoleEmulator.step
    monkeypatch.setattr(ConsoleEmulator, "step", lambda *call: steps.append(1) or step(*call))
    on_ram = ConsoleEmulator(open_console(game, Protocol()), audited=False)
    on_console, on_ale = Referee(game, Protocol(), on_ram=on_ram), Referee(game, Protocol())
    for action in range(4):
        steps.clear()
        agent = constant_agent(action)
        assert on_console.play(agent, action) == on_ale.play(agent, action)
        assert 0 < len(steps) < 2000


def test_an_agent_with_a_memory_may_end_its_wait():
    steps = iter(range(10**6))
    patient = Agent(lambda _, random: 0 if next(steps) < 400 else int(random.integers(18)))
    assert Referee("double_dunk", Protocol(), 2400).play(patient, 5).action_counts[0] < 450


@pytest.mark.parametrize("seed", range(3))
def test_weights_that_play_alike_share_a_game(seed, emulated):
    referee, player = Referee("phoenix", Protocol(), max_frames=1200), wann(seed, density=0.3)
    agents = {weight: player.agent(weight) for weight in SHARED_WEIGHTS}
    agents |= {"random": random_agent(18), "the same draws": random_agent(18)}
    shared = referee.play_each(agents, seed)
    assert len(emulated) == sum(shared[key].steps for key in (-1, 1, "random", "the same draws"))
    assert list(shared.items()) == [(k, in_full(referee, agents[k], seed)) for k in agents]
    assert shared[-1] != shared[1]


def test_a_blind_copy_presses_another_game_s_buttons_over_and_over():
    agent, short = wann(0, density=0.3).agent(), Referee("phoenix", Protocol(), max_frames=400)
    buttons = [action for _, action in short.steps(agent, 1)]
    referee = Referee("phoenix", Protocol(), max_frames=800)
    assert [action for _, action in referee.steps(blind_copy(short, agent, 1), 2)] == buttons * 2
    assert [action for _, action in referee.steps(agent, 2)] != buttons * 2
