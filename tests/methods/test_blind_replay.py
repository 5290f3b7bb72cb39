"""The behaviour job's blind replay, with a champion that is known to react to Q*bert."""

from dataclasses import replace

import pandas as pd
import pytest

from support.checkpoints import run_with_interruptions
from support.cli import TRAINED
from wann_atari.jobs.stages import Workspace
from wann_atari.methods.scoring import check_behaviour, score_agent
from wann_atari.methods.scoring_stages import BEHAVIOUR, SCORES
from wann_atari.settings.stages import Behaviour, Evaluation, Protocol
from wann_atari.settings.tasks import BehaviourTask, ScoresTask

RUN = TRAINED / "qbert/ram/wann_finetuned/1"


def replays(folder, protocol):
    run = {"game": "qbert", "observation": "ram", "agent": "wann_finetuned", "replicate": 0}
    run |= {"kind": "finetuned", "seed": 0, "protocol": protocol}
    run |= {"evaluation": Evaluation(episodes=3, max_frames=2400)}
    work = Workspace(folder, upstream={"run": RUN, "scores": folder})
    score_agent(ScoresTask(**run), work)
    behaviour = Behaviour(frozen_episodes=3, sweep_episodes=1, gif_steps=2)
    check_behaviour(BehaviourTask(**run, behaviour=behaviour), work)
    return pd.read_csv(folder / "frozen.csv")


def test_an_agent_that_reacts_loses_score_blind(tmp_path):
    games = replays(tmp_path, Protocol())
    assert games["blind_score"].count() == 3
    assert games["blind_score"].mean() < games["score"].mean()


@pytest.mark.parametrize("agent", ["wann", "constant"])
def test_interrupted_scoring_and_behaviour_write_the_same_bytes(tmp_path, agent):
    run = {"game": "qbert", "observation": "ram", "agent": agent, "replicate": 0, "seed": 0}
    run |= {"kind": "wann" if agent == "wann" else "control", "protocol": Protocol()}
    run |= {"evaluation": Evaluation(episodes=2, validation_episodes=1, max_frames=400)}
    behaviour = Behaviour(frozen_episodes=2, sweep_episodes=2, gif_steps=2)
    upstream = {"run": RUN.parents[1] / "wann/1", "scores": tmp_path / "whole"}
    jobs = [(score_agent, ScoresTask(**run), SCORES)]
    if agent == "wann":
        jobs.append((check_behaviour, BehaviourTask(**run, behaviour=behaviour), BEHAVIOUR))
    for job, task, stage in jobs:
        whole, broken = (Workspace(tmp_path / n, upstream=upstream) for n in ("whole", "broken"))
        outcome = job(task, whole)

        def attempt(tracker, job=job, task=task, broken=broken):
            return job(task, replace(broken, tracker=tracker))

        resumed = run_with_interruptions(attempt, every=1 if agent == "wann" else 19)
        for each in (outcome, resumed):
            each.details.pop("audited_steps", None)  # counts the last attempt alone
        assert resumed == outcome
        for name in stage.outputs:
            assert (broken.folder / name).read_bytes() == (whole.folder / name).read_bytes()


@pytest.mark.parametrize("noop_max", [0, 1])
def test_there_is_none_when_all_games_are_the_same(tmp_path, noop_max):
    games = replays(tmp_path, Protocol(sticky=0, noop_max=noop_max))
    assert games["score"].nunique() == 1
    assert games["blind_score"].isna().all()
