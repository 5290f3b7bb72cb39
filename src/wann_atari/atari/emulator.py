"""ALE, made to save and restore exactly."""

import typing
from pathlib import Path

import numpy as np
from ale_py import ALEInterface, ALEState, LoggerMode, roms
from numpy.typing import NDArray

from wann_atari.atari.observers import RAM_BYTES as RAM_BYTES
from wann_atari.atari.observers import ScreenKind
from wann_atari.atari.states import identity, is_between_frames
from wann_atari.settings.stages import Protocol
from wann_atari.settings.variants import protocol_for

NOOP = 0  # ALE's code, which is not action 0 in every minimal set
NO_ACTION_YET = -1
# Any restore can change a later score in these.
UNRESTORABLE_GAMES = frozenset({"miniature_golf"})
# A saved state has no picture in it, and some games take this long to redraw theirs.
FRAMES_TO_REDRAW = 12
_OPENING_FRAMES_TO_REDRAW = 3

ALEInterface.setLoggerMode(LoggerMode.Error)


class Playable(typing.Protocol):
    """What playing on RAM needs of an `Emulator`. The fast console has it too."""

    protocol: Protocol
    action_names: tuple[str, ...]
    ram: NDArray[np.uint8]
    lives: int
    over: bool

    def begin(self, noops: int) -> int: ...

    def step(self, previous: int, delay: int, action: int) -> int: ...

    def state_identity(self) -> bytes | None:
        """Equal for states with the same future. None if it cannot tell just now."""


class Emulator:
    """ALE with one game in it.

    `ram`, `lives`, `over` and, if asked for, `screen` describe it after `begin` or `step`.
    With `never_restore`, each game loads the ROM anew: slow, but the reference for exactness.
    """

    ram: NDArray[np.uint8]
    screen: NDArray[np.uint8]
    lives: int
    over: bool

    def __init__(
        self,
        game: str,
        protocol: Protocol,
        screen: ScreenKind | None = None,
        never_restore: bool = False,
    ) -> None:
        self.game = game
        self.protocol = protocol_for(game, protocol)
        self._screen_kind = screen
        self._never_restore = never_restore or game in UNRESTORABLE_GAMES
        self.rom_path = Path(str(roms.get_rom_path(game)))
        self._load()
        self._start = self._ale.cloneState()
        self._start_reading = (self.ram, self.lives, self.over)
        full = protocol.actions == "full"
        actions = self._ale.getLegalActionSet() if full else self._ale.getMinimalActionSet()
        self.action_names = tuple(action.name for action in actions)
        self._actions = [*actions, type(actions[0])(NOOP)]  # NO_ACTION_YET finds the last
        self.action_codes = tuple(action.value for action in self._actions)

    def _load(self) -> None:
        self._ale = ale = ALEInterface()
        # A saved state lacks the previous action, so sticky actions are ours to draw.
        ale.setFloat("repeat_action_probability", 0.0)
        ale.setInt("random_seed", 0)
        ale.loadROM(str(self.rom_path))
        if self.protocol.mode is not None:
            ale.setMode(self.protocol.mode)
        if self.protocol.difficulty:
            ale.setDifficulty(self.protocol.difficulty)
        ale.reset_game()
        self.reset_state = ale.cloneState().serialize()
        self.settling_frames = 0
        while self.save() is None:
            ale.act(NOOP)
            self.settling_frames += 1
        self._untouched = True
        self._read()

    def _read(self) -> None:
        ale = self._ale
        self.ram, self.lives, self.over = ale.getRAM(), ale.lives(), ale.game_over()

    def _picture(self) -> NDArray[np.uint8]:
        gray = self._screen_kind == "gray"
        return self._ale.getScreenGrayscale() if gray else self._ale.getScreenRGB()

    def begin(self, noops: int) -> int:
        """Start a game, idle for `noops` frames, and return what that scored."""
        if not self._untouched:
            if self._never_restore or (self._screen_kind and noops < _OPENING_FRAMES_TO_REDRAW):
                self._load()
            else:
                self._restore(self._start)
        self._untouched = False
        reward = sum(self._ale.act(NOOP) for _ in range(noops))
        if noops:
            self._read()
        else:  # ALE's readings are stale until it has run a frame
            self.ram, self.lives, self.over = self._start_reading
        if self._screen_kind:
            self.screen = self._picture()
        return reward

    def step(self, previous: int, delay: int, action: int) -> int:
        """Play one step: `previous` for `delay` frames, then `action`. Returns the reward.

        The screen is the brighter of the last two frames, since many games flicker.
        """
        act, frames = self._ale.act, self.protocol.frame_skip
        held, pressed = self._actions[previous], self._actions[action]
        reward = 0
        for frame in range(frames - 1):
            reward += act(held if frame < delay else pressed)
        before_last = self._picture() if self._screen_kind and frames > 1 else None
        reward += act(held if delay == frames else pressed)
        self._read()
        if self._screen_kind:
            self.screen = self._picture()
            if before_last is not None:
                np.maximum(self.screen, before_last, out=self.screen)
        return reward

    def save(self) -> bytes | None:
        """The console's state; None in the middle of a frame, which ALE cannot restore."""
        state = self._ale.cloneState().serialize()
        return state if is_between_frames(state) else None

    def state_identity(self) -> bytes | None:
        return identity(state) if (state := self.save()) else None

    def restore(self, state: bytes) -> None:
        """Go back to a saved state. Readings are stale until the next `step`."""
        self._untouched = False
        self._restore(ALEState(state))

    def _restore(self, state: ALEState) -> None:
        # A half-drawn frame would carry over into the restored state, so finish one first.
        while self.save() is None:
            self._ale.restoreState(self._start)
            self._ale.act(NOOP)
        self._ale.restoreState(state)
