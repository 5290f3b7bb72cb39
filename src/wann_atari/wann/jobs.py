"""The search and the finetuner as jobs on Atari."""

from dataclasses import replace
from pathlib import Path

from wann_atari.atari.observers import Observer, TruncatedRam
from wann_atari.rollout.arena import Arena
from wann_atari.rollout.engines import open_arena
from wann_atari.rollout.plain import Rules
from wann_atari.settings.stages import Mutation, RamInputs, Rollout, Search
from wann_atari.study.files import digest, read_json, write_csv
from wann_atari.study.stages import Facts, Workspace
from wann_atari.study.tasks import EvolutionTask, FinetuneTask, GameTask
from wann_atari.wann import finetune, search
from wann_atari.wann.files import Champion, Origin, load_champion, save_champion
from wann_atari.wann.genome import Genome

_SELECTED_FORMAT = 1


def observer_for(game: str, vae: Path | None, ram_inputs: RamInputs = "scaled") -> Observer:
    """RAM, or the latents of the VAE in that file."""
    if vae is None:
        return TruncatedRam() if ram_inputs == "truncated" else Observer()
    from wann_atari.vae.encoder import LatentObserver  # a job on RAM has no use for OpenCV

    return LatentObserver(vae, game)


def vae_of(work: Workspace) -> Path | None:
    return work.upstream["vae"] / "vae.safetensors" if "vae" in work.upstream else None


def search_game(
    task: GameTask,
    settings: Search,
    odds: Mutation,
    rollout: Rollout,
    observer: Observer,
    work: Workspace,
) -> tuple[search.SearchResult, Facts]:
    """Run a search on a game and write its history."""
    rules = Rules(task.game, task.protocol, observer, settings.episode, settings.max_steps)
    with open_arena(rollout.engine, rules, work.threads) as arena:
        result = search.search(arena, settings, odds, task.seed, work.tracker)
    write_csv(work.folder / "history.csv", search.HISTORY_COLUMNS, result.history)
    steps = {"evolution": result.steps, "confirmation": result.confirmation_steps}
    facts = _facts(steps, result.champion, result.generations, arena, observer)
    return result, replace(facts, details={**facts.details, "mutation": odds.model_dump()})


def evolve_wann(task: EvolutionTask, work: Workspace) -> Facts:
    selected = {}
    if "importance" in work.upstream:
        path = work.upstream["importance"] / "selected.json"
        selected = read_json(path, _SELECTED_FORMAT)["mutation"]
    odds = Mutation(**{**selected, **task.pinned})
    vae = vae_of(work)
    observer = observer_for(task.game, vae, task.search.ram_inputs)
    result, facts = search_game(task, task.search, odds, task.rollout, observer, work)
    origin = Origin(
        game=task.game,
        observation=task.observation,
        protocol=task.protocol,
        vae_sha256=digest(vae) if vae else None,
        ram_inputs="scaled" if vae else task.search.ram_inputs,
    )
    champion = Champion(result.champion, result.best_weight, origin=origin)
    save_champion(work.folder / "champion.json", champion)
    return facts


def finetune_wann(task: FinetuneTask, work: Workspace) -> Facts:
    start = load_champion(work.upstream["wann"] / "champion.json")
    observer = observer_for(task.game, vae_of(work), start.origin.ram_inputs)
    rules = Rules(task.game, task.protocol, observer, task.episode, task.max_steps)
    with open_arena(task.rollout.engine, rules, work.threads) as arena:
        result = finetune.finetune(
            arena,
            start.genome,
            start.shared_weight,
            task.tuning,
            task.generations,
            task.seed,
            work.tracker,
        )
    write_csv(work.folder / "history.csv", finetune.HISTORY_COLUMNS, result.history)
    save_champion(work.folder / "champion.json", replace(start, weights=result.weights))
    steps = {"finetuning": result.steps, "validation": result.validation_steps}
    return _facts(steps, start.genome, result.generations, arena, observer)


def _facts(
    steps: dict[str, int], genome: Genome, generations: int, arena: Arena, observer: Observer
) -> Facts:
    return Facts(
        steps,
        str(observer.device),
        {
            "generations": generations,
            "emulated_steps": arena.emulated_steps,
            "hidden_nodes": genome.hidden_count,
            "parameters": genome.connection_count,
        },
    )
