"""ALE stays the judge: a sample of the console's episodes is played again on both, side by side."""

import logging
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from wann_atari.atari.emulator import Emulator, Playable
from wann_atari.atari.protocol import Episode

# One step on ALE for this many on the console: about a twentieth of a search's time.
STEPS_PER_AUDITED_STEP = 400
_RANDOM_STEPS = 200
log = logging.getLogger(__name__)


class ConsoleError(Exception):
    """The console's play cannot be trusted, so the work must be done again on ALE."""


class Sample(NamedTuple):
    """What training got from an episode, and how to play it again for the same two numbers."""

    score: int
    steps: int
    replay: Callable[[Playable], Iterator[int]]  # the score at the start, and after each step


def replay_actions(emulator: Playable, seed: int, actions: Sequence[int]) -> Iterator[int]:
    """A sample's `replay`, for an episode whose actions were kept."""
    episode = Episode(emulator, seed, len(actions))
    yield episode.score
    for action in actions:
        episode.step(action)
        yield episode.score
        if episode.done:
            return


class SideBySide:
    """Plays on two emulators, reads from ALE, and raises at the first difference."""

    def __init__(self, ale: Emulator, console: Playable) -> None:
        self._ale, self._console = ale, console
        self.protocol, self.action_names = ale.protocol, ale.action_names

    def begin(self, noops: int) -> int:
        self._steps = 0
        return self._compared(self._ale.begin(noops), self._console.begin(noops))

    def step(self, previous: int, delay: int, action: int) -> int:
        self._steps += 1
        move = previous, delay, action
        return self._compared(self._ale.step(*move), self._console.step(*move))

    def state_identity(self) -> bytes | None:
        return self._ale.state_identity()

    def _compared(self, reward: int, console_reward: int) -> int:
        ale, console = self._ale, self._console
        self.ram, self.lives, self.over = ale.ram, ale.lives, ale.over
        agreement = {
            "RAM": np.array_equal(ale.ram, console.ram),
            "reward": reward == console_reward,
            "lives": ale.lives == console.lives,
            "game over": ale.over == console.over,
        }
        if differing := [name for name, agrees in agreement.items() if not agrees]:
            raise ConsoleError(
                f"it differs from ALE in {' and '.join(differing)} at step {self._steps:,} of an"
                " episode"
            )
        return reward


class Audit:
    """Checks by turns the latest episode and the best one, which reaches the latest levels."""

    def __init__(self, both: SideBySide) -> None:
        self.episodes = self.steps = 0
        self._both = both
        self._console_steps = 0
        self._best_unchecked: Sample | None = None
        self._best_checked: Sample | None = None
        self._under_way: Iterator[None] = iter(())

    def offer(
        self, console_steps: int, latest: Sample, best: Sample | None = None, later: bool = False
    ) -> None:
        """Tell of more play on the console. The first episode is always checked.

        With `later`, a check is left to `carry_on`, at most until the next one is due.
        """
        if not self._console_steps:
            self._play_at_random()
        self._console_steps += max(console_steps, 1)
        self._best_unchecked = _best(self._best_unchecked, best or latest)
        if self._console_steps >= self.steps * STEPS_PER_AUDITED_STEP:
            self._begin_check(self._best_unchecked if self.episodes % 2 else latest)
        if not later:
            self.carry_on()

    def carry_on(self, until: Callable[[], bool] = lambda: False) -> None:
        """Replay the episode that is being checked, to its end or `until` there is other work."""
        for _ in self._under_way:
            if until():
                return

    def finish(self) -> None:
        """The best episode of all is always checked before a result is written."""
        if (best := self._best_unchecked) and _best(self._best_checked, best) is best:
            self._begin_check(best)
        self.carry_on()
        log.info(
            "ALE replayed %d episodes, %d steps in all, and agreed.", self.episodes, self.steps
        )

    def _play_at_random(self) -> None:
        """A job's first episodes may press few of the buttons."""
        both = self._both
        both.begin(0)
        for action in np.random.default_rng(0).integers(len(both.action_names), size=_RANDOM_STEPS):
            both.step(action, 0, action)

    def _begin_check(self, sample: Sample) -> None:
        self.carry_on()
        self._under_way = self._check(sample)
        self.episodes, self.steps = self.episodes + 1, self.steps + sample.steps
        self._best_checked = _best(self._best_checked, sample)
        if sample is self._best_unchecked:
            self._best_unchecked = None

    def _check(self, sample: Sample) -> Iterator[None]:
        for steps, score in enumerate(sample.replay(self._both)):
            replayed = score, steps
            yield
        if replayed != sample[:2]:
            raise ConsoleError(
                f"an episode gave the score and steps {sample[:2]}, but {replayed} on ALE"
            )


def _best(holder: Sample | None, challenger: Sample) -> Sample:
    return holder if holder and holder[:2] >= challenger[:2] else challenger
