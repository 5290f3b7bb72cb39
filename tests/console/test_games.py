"""Real games on the console and on ALE, compared at every frame."""

import os
from functools import partial

import numpy as np
import pytest
from ale_py import ALEInterface, roms

from support.kept import archived_champions, unpack
from wann_atari.atari.emulator import Emulator
from wann_atari.atari.protocol import STANDARD_MAX_FRAMES, Episode
from wann_atari.console.audit import SideBySide
from wann_atari.console.game import ConsoleEmulator, open_console
from wann_atari.console.machine import Source, interpreted
from wann_atari.console.rules import known_games
from wann_atari.console.translation import translated
from wann_atari.wann.files import load_champion
from wann_atari.wann.inputs import observer_for
from wann_atari.wann.network import Wiring

OUR_GAMES = ("battle_zone", "double_dunk", "name_this_game", "phoenix", "qbert")
# LONG_PLAY=1 translates every game, and plays it and every kept champion for far longer.
LONG_PLAY = bool(os.environ.get("LONG_PLAY"))
FRAMES_BETWEEN_POKES = 100


class Both:
    """An ALE that is never restored, and the console."""

    def __init__(self, game, make_machine):
        self.ale, self.rules, path = ALEInterface(), known_games()[game], roms.get_rom_path(game)
        self.ale.setFloat("repeat_action_probability", 0.0)
        self.ale.setInt("random_seed", 0)
        self.ale.loadROM(str(path))
        self.ale.reset_game()
        source = Source(game, path.read_bytes(), self.ale.cloneState().serialize(), self.rules)
        self.machine = make_machine(source)
        self.state, self.history = self.machine.state_after_reset(), []
        self.start = self.state.copy()

    def reset(self):
        self.ale.reset_game()
        self.start = self.machine.state_from(self.ale.cloneState().serialize())
        self.state, self.history = self.start.copy(), []

    def poke(self, address, byte):
        self.ale.setRAM(address % 128, byte)
        self._do(partial(_poke, address=address, byte=byte))

    def frame(self, action):
        reward = self._do(partial(_frame, action=action))
        state, ale = self.state, self.ale
        expected = ale.act(action), ale.getRAM().tobytes(), ale.lives(), ale.game_over()
        assert (reward, state["ram"].tobytes(), state["lives"], state["over"]) == expected
        assert not state["illegal_instruction"]

    def _do(self, event):
        self.history.append(event)
        result = event(self.machine, self.state)
        if self.state["untracked_reads"]:
            self.machine = translated(self.machine.source, all_latches=True)
            self.state = self.start.copy()
            self.state["tracked_latches"] = self.machine.latches
            *_, result = (each(self.machine, self.state) for each in self.history)
        return result


def _poke(_, state, address, byte):
    state["ram"][address % 128] = byte


def _frame(machine, state, action):
    return machine.step(state, action, 0, action, 1)


def random_actions(frames):
    """Some are held long, so that the player gets about."""
    random = np.random.default_rng(1)
    held_for = random.choice([1, 4, 4, 8, 30], frames)
    return random.integers(18, size=frames).repeat(held_for)[:frames].tolist()


def test_the_console_knows_the_57_standard_games():
    assert len(known_games()) == 57 and set(OUR_GAMES) <= set(known_games())


@pytest.mark.parametrize("game", known_games())
def test_every_frame_equals_ales(game):
    both = Both(game, translated if LONG_PLAY or game in OUR_GAMES else interpreted)
    lives = both.rules.lives
    addresses = [term[0] for term in lives.terms] + [*filter(None, [lives.counts_falls_of])]
    full = {}
    for frame, action in enumerate(random_actions(200_000 if LONG_PLAY else 3000)):
        if both.ale.game_over():
            both.reset()
        both.frame(action)
        if LONG_PLAY and frame % FRAMES_BETWEEN_POKES == FRAMES_BETWEEN_POKES - 1:
            full = full or {each: int(both.ale.getRAM()[each % 128]) for each in addresses}
            for address, byte in full.items():
                both.poke(address, byte)
    if LONG_PLAY:
        print(f"{game}: score {both.state['score']}, latches {both.machine.latches:04x}")


# Between them, these use every optional key of the rules.
@pytest.mark.parametrize(
    "game",
    [
        *("asteroids", "atlantis", "beam_rider", "centipede", "demon_attack", "freeway"),
        *("gravitar", "qbert", "riverraid", "star_gunner", "tennis", "wizard_of_wor"),
    ],
)
def test_the_rules_hold_for_scores_and_lives_that_random_play_does_not_reach(game):
    both, random = Both(game, interpreted), np.random.default_rng(0)
    rules = both.rules
    sums = filter(None, (rules.score, rules.lives, rules.reward.otherwise))
    lives = rules.lives
    conditions = rules.over, rules.score.zero_when, lives.start_when, lives.change_needs
    tests = [
        test for each in (*conditions, lives.one_fewer_needs) for tests in each for test in tests
    ]
    pokes = [(address, number % 256) for address, _, _, number in tests if address != "score"]
    for address in {term[0] for each in sums for term in each.terms}:
        pokes += [(address, byte) for byte in (0, 1, 2, 5, 0x10, 0x48, 0x59, 0x99)]
    for frame in range(600):
        if both.ale.game_over():
            both.reset()
        if frame % 2:
            both.poke(*pokes[random.integers(len(pokes))])
        both.frame(0)


@pytest.mark.parametrize(
    "run",
    archived_champions("*/*/ram/*/*" if LONG_PLAY else "equal-budget/*/ram/wann_finetuned/0"),
)
def test_a_kept_champions_whole_game_equals_ales_at_every_frame(run, tmp_path):
    champion = load_champion(unpack(run, tmp_path) / "champion.json")
    game, protocol = champion.origin.game, champion.origin.protocol
    weights = champion.shared_weight if champion.weights is None else champion.weights
    policy, observer = Wiring(champion.genome).policy(weights), observer_for(champion.origin, None)
    by_frame = protocol.model_copy(update={"frame_skip": 1})
    both = SideBySide(
        Emulator(game, by_frame), ConsoleEmulator(open_console(game, by_frame), False)
    )
    episode = Episode(both, 1, STANDARD_MAX_FRAMES)
    # A champion that stalls is followed until it has gone a while without scoring.
    while not episode.done and episode.steps - episode.last_reward_step < 4000:
        if episode.steps % protocol.frame_skip == 0:
            action = policy.action(observer(both), observer.scale)
        episode.step(action)
    assert episode.steps > 500
