"""One game on the console, as training uses it: its start, its machine and its audit."""

import logging
import platform
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import accumulate, starmap

import numpy as np

from wann_atari.atari.emulator import NOOP, Emulator, Playable
from wann_atari.console.audit import Audit, ConsoleError, Sample, SideBySide
from wann_atari.console.cartridge import HOTSPOTS
from wann_atari.console.collisions import ALL_LATCHES
from wann_atari.console.machine import Machine, Source, State
from wann_atari.console.rules import known_games
from wann_atari.console.snapshot import is_ntsc
from wann_atari.console.translation import translated
from wann_atari.settings.stages import Protocol
from wann_atari.settings.variants import protocol_for

log = logging.getLogger(__name__)
Move = tuple[int, int, int]  # the arguments of `step`


def source_of(ale: Emulator) -> Source:
    return Source(ale.game, ale.rom_path.read_bytes(), ale.reset_state, known_games()[ale.game])


def open_console(game: str, protocol: Protocol) -> "Console | None":
    """None, with a line in the log, for a game or a machine that the console cannot serve."""
    obstacle = None
    if (system := f"{platform.system()} on {platform.machine()}") != "Linux on x86_64":
        obstacle = f"is not tested under {system}"
    elif game not in known_games():
        obstacle = f"does not know the rules of {game}"
    elif protocol_for(game, protocol).mode is not None:
        obstacle = f"knows the rules of {game} in its default mode only"
    elif (kind := source_of(ale := Emulator(game, protocol)).cartridge.kind) not in HOTSPOTS:
        obstacle = f"has no cartridge of the kind {kind}"
    elif not is_ntsc(ale.reset_state):
        obstacle = "has no PAL picture"
    if obstacle:
        log.info("Training on ALE, as the console %s.", obstacle)
        return None
    return Console(ale)


class Console:
    def __init__(self, ale: Emulator) -> None:
        self.protocol, self.action_names = ale.protocol, ale.action_names
        self.action_codes = np.array(ale.action_codes)
        self._settling_frames = ale.settling_frames
        self._use(translated(source_of(ale)))
        self.audit = Audit(SideBySide(ale, ConsoleEmulator(self, audited=False)))

    def _use(self, machine: Machine) -> None:
        self.machine = machine
        self._start = machine.state_after_reset()
        machine.step(self._start, NOOP, 0, NOOP, self._settling_frames)
        self._openings: dict[int, tuple[State, int]] = {}

    def opening(self, noops: int) -> tuple[State, int]:
        """A new game after `noops` idle frames, and what those scored."""
        if noops not in self._openings:
            state = self._start.copy()
            self._openings[noops] = state, self.machine.step(state, NOOP, 0, NOOP, noops)
        state, score = self._openings[noops]
        return state.copy(), score

    @property
    def tracks_all_collisions(self) -> bool:
        return self.machine.latches == ALL_LATCHES

    def track_all_collisions(self) -> None:
        """States from before are of no use to the new machine."""
        if not self.tracks_all_collisions:
            self._use(translated(self.machine.source, all_latches=True))

    def vouches_for(self, states: State) -> bool:
        """If it does not, it has changed to a machine that will, and the caller must replay."""
        if states["illegal_instruction"].any():
            raise ConsoleError("the game ran an instruction that the console does not have")
        if not states["untracked_reads"].any():
            return True
        log.info("The game read a collision that was left out. Replaying, with all computed.")
        self.track_all_collisions()
        return False


class ConsoleEmulator:
    """The console step by step, in the place of an `Emulator`. It has no screen."""

    def __init__(self, console: Console, audited: bool = True) -> None:
        self.protocol, self.action_names = console.protocol, console.action_names
        self._console, self._audited = console, audited
        self._codes = console.action_codes.tolist()
        self._moves: list[Move] = []
        self._noops = self._score = 0

    def offer_for_audit(self) -> None:
        """The episode is over, or given up. The next call must be to `begin`."""
        moves, self._moves = self._moves, []
        if self._audited and moves:
            replay = partial(_replay, noops=self._noops, moves=moves)
            self._console.audit.offer(len(moves), Sample(self._score, len(moves), replay))

    def begin(self, noops: int) -> int:
        self.offer_for_audit()
        self._noops = noops
        self._restart()
        self._read()
        return self._score

    def step(self, previous: int, delay: int, action: int) -> int:
        before = self._score
        self._moves.append((previous, delay, action))
        self._play(previous, delay, action)
        self._read()
        return self._score - before

    def state_identity(self) -> bytes:
        return self._state.tobytes()

    def _restart(self) -> None:
        self._machine = self._console.machine
        self._state, self._score = self._console.opening(self._noops)
        for move in self._moves:
            self._play(*move)

    def _play(self, previous: int, delay: int, action: int) -> None:
        held, pressed, frames = self._codes[previous], self._codes[action], self.protocol.frame_skip
        self._score += self._machine.step(self._state, held, delay, pressed, frames)

    def _read(self) -> None:
        if not self._console.vouches_for(self._state):
            self._restart()
        state = self._state
        self.ram, self.lives, self.over = (
            state["ram"].copy(),
            int(state["lives"]),
            bool(state["over"]),
        )


def _replay(emulator: Playable, noops: int, moves: Sequence[Move]) -> Iterator[int]:
    return accumulate(starmap(emulator.step, moves), initial=emulator.begin(noops))
