"""The one evaluator: whole games, raw score, given seeds."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from wann_atari.atari.emulator import Emulator
from wann_atari.atari.protocol import STANDARD_MAX_FRAMES, Play, steps_within
from wann_atari.errors import UserError
from wann_atari.evaluation.agent import Agent
from wann_atari.settings.seeds import derive_seed
from wann_atari.settings.stages import Protocol


@dataclass(frozen=True)
class GameResult:
    seed: int
    score: int
    first_life_score: int
    steps: int
    truncated: bool
    stalled: bool
    wrapped: bool
    action_counts: tuple[int, ...]


class Referee:
    """Plays agents through one game under one protocol."""

    def __init__(
        self, game: str, protocol: Protocol, max_frames: int = STANDARD_MAX_FRAMES
    ) -> None:
        self.game = game
        self.protocol = protocol
        self._max_steps = steps_within(max_frames, protocol)
        self._emulators: dict[str | None, Emulator] = {None: Emulator(game, protocol)}
        self.action_names = self._emulators[None].action_names

    def steps(self, agent: Agent, seed: int, frozen: bool = False) -> Iterator[tuple[Play, int]]:
        """Play one game, yielding it and the action after every step.

        With `frozen`, the agent sees its first observation throughout.
        """
        observer, n_actions = agent.observer, len(self.action_names)
        if observer.screen not in self._emulators:
            self._emulators[observer.screen] = Emulator(self.game, self.protocol, observer.screen)
        emulator = self._emulators[observer.screen]
        play = Play(emulator, seed, self._max_steps)
        random = np.random.default_rng(derive_seed(seed, "agent"))
        observer.reset()
        observation = observer(emulator)
        while True:
            action = agent.choose(observation, random)
            if not 0 <= action < n_actions:
                raise UserError(
                    f"The agent chose action {action}, but {self.game} has 0 to {n_actions - 1}."
                )
            play.step(action)
            yield play, action
            if play.done:
                return
            if not frozen:
                observation = observer(emulator)

    def play(self, agent: Agent, seed: int, frozen: bool = False) -> GameResult:
        counts = [0] * len(self.action_names)
        for play, action in self.steps(agent, seed, frozen):  # noqa: B007
            counts[action] += 1
        return GameResult(
            seed=seed,
            score=play.score,
            first_life_score=play.first_life_score,
            steps=play.steps,
            truncated=play.truncated,
            stalled=play.stalled,
            wrapped=play.wrapped,
            action_counts=tuple(counts),
        )

    def score(self, agent: Agent, seeds: Iterable[int]) -> list[GameResult]:
        return [self.play(agent, seed) for seed in seeds]
