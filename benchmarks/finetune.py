"""Finetuning on RAM: the shared engine against the plain one."""

from functools import partial

from benchmarks.games import THESIS_ODDS, standard_rules
from benchmarks.rows import Row, cpu_seconds
from wann_atari.rollout.engines import open_arena
from wann_atari.settings.stages import Search, Tuning
from wann_atari.wann.finetune import finetune
from wann_atari.wann.search import search

GAMES = ("qbert", "phoenix")
SEARCH_STEPS = 100_000
GENERATIONS = 4


def measure() -> list[Row]:
    import cma  # noqa: F401  (so that neither engine pays for loading it)

    rows = []
    for game in GAMES:
        with open_arena("shared", standard_rules(game)) as arena:
            evolved = search(arena, Search(steps=SEARCH_STEPS), THESIS_ODDS[game], seed=0)
        seconds, emulated = {}, {}
        for engine in ("plain", "shared"):
            with open_arena(engine, standard_rules(game)) as arena:
                start = (evolved.champion, evolved.best_weight)
                seconds[engine] = cpu_seconds(
                    partial(finetune, arena, *start, Tuning(), GENERATIONS, seed=0)
                )
            emulated[engine] = arena.emulated_steps
        detail = f"{emulated['plain'] / emulated['shared']:.1f} taken per step emulated"
        ratio = seconds["plain"] / seconds["shared"]
        rows.append(Row(f"Finetuning, {game}", "the plain engine", ratio, "1x, aim 2x", detail))
    return rows
