"""The behaviour job's blind replay, with a champion that is known to react to Q*bert."""

import pandas as pd
import pytest
from cli_support import CHECKOUT

from wann_atari.evaluation.jobs import check_behaviour, score_agent
from wann_atari.settings.stages import Behaviour, Evaluation, Protocol
from wann_atari.study.stages import Workspace
from wann_atari.study.tasks import BehaviourTask, ScoresTask

RUN = CHECKOUT / "results/reference/workstation/qbert/ram/wann_finetuned/1"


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


@pytest.mark.parametrize("noop_max", [0, 1])
def test_there_is_none_when_all_games_are_the_same(tmp_path, noop_max):
    games = replays(tmp_path, Protocol(sticky=0, noop_max=noop_max))
    assert games["score"].nunique() == 1
    assert games["blind_score"].isna().all()
