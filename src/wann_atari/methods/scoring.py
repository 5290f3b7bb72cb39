"""The jobs that score a run, and that check whether it is really playing."""

import csv
import logging
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from wann_atari.atari.protocol import STANDARD_MAX_FRAMES
from wann_atari.console.game import Console, ConsoleEmulator
from wann_atari.console.training import on_the_console
from wann_atari.core.files import write_csv
from wann_atari.evaluation.agent import Agent
from wann_atari.evaluation.controls import blind_copy
from wann_atari.evaluation.progress import SavedProgress
from wann_atari.evaluation.recording import write_gif
from wann_atari.evaluation.referee import EpisodeResult, Referee
from wann_atari.jobs.record import read_record
from wann_atari.jobs.stages import Outcome, Workspace, record_name
from wann_atari.methods.latents import VAE_FILE
from wann_atari.methods.method import Player, StoredRun, Trait
from wann_atari.methods.registry import method_for
from wann_atari.methods.scoring_stages import SCORES
from wann_atari.methods.user_method import check_unedited
from wann_atari.settings.seeds import episode_seeds
from wann_atari.settings.tasks import BehaviourTask, ScoresTask
from wann_atari.wann.genome import SHARED_WEIGHTS

SCORE_COLUMNS = (
    *("game", "observation", "agent", "replicate", "weight", "is_best_weight", "episode", "seed"),
    *("score", "first_life_score", "steps", "truncated", "stalled", "wrapped"),
)
SWEPT_WEIGHTS = tuple(half / 2 for half in range(-5, 6))
log = logging.getLogger(__name__)


def load_player(
    task: ScoresTask,
    work: Workspace,
    action_names: tuple[str, ...],
    choices: Mapping[str, Any] | None = None,
    snapshot: Path | None = None,
) -> Player:
    """The run that a job with a `PlannedRun`'s needs follows. `choices` are `Method.choose`'s."""
    method = method_for(task.kind, task.agent)
    if task.module:
        check_unedited(task.module)
    run = StoredRun(
        snapshot or work.upstream.get("run", work.folder) / method.agent_file,
        task.game,
        task.observation,
        action_names,
        task.evaluation.deterministic,
        choices or {},
        vae=work.upstream["vae"] / VAE_FILE if "vae" in work.upstream else None,
        module=task.module.name if task.module else None,
    )
    return method.load(run)


def scored_agents(player: Player) -> dict[float | None, Agent]:
    """An agent for each shared weight, or the one agent under None."""
    if player.wann:
        return {weight: player.wann.agent(weight) for weight in SHARED_WEIGHTS}
    return {None: player.agent}


def score_agent(task: ScoresTask, work: Workspace) -> Outcome:
    if Trait.CHOSEN_ON_VALIDATION in method_for(task.kind, task.agent).traits:
        return on_the_console(_choose_and_score)(task, work)
    return _choose_and_score(task, work, None)


def _choose_and_score(task: ScoresTask, work: Workspace, console: Console | None) -> Outcome:
    """The console serves only the choice."""
    method = method_for(task.kind, task.agent)
    referee = Referee(task.game, task.protocol, task.evaluation.max_frames)
    progress = SavedProgress(work.tracker)
    if console:
        on_ram = ConsoleEmulator(console)
        on_console = Referee(task.game, task.protocol, task.evaluation.max_frames, on_ram)
        details = method.choose(task, on_console, progress)
        on_ram.offer_for_audit()
    else:
        details = method.choose(task, referee, progress)
    player = load_player(task, work, referee.action_names, details)
    agents = scored_agents(player)
    if Trait.TRAINED in method.traits:
        details["best_weight"] = player.weight

    seeds = episode_seeds("held_out", task.seed, task.evaluation.episodes)
    by_seed = progress.episodes("held-out games", referee, agents, seeds)
    by_weight = {weight: [results[weight] for results in by_seed] for weight in agents}
    if Trait.CHANCE_LEVEL in method.traits and task.evaluation.max_frames != STANDARD_MAX_FRAMES:
        # Baselines train under the standard cap, and their curves need a line to match.
        standard = Referee(task.game, task.protocol)
        whole = progress.episodes("games under the standard cap", standard, agents, seeds)
        details["standard_cap_score"] = float(np.mean([each[None].score for each in whole]))

    write_csv(work.folder / "scores.csv", SCORE_COLUMNS, _rows(task, by_weight, player.weight))
    # Pooled over its weights, a WANN that holds one button with each would seem to press several.
    _write_actions(work.folder / "actions.csv", referee.action_names, by_weight[player.weight])
    results = [result for weight in agents for result in by_weight[weight]]
    if glitched := sum(result.glitched for result in results):
        details["glitched_episodes"] = glitched
        log.warning("%d episodes scored by a known glitch of the game.", glitched)
    _log_summary(results, task.evaluation.max_frames)
    return Outcome({"scoring": sum(result.steps for result in results)}, details=details)


def _rows(
    task: ScoresTask, by_weight: Mapping[float | None, list[EpisodeResult]], best: float | None
) -> Iterator[dict[str, object]]:
    for weight, results in by_weight.items():
        is_best = weight is not None and weight == best
        for episode, result in enumerate(results):
            row = task.model_dump() | asdict(result)
            row |= {"weight": weight, "is_best_weight": is_best, "episode": episode}
            yield {column: row[column] for column in SCORE_COLUMNS}


def _write_actions(path: Path, names: Sequence[str], results: list[EpisodeResult]) -> None:
    counts = np.sum([result.action_counts for result in results], axis=0)
    rows = ({"action": i, "name": name, "count": counts[i]} for i, name in enumerate(names))
    write_csv(path, ("action", "name", "count"), rows)


def _log_summary(results: list[EpisodeResult], max_frames: int) -> None:
    log.info("Mean score %.1f over %d games.", np.mean([r.score for r in results]), len(results))
    if capped := sum(result.truncated for result in results):
        log.warning("%d games hit the cap of %d frames.", capped, max_frames)
    if wrapped := sum(result.wrapped for result in results):
        log.warning(
            "In %d games the score counter wrapped; they end with the score before.", wrapped
        )


def check_behaviour(task: BehaviourTask, work: Workspace) -> Outcome:
    referee = Referee(task.game, task.protocol, task.evaluation.max_frames)
    progress, scored = SavedProgress(work.tracker), work.upstream["scores"]
    with (scored / "scores.csv").open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file))
    held_out = [row for row in rows if not row["weight"] or row["is_best_weight"] == "True"]
    traits, choices = method_for(task.kind, task.agent).traits, {}
    if Trait.CHOSEN_ON_VALIDATION in traits:
        choices = read_record(scored / record_name(SCORES)).details
    player = load_player(task, work, referee.action_names, choices)

    replays, sweep = [], []
    if Trait.CONTROL not in traits:
        replayed = held_out[: task.behaviour.frozen_episodes]
        replays = _replay(task, referee, player.agent, replayed, progress)
    if player.wann:
        seeds = episode_seeds("validation", task.seed, task.behaviour.sweep_episodes)
        agents = {weight: player.wann.agent(weight) for weight in SWEPT_WEIGHTS}
        by_seed = progress.episodes("weight sweeps", referee, agents, seeds)
        sweep = [
            {"weight": weight, "seed": seed, "score": results[weight].score}
            for weight in agents
            for seed, results in zip(seeds, by_seed, strict=True)
        ]

    columns = ("weight", "episode", "seed", "score", "frozen_score", "blind_score")
    write_csv(work.folder / "frozen.csv", columns, replays)
    write_csv(work.folder / "weights.csv", ("weight", "seed", "score"), sweep)
    first_seed = int(held_out[0]["seed"])
    write_gif(work.folder / "play.gif", referee, player.agent, first_seed, task.behaviour.gif_steps)
    return Outcome()


def _replay(
    task: BehaviourTask,
    referee: Referee,
    agent: Agent,
    rows: list[dict[str, str]],
    progress: SavedProgress,
) -> list[dict[str, object]]:
    """Each row's episode with the input frozen, and with the buttons of another episode."""
    second_referee = Referee(task.game, task.protocol, task.evaluation.max_frames)
    episodes_differ = task.protocol.sticky > 0 or task.protocol.noop_max > 1

    def play_frozen(row: dict[str, str]) -> dict[str, object]:
        result = referee.play(agent, int(row["seed"]), frozen=True)
        kept = {key: row[key] for key in ("weight", "episode", "seed", "score")}
        return {**kept, "frozen_score": result.score}

    def play_blind(row: dict[str, str]) -> int | None:
        if row["stalled"] == "True" or not episodes_differ:  # either would say nothing
            return None
        [other] = episode_seeds("validation", task.seed, 1, int(row["episode"]))
        return referee.play(blind_copy(second_referee, agent, other), int(row["seed"])).score

    frozen = progress.each("frozen games", rows, play_frozen)
    blind = progress.each("blind games", rows, play_blind)
    return [row | {"blind_score": score} for row, score in zip(frozen, blind, strict=True)]
