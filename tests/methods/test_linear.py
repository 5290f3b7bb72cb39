"""`linear_cma`'s own block of settings, and sweeps of it."""

import pandas as pd
import pytest

from support.studies import Study
from wann_atari.core.errors import UserError
from wann_atari.jobs.freshness import Freshness
from wann_atari.methods.registry import method_for
from wann_atari.settings.load import load_settings
from wann_atari.study.plan import Plan

SMALL = {
    "games": "qbert",
    "observations": "ram",
    "agents": ["wann_finetuned", "linear_cma"],
    "importance": {"select": "fixed"},
    "budget": {"steps": "1M"},
}


def tunings(*layers):
    jobs = Plan(load_settings(SMALL, *layers)).jobs.values()
    return [job.task for job in jobs if job.stage.name == "finetune"]


def test_its_own_settings_reach_no_other_agent_and_the_rest_are_the_studys():
    own = {"ram_inputs": "bits", "finetune": {"population": 64}, "replicates": 5}
    tasks = tunings({"linear_cma": own, "finetune": {"episodes": 2}})
    found = [(t.agent, t.ram_inputs, t.tuning.population, t.tuning.episodes) for t in tasks]
    assert found == 3 * [("wann_finetuned", None, 32, 2)] + 5 * [("linear_cma", "bits", 64, 2)]


def test_its_own_coding_holds_against_the_studys():
    assert tunings({"ram_inputs": "bits"})[-1].ram_inputs == "bits"
    own = {"ram_inputs": "bits", "linear_cma": {"ram_inputs": "all_bits"}}
    assert tunings(own)[-1].ram_inputs == "all_bits"


@pytest.mark.parametrize(
    ("layer", "message"),
    [
        ({"linear_cma": {"ram_inputs": "bit"}}, r"linear_cma\.ram_inputs: .*bits"),
        ({"sweep": {"linear_cma": {"ram_inputs": ["bit"]}}}, r"sweep\.linear_cma\.ram_inputs"),
        ({"linear_cma": {"finetune": {"steps": 5}}}, r"would replace .*finetune\.steps"),
        ({"sweep": {"linear_cma": {"finetune.generations": [5]}}}, r"finetune\.generations"),
        ({"sweep": {"linear_cma": {"replicates": [1, 2]}}}, "cannot be swept"),
    ],
)
def test_a_setting_that_cannot_apply_is_refused(layer, message):
    with pytest.raises(UserError, match=message):
        tunings(layer)


@pytest.mark.parametrize(
    ("agent", "method"),
    [
        ("linear_cma-population-8", "linear_cma"),
        ("linear_cma-mine_finetuned", "finetuned"),
        ("linear_cma-mine_finetuned-sigma-2", "finetuned"),
    ],
)
def test_a_record_tells_a_variant_from_a_wann_with_a_like_name(agent, method):
    assert method_for("finetuned", agent).name == method


def test_a_sweep_trains_and_scores_each_variant(tmp_path):
    settings = SMALL | {
        "agents": "linear_cma",
        "budget": {"steps": 4000},
        "linear_cma": {"finetune": {"population": 4}},
        "sweep": {"linear_cma": {"ram_inputs": ["scaled", "all_bits"]}},
    }
    study = Study(tmp_path, settings)
    study.run("tables")
    codings = pd.read_csv(study.results / "qbert/scores.csv").groupby("agent")["sweep.ram_inputs"]
    assert codings.first().to_dict() == {
        "linear_cma-ram_inputs-all_bits": "all_bits",
        "linear_cma-ram_inputs-scaled": "scaled",
    }

    for own, reason in [
        ({"finetune": {"population": 6}}, "linear_cma.finetune.population changed from 4 to 6"),
        ({"finetune": {"max_steps": 70}}, "linear_cma.finetune.max_steps changed"),
    ]:
        plan = Plan(load_settings(study.base, {"linear_cma": own}), tmp_path / "results")
        job = plan.job("qbert/ram/linear_cma-ram_inputs-scaled/0/finetune")
        assert reason in Freshness(plan.folder).staleness(job).reason
