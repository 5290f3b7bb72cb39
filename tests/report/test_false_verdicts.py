"""Studies of the default shape in which all agents are equal, judged by the report's own code.

`STUDIES=1000 pytest -s tests/report/test_false_verdicts.py` prints the rates in the docs.
"""

import os
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from support.kept import REFERENCE
from wann_atari.methods.method import Trait
from wann_atari.methods.registry import method_for
from wann_atari.report.results import Entry, Game, Run, Study
from wann_atari.report.verdicts import Verdicts
from wann_atari.settings.load import load_settings
from wann_atari.study.plan import Plan

STUDIES = int(os.environ.get("STUDIES", "100"))
EPISODES = 30


def normal(random, runs):
    return random.normal(size=(runs, 1)) + 2 * random.normal(size=(runs, EPISODES))


def little_noise_in_episodes(random, runs):
    return random.normal(size=(runs, 1)) + 0.1 * random.normal(size=(runs, EPISODES))


def skewed(random, runs):
    return random.lognormal(0, 0.75, (runs, 1)) * random.lognormal(0, 0.5, (runs, EPISODES))


def unequal_spreads(random, runs):
    return random.choice([1, 3]) * normal(random, runs)


def shared_luck(random, runs):
    """An agent's runs learn much the same policy, so the same episodes are lucky for them all."""
    return random.lognormal(0, 0.5, EPISODES) + 0.1 * normal(random, runs)


def one_of_two_buttons(random, runs):
    return np.repeat(random.choice([0.0, 150.0], (runs, 1)), EPISODES, axis=1)


@cache
def phoenix_runs():
    plays = pd.read_csv(REFERENCE / "equal-budget/scores.csv")
    plays = plays.query("game == 'phoenix' and agent == 'wann_motif'")
    return plays.pivot_table("score", "replicate", "episode").to_numpy()


def real_runs(random, runs):
    return random.choice(phoenix_runs(), runs, replace=False)


def stuck_or_not(random, runs):
    luck = random.lognormal(0, 0.15, (runs, 1)) * random.lognormal(0, 0.5, (runs, EPISODES))
    return random.choice([1, 4], (runs, 1)) * luck


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    """The default study's games, agents and runs, without scores."""
    outline = Plan(load_settings(), tmp_path_factory.mktemp("none")).outline
    games = []
    for game in outline.games:
        entries = {}
        for run in game.runs:
            key, method = (run.observation, run.agent), method_for(run.kind, run.agent)
            names = run.agent, method.starts_from(run.agent), run.agent
            runs = (*getattr(entries.get(key), "runs", ()), Run(0, Path(), None, None, ()))
            entries[key] = Entry(game.game, *key, method, len(runs), runs, *names)
        games.append(Game(game, Path(), tuple(entries.values())))
    return Study("equal", tuple(games), outline.report)


def play(study, draw, random, lead=lambda entry: 0):
    """Give every run new scores. All agents meet the same episodes, some of which are easier."""
    for game in study.games:
        ease, controls = 100 + random.normal(size=EPISODES), {}
        for entry in game.entries:
            scores = ease + draw(random, len(entry.runs)) + lead(entry)
            if entry.has(Trait.CONTROL):  # it plays once for all observations
                scores = controls.setdefault(entry.agent, scores)
            for run, episodes in zip(entry.runs, scores, strict=True):
                vars(run)["scores"] = episodes  # as if read from its scores.csv
    return Verdicts(study)


@pytest.mark.parametrize(
    "draw",
    [
        *(normal, little_noise_in_episodes, skewed, unequal_spreads),
        *(shared_luck, one_of_two_buttons, real_runs, stuck_or_not),
    ],
)
def test_few_studies_of_equal_agents_name_any_winner(study, draw):
    random = np.random.default_rng(0)
    found = [play(study, draw, random) for _ in range(STUDIES)]
    share = np.mean([any(verdict.sign for verdict in each.main) for each in found])
    print(f"{draw.__name__}: {share:.1%} of {STUDIES}, with {found[0].family_size} comparisons")
    assert found[0].family_size == len(found[0].main) >= 20
    # A share of exactly 5% would pass 19 times in 20.
    assert share * STUDIES <= stats.binom.ppf(0.95, STUDIES, 0.05)


def test_a_real_lead_is_still_found(study):
    def lead(entry):
        return 30 * (entry.agent == "wann_finetuned")

    found = play(study, normal, np.random.default_rng(0), lead).main
    ahead = [each.sign for each in found if each.difference.agent.agent == "wann_finetuned"]
    assert np.mean(ahead) > 0.8
