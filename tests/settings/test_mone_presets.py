"""The presets that repeat Mone's study, and the settings that exist for them."""

import runpy
from collections import Counter

import numpy as np
import pandas as pd

import wann_atari
from wann_atari.atari.observers import Observer
from wann_atari.evaluation.referee import Referee
from wann_atari.observations.scaled import TruncatedRam
from wann_atari.settings.load import load_settings, preset_path
from wann_atari.settings.seeds import episode_seeds
from wann_atari.settings.stages import Search
from wann_atari.study.plan import Plan
from wann_atari.wann.genome import minimal_genome
from wann_atari.wann.search import rank


def jobs_of(preset):
    return Plan(load_settings(preset_path(preset))).jobs


def test_the_thesis_preset_is_five_evolutions_with_its_own_configurations():
    tasks = [job.task for job in jobs_of("mone-2023").values() if job.stage.name == "evolution"]
    assert [task.pinned["prob_initEnable"] for task in tasks] == [0.483, 0.474, 0.058, 0.037, 0.179]
    for task in tasks:
        assert (task.protocol.frame_skip, task.search.ram_inputs) == (16, "truncated")
        assert (task.search.steps, task.search.episode) == (10_000_000, "life")
        assert task.search.max_steps == 375


def test_the_workstation_preset_has_three_runs_of_a_wann_and_one_of_each_baseline():
    counts = Counter(job.stage.name for job in jobs_of("workstation").values())
    stages = ("vae", "trial", "evolution", "finetune", "baseline")
    assert [counts[stage] for stage in stages] == [0, 5 * 30, 5 * 3, 5 * 3, 5 * 3]


def test_the_strong_preset_gives_a_wann_and_the_linear_control_the_same_total():
    tasks = [job.task for job in jobs_of("strong").values() if job.stage.name == "finetune"]
    assert Counter((task.agent, task.total_steps) for task in tasks) == {
        ("wann_finetuned", 3_000_000): 5 * 3,
        ("linear_cma", 3_000_000): 5 * 3,
    }


def test_the_equal_budget_preset_gives_every_trained_run_the_same_total():
    plan = Plan(load_settings(preset_path("equal-budget")))
    trained = [run for game in plan.outline.games for run in game.runs if run.cost_records]
    for run in trained:
        task = plan.job(run.cost_records[-1].removesuffix(".record.json")).task
        if run.agent == "ppo":
            assert task.learner.steps + 20_000 == 10_000_000  # with the fitting of its coding
        else:
            assert (task.total_steps if run.kind == "finetuned" else task.steps) == 10_000_000
    runs = {"blind": 10, "wann_motif": 10, "wann_finetuned": 5, "linear_cma": 5, "ppo": 5}
    assert Counter(run.agent for run in trained) == {name: 5 * runs[name] for name in runs}


def test_the_equal_budget_preset_has_the_search_of_strong():
    ours, strong = (load_settings(preset_path(name)).study for name in ("equal-budget", "strong"))
    assert ours.evolution_of("wann") == strong.evolution_of("wann")
    assert ours.finetune_of("wann_finetuned") == strong.finetune_of("wann_finetuned")


def test_neats_rule_ranks_by_the_mean_alone():
    random = np.random.default_rng(0)
    steady, middling, lucky = population = tuple(minimal_genome(2, 2, 1, random) for _ in "abc")
    scores = np.array([[5.0, 5], [4, 4], [-9, 9]])
    ours = Search(rank_by_connections=0)
    assert rank(population, scores, ours, random) == [steady, lucky, middling]
    neats = Search(rank_by_connections=0, rank_otherwise="mean")
    assert rank(population, scores, neats, random) == [steady, middling, lucky]


def test_truncation_is_that_of_an_integer_buffer():
    every_byte = np.arange(256, dtype=np.uint8)
    seen = TruncatedRam().of(every_byte) / TruncatedRam.scale
    assert seen.tolist() == (every_byte / Observer.scale).astype(np.uint8).tolist()


def test_a_champion_of_truncated_ram_sees_it_so_wherever_it_plays(folder, call):
    small = {
        "games": "phoenix",
        "agents": "wann_finetuned",
        "evolution": {"steps": 1, "population": 4, "max_steps": 150, "confirmations": 2},
        "finetune": {"generations": 1, "population": 4, "episodes": 1, "validation_episodes": 2},
        "overrides": {"phoenix": {"evolution": {"prob_initEnable": 0.5}}},
    }
    plan = Plan(load_settings(preset_path("mone-2023"), small))
    jobs = [job for job in plan.jobs.values() if job.stage.name in ("evolution", "finetune")]
    for job, column in zip(jobs, ("peak_fit", "validation_fit"), strict=True):
        plan.run(job)
        run = plan.folder / job.folder
        agent = wann_atari.load_agent(run)
        referee = Referee("phoenix", job.task.protocol, 150 * 16)
        seeds = episode_seeds("validation", job.task.seed, 2)
        scores = [referee.play(agent.loaded.agent, seed).first_life_score for seed in seeds]
        assert np.mean(scores) == pd.read_csv(run / "history.csv")[column].max() > 0

    call("export", run, "policy.py")
    back = call("export", run, "tuned.out").splitlines()[-1].split()[1:]
    call(*back)
    ram_samples = np.random.default_rng(0).integers(240, 256, (50, 128), np.uint8)
    expected = [agent(np.where(ram == 255, ram, 0)) for ram in ram_samples]
    assert len(set(expected)) > 1
    for player in (agent, runpy.run_path("policy.py")["act"], wann_atari.load_agent("tuned.json")):
        assert list(map(player, ram_samples)) == expected
