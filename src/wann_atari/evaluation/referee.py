"""The one evaluator: whole episodes, raw score, given seeds."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from wann_atari.atari.emulator import UNRESTORABLE_GAMES, Emulator, Playable
from wann_atari.atari.glitches import shows_glitch
from wann_atari.atari.protocol import STANDARD_MAX_FRAMES, Episode, steps_within
from wann_atari.core.errors import UserError
from wann_atari.evaluation.agent import Agent
from wann_atari.evaluation.alike import Key, play_alike_once
from wann_atari.evaluation.idling import IdleWatch
from wann_atari.settings.seeds import derive_seed
from wann_atari.settings.stages import Protocol


@dataclass(frozen=True)
class EpisodeResult:
    seed: int
    score: int
    first_life_score: int
    steps: int
    truncated: bool
    stalled: bool
    wrapped: bool
    action_counts: tuple[int, ...]
    glitched: bool = False


class Referee:
    """Plays agents through one game under one protocol: on ALE, unless it is given `on_ram`."""

    def __init__(
        self,
        game: str,
        protocol: Protocol,
        max_frames: int = STANDARD_MAX_FRAMES,
        on_ram: Playable | None = None,
    ) -> None:
        self.game = game
        self.protocol = protocol
        self._max_steps = steps_within(max_frames, protocol)
        self._emulators: dict[str | None, Playable] = {None: on_ram or Emulator(game, protocol)}
        self.action_names = self._emulators[None].action_names

    def steps(self, agent: Agent, seed: int, frozen: bool = False) -> Iterator[tuple[Episode, int]]:
        """Play one episode, yielding it and the action after every step.

        With `frozen`, the agent sees its first observation throughout.
        """
        observer, n_actions = agent.observer, len(self.action_names)
        if observer.screen not in self._emulators:
            self._emulators[observer.screen] = Emulator(self.game, self.protocol, observer.screen)
        emulator = self._emulators[observer.screen]
        episode = Episode(emulator, seed, self._max_steps)
        random = np.random.default_rng(derive_seed(seed, "agent"))
        observer.reset()
        observation = observer(emulator)
        while True:
            action = agent.choose(observation, random)
            if not 0 <= action < n_actions:
                raise UserError(
                    f"The agent chose action {action}, but {self.game} has 0 to {n_actions - 1}."
                )
            episode.step(action)
            yield episode, action
            if episode.done:
                return
            if not frozen:
                observation = observer(emulator)

    def play(self, agent: Agent, seed: int, frozen: bool = False) -> EpisodeResult:
        counts, scores = [0] * len(self.action_names), []
        # A saved state lacks the picture, and in some games more than that.
        state_decides = agent.memoryless and (frozen or agent.observer.screen is None)
        watch = IdleWatch() if state_decides and self.game not in UNRESTORABLE_GAMES else None
        for episode, action in self.steps(agent, seed, frozen):
            counts[action] += 1
            scores.append(episode.score)
            if watch and watch.is_looping(episode, action):
                counts[action] += episode.skip_to_cap()
        return EpisodeResult(
            seed=seed,
            score=episode.score,
            first_life_score=episode.first_life_score,
            steps=episode.steps,
            truncated=episode.truncated,
            stalled=episode.stalled,
            wrapped=episode.wrapped,
            action_counts=tuple(counts),
            glitched=shows_glitch(self.game, np.diff(scores).tolist()),
        )

    def play_each(self, agents: Mapping[Key, Agent], seed: int) -> dict[Key, EpisodeResult]:
        """One episode for each agent. Those that would play it move for move alike share one."""
        return play_alike_once(agents, lambda agent: self.play(agent, seed))

    def score(self, agent: Agent, seeds: Iterable[int]) -> list[EpisodeResult]:
        return [self.play(agent, seed) for seed in seeds]
