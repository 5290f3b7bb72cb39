"""The results that the docs report, as committed under `results/reference/`."""

import json
import math
import re
import shutil

import ale_py
import pandas as pd
import pytest
import write_tables
from archive import ARCHIVE, pack, unpacked
from rebuild import plan_of, rebuilt
from scipy import stats

from support.cli import CHECKOUT
from support.kept import REFERENCE, unpack
from wann_atari.core.errors import UserError
from wann_atari.core.statistics import difference_of_agents, holm, interquartile_mean
from wann_atari.jobs.record import read_record
from wann_atari.report.aggregates import per_cent_of_human
from wann_atari.report.figures import efficiency
from wann_atari.report.figures.style import colours_for, theme
from wann_atari.report.verdicts import Verdicts
from wann_atari.settings.load import load_settings
from wann_atari.study.plan import Plan

PAGE = " ".join((CHECKOUT / "docs/explanation/results.md").read_text().replace("−", "-").split())
RUN = ["game", "observation", "agent", "replicate"]
WIN, LOSS, UNDECIDED = "**beats**", "**loses to**", "cannot tell"
GAMES = ["battle_zone", "double_dunk", "name_this_game", "phoenix", "qbert"]
MONES_CAPS = {"mone-2023": "375", "mone-2023-1500": "1,500"}
MONES_TABLE = pd.DataFrame(  # his Table 2
    {
        "evolved WANN": [416.66, -2, 591, 163.5, 110.83],
        "finetuned WANN": [11200, 0.8, 778, 713.05, 577.5],
        "DQN": [11384, -21.64, 3257.7, 378.8, 3598.47],
        "A2C": [3019, -15.5, 2801.78, 519.45, 239.52],
        "PPO": [12030, -1.31, 2954.26, 908.74, 1207.35],
    },
    GAMES,
)


def kept_scores(run):
    study, game, observation, agent, replicate = run.split("/")
    rows = pd.read_csv(REFERENCE / study / "scores.csv")
    chosen = (rows[RUN] == [game, observation, agent, int(replicate)]).all(axis=1)
    return rows[chosen].reset_index(drop=True)


def sample(study, game, agent):
    """The runs' means, or the episodes of a lone run."""
    rows = pd.read_csv(REFERENCE / study / "scores.csv").query("game == @game & agent == @agent")
    runs = rows.groupby("replicate")["score"].mean()
    return runs if len(runs) > 1 else rows["score"]


def mean_and_margin(values):
    return f"{values.mean():,.0f} ±{stats.t.ppf(0.975, len(values) - 1) * values.sem():,.0f}"


def episodes(game, agent):
    """Those of equal-budget, with a row for each run."""
    rows = pd.read_csv(REFERENCE / "equal-budget/scores.csv")
    rows = rows.query("game == @game & agent == @agent")
    return rows.pivot_table("score", "replicate", "episode").to_numpy()


def lead(first, second):
    """Welch's interval on the runs, widened by the episodes' paired differences."""
    runs = [side.mean(axis=1) for side in (first, second) if len(side) > 1]
    freedom = len(first) - 1
    if runs[1:]:  # Welch's, but at most the runs less three, as statistics.md says
        freedom = min(stats.ttest_ind(*runs, equal_var=False).df, len(first) + len(second) - 3)
    paired = first.mean(axis=0) - second.mean(axis=0)
    error = math.hypot(*map(stats.sem, [*runs, paired]))
    low, high = stats.t.interval(0.95, freedom, paired.mean(), error)
    return f"{paired.mean():,.0f}", f"({low:,.0f} to {high:,.0f})"


def verdicts_of(pair):
    """For the five games, in the alphabet's order."""
    return re.findall(r"\| ([^|]*)<br>", PAGE[PAGE.index(f"| {pair} |") :])[:5]


@pytest.mark.parametrize(
    "run",
    [
        "equal-budget/qbert/ram/wann_motif/0",
        "equal-budget/qbert/ram/wann_finetuned/1",
        "equal-budget/phoenix/ram/wann_finetuned/4",
        "mone-2023/name_this_game/ram/wann/0",
        "mone-2023-1500/qbert/ram/wann/0",
        "full/battle_zone/ram/wann_finetuned/2",
        "full/qbert/ram/wann_finetuned/1",
        "full/qbert/ram/wann/2",
    ],
)
def test_a_champion_repeats_its_committed_scores(run, call, tmp_path):
    folder = REFERENCE / run if (REFERENCE / run).exists() else unpack(run, tmp_path)
    call("evaluate", folder, "--study-seeds", "--episodes", 3, "-o", tmp_path / "3.csv")
    again = pd.read_csv(tmp_path / "3.csv")
    stored = kept_scores(run).query("episode < 3").reset_index()
    pd.testing.assert_frame_equal(again, stored[again.columns])


def test_the_whole_runs_are_those_of_the_merged_scores():
    files = list(REFERENCE.glob("*/*/ram/*/*/scores.csv"))
    assert files
    for file in files:
        run = file.parent.relative_to(REFERENCE).as_posix()
        pd.testing.assert_frame_equal(pd.read_csv(file), kept_scores(run), check_dtype=False)


def test_every_table_is_the_one_that_the_kept_episodes_give():
    written = dict(write_tables.pages())
    assert CHECKOUT / "docs/explanation/results.md" in written
    outdated = [str(path) for path, text in written.items() if path.read_text() != text]
    assert not outdated, "run python results/reference/write_tables.py"


@pytest.mark.parametrize("game", ["battle_zone", "name_this_game", "phoenix", "qbert"])
def test_the_tables_agree_with_scipy(game):
    shown = {
        "equal-budget": ["random", "blind", "wann_motif", "wann_finetuned", "linear_cma", "ppo"],
        "full": ["blind", "wann", "wann_finetuned", "dqn", "a2c", "ppo"],
    }
    for study, agents in shown.items():
        for values in (sample(study, game, agent) for agent in agents):
            assert f"| {mean_and_margin(values)}" in PAGE
    for opponent in ("random", "linear_cma"):
        pair = (episodes(game, agent) for agent in ("wann_finetuned", opponent))
        assert "| {} {} |".format(*lead(*pair)) in PAGE
    for pair in [("wann_motif", "blind"), ("wann_motif", "ppo"), ("wann_finetuned", "ppo")]:
        assert "<br>{} {}".format(*lead(*(episodes(game, agent) for agent in pair))) in PAGE


def test_what_the_page_says_of_equal_budget_follows_from_the_kept_episodes():
    for game, score in MONES_TABLE["PPO"].items():
        assert sample("equal-budget", game, "wann_motif").mean() > score
        assert (sample("equal-budget", game, "blind").mean() > score) == (game != "double_dunk")
    wann, blind = (sample("equal-budget", "qbert", agent) for agent in ("wann_motif", "blind"))
    assert f"one run of {wann.max():,.0f} " in PAGE
    assert f"median run scores {wann.median():,.0f}, and `blind`'s {blind.median():,.0f}." in PAGE


def test_the_pages_opening_follows_from_its_verdicts():
    assert verdicts_of("`wann_motif` vs `blind`") == [UNDECIDED, WIN, WIN, UNDECIDED, UNDECIDED]
    assert verdicts_of("`wann_motif` vs `ppo`") == [LOSS, WIN, WIN, LOSS, LOSS]
    assert verdicts_of("`wann_finetuned` vs `ppo`") == [LOSS, UNDECIDED, WIN, LOSS, LOSS]


def test_what_the_page_says_of_the_finetuned_wann():
    replays = pd.read_csv(REFERENCE / "equal-budget/frozen.csv").query("agent == 'wann_finetuned'")
    for game in ("battle_zone", "name_this_game", "phoenix", "qbert"):
        assert episodes(game, "wann_finetuned").mean() < episodes(game, "blind").mean()
        _, interval = lead(episodes(game, "wann_finetuned"), episodes(game, "linear_cma"))
        assert interval.count("-") == 1
        lost = replays[replays["game"] == game].set_index("replicate").eval("score - blind_score")
        assert stats.ttest_1samp(lost.groupby("replicate").mean(), 0).pvalue > 0.05
    weights = pd.read_csv(REFERENCE / "equal-budget/runs.csv").groupby("agent")["parameters"]
    few, (many,) = weights.get_group("wann_finetuned"), weights.get_group("linear_cma").unique()
    assert f"{few.min():.0f} to {few.max():.0f} weights, against `linear_cma`'s {many:,.0f}" in PAGE


def test_ppo_stalls_in_two_games_and_has_the_higher_mean_in_the_others():
    rows = pd.read_csv(REFERENCE / "equal-budget/scores.csv").query("agent == 'ppo'")
    stalls = rows.groupby(["game", "replicate"])["stalled"].mean().unstack() >= 0.5
    assert stalls.shape == (5, 5)
    leads = {}
    for game, runs in stalls.iterrows():
        wann, ppo = (sample("equal-budget", game, agent) for agent in ("wann_motif", "ppo"))
        leads[game] = wann.mean() - ppo.mean()
        assert set(runs) == {game in ("double_dunk", "name_this_game")} == {leads[game] > 0}
    assert f"real scores, `wann_motif` leads by {leads['double_dunk']:.1f} (" in PAGE


def test_the_win_in_double_dunk_rests_on_counting_a_stall_as_random_play():
    pair = ["wann_motif", "ppo"]
    real, p_value = difference_of_agents(*(episodes("double_dunk", agent) for agent in pair))
    assert f"leads by {real.value:.1f} ({real.low:.1f} to {real.high:.1f}), which would not" in PAGE
    with rebuilt(REFERENCE / "equal-budget") as study:
        found = (verdict.difference for verdict in Verdicts(study).main)
        p_values = {(d.game.name, d.agent.agent, d.opponent.agent): d.p_value for d in found}
        with theme():
            (plot,) = efficiency.across_games(study, colours_for(study.agents()))
    del p_values["double_dunk", *pair]
    assert len(p_values) == 14 and holm([p_value, *p_values.values()])[0] > 0.05

    wann, ppo = plot.data.groupby("agent")["per_cent_of_human"].last()[pair]
    curves = pd.read_csv(REFERENCE / "equal-budget/curve.csv").query("agent == 'ppo'")
    ends = curves.groupby(["game", "replicate"])["score"].last()
    real_ppo = interquartile_mean([per_cent_of_human(g, ends[g].to_numpy()) for g in GAMES])
    assert ppo < wann < real_ppo
    assert f"ends at {wann:.0f}% of human and PPO at {ppo:.0f}%," in PAGE
    assert f"real scores PPO would end at {real_ppo:.0f}%" in PAGE


def test_the_page_says_when_ppo_began_to_stall():
    curves = pd.read_csv(REFERENCE / "equal-budget/curve.csv").query("agent == 'ppo'")
    assert curves.query("game == 'double_dunk' & steps >= 1_000_000")["stalls"].all()
    history = pd.read_csv(REFERENCE / "equal-budget/history.csv")
    scored = history.query("agent == 'ppo' & game == 'name_this_game' & score > 0")
    last = scored.groupby("replicate")["steps"].max() / 1e6
    assert f"after {last.min():.1f}M to {last.max():.1f}M steps." in PAGE


def test_what_the_page_says_of_the_runs_with_fire_pressed():
    first, second, third = sample("ppo-press-fire", "name_this_game", "ppo")
    assert f"Two runs play on, and score {first:,.0f} and {second:,.0f}," in PAGE
    worst = sample("equal-budget", "name_this_game", "wann_motif").min()
    assert f"`wann_motif`'s worst run, {worst:,.0f}." in PAGE
    assert [first, second] == pytest.approx([worst, worst], rel=0.05)
    assert third == 0


@pytest.mark.parametrize(("presses", "starts"), [(range(80), False), ([100], True)])
def test_name_this_game_ignores_fire_at_first(presses, starts):
    env = ale_py.AtariEnv("name_this_game", obs_type="ram", repeat_action_probability=0)
    _, info = env.reset(seed=0)
    lives = info["lives"]
    for step in range(600):
        *_, info = env.step(int(step in presses))
    assert (info["lives"] < lives) == starts
    assert "ignores FIRE for its first 80 steps" in PAGE


def test_the_runs_with_fire_pressed_differ_from_equal_budgets_in_nothing_else():
    def task(study):
        jobs = plan_of(REFERENCE / study).game("name_this_game").jobs.values()
        (job,) = (job for job in jobs if job.record.endswith("ppo/0/baseline.record.json"))
        return job.task.model_dump()

    expected = task("equal-budget") | {"total_steps": 10_000_000}  # FIRE's steps count too
    expected["learner"]["press_fire"] = True
    assert task("ppo-press-fire") == expected


def test_every_trained_run_of_equal_budget_kept_to_its_10m_steps():
    runs = pd.read_csv(REFERENCE / "equal-budget/runs.csv")
    steps = runs.query("agent not in ['random', 'constant', 'ppo']")["steps"]
    assert len(steps) and steps.between(9.5e6, 10e6).all()
    assert set(runs.query("agent == 'ppo'")["steps"]) == {10_000_928}
    assert "PPO takes 928 more" in PAGE


@pytest.mark.parametrize(
    ("study", "agent", "values"),
    [
        ("pilot-ppo", "ppo", "scaled all_bits standardised 0p00025 0p001"),
        ("pilot-ppo", "ppo_next", "0p001 0p0025 256 256x256"),
        ("pilot-linear", "linear_cma", "bits scaled standardised all_bits 16 64"),
    ],
)
def test_the_pilots_figures_follow_from_their_kept_episodes(study, agent, values):
    runs = pd.read_csv(REFERENCE / study / "scores.csv").groupby(["agent", "game"])["score"].mean()
    names = [name.split("-") for name, _ in runs.index]
    means = (
        stats.gmean(runs[[name[0] == agent and value in name for name in names]])
        for value in values.split()
    )
    assert re.search(".*".join(rf"\({mean:,.0f}\)" for mean in means), PAGE)


def test_what_the_page_says_of_the_default_studys_wanns():
    rows = pd.read_csv(REFERENCE / "full/scores.csv")
    runs = rows.groupby(["agent", "game", "replicate"])[["score", "first_life_score"]].mean()
    at_best_weight = rows.query("is_best_weight").groupby(["game", "replicate"])["score"].mean()
    for game in GAMES:
        tuned, blind = (runs["score"][agent, game] for agent in ("wann_finetuned", "blind"))
        evolved = at_best_weight[game]
        assert (tuned.mean() > evolved.mean()) == (game != "phoenix")
        assert f"| {tuned.mean() - evolved.mean():,.0f} (" in PAGE or game == "double_dunk"
        for other in (evolved, blind):
            assert stats.ttest_ind(tuned, other, equal_var=False).confidence_interval().low < 0
    steps = pd.read_csv(REFERENCE / "full/runs.csv").groupby(["agent", "game"])["steps"].mean()
    ratios = (steps["wann_finetuned"] / steps["blind"]).round()
    assert (ratios.min(), ratios.max()) == (2, 7) and "two to seven times the steps" in PAGE

    tanks = runs["score"]["wann_finetuned", "battle_zone"]
    assert "runs score {:,.0f}, {:,.0f} and {:,.0f}, and each".format(*tanks) in PAGE
    replays = pd.read_csv(REFERENCE / "full/frozen.csv").groupby(["agent", "game", "replicate"])
    means = replays[["score", "blind_score"]].mean().loc["wann_finetuned", "battle_zone"]
    assert (means["blind_score"] < means["score"] / 2).all()

    lives = runs["first_life_score"].groupby(["agent", "game"]).mean()
    assert list(MONES_TABLE.index[lives["wann"] < MONES_TABLE["evolved WANN"]]) == ["phoenix"]
    above = MONES_TABLE.index[lives["wann_finetuned"] > MONES_TABLE["finetuned WANN"]]
    assert list(above) == ["name_this_game", "qbert"]
    for agent, scores in MONES_TABLE.items():
        cells = (f"{score:,.{int(score < 1)}f}" for score in scores)
        assert f"| His {agent} | {' | '.join(cells)} |" in PAGE


def test_what_the_page_says_of_the_default_studys_ppo():
    rows = pd.read_csv(REFERENCE / "full/scores.csv")
    means = rows.groupby(["agent", "game"])["score"].mean()
    played = [game for game in GAMES if game != "double_dunk"]
    for other in (means["wann_finetuned"], MONES_TABLE["PPO"]):
        assert list(other.index[means["ppo"] > other]) == played

    phoenix = rows.query("agent == 'ppo' & game == 'phoenix'")
    assert f"stalls in {phoenix['stalled'].mean():.0%} of its episodes" in PAGE
    assert f"those episodes average {phoenix.query('stalled')['score'].mean():,.0f}" in PAGE
    assert not rows.query("agent == 'ppo' & game == 'name_this_game'")["stalled"].any()
    untuned = sample("full", "name_this_game", "ppo")
    assert len(untuned) == 3
    assert untuned.max() < sample("equal-budget", "name_this_game", "wann_motif").min()

    section = PAGE[PAGE.index("<!-- kept: verdicts full -->") : PAGE.index("### Which hyper")]
    verdicts = re.findall(r"\| ([^|]*)<br>", section)
    decided = {place: text for place, text in enumerate(verdicts) if UNDECIDED not in text}
    assert len(verdicts) == 15 and decided == {GAMES.index("phoenix"): LOSS}


def test_what_the_page_says_of_the_default_studys_a2c():
    means = pd.read_csv(REFERENCE / "full/scores.csv").groupby(["agent", "game"])["score"].mean()
    a2c = means["a2c"]
    assert list(a2c.index[a2c < MONES_TABLE["A2C"]]) == ["double_dunk"]
    assert list(a2c.index[a2c < means["wann_finetuned"]]) == ["battle_zone", "double_dunk", "qbert"]


def test_what_the_page_says_of_the_default_studys_dqn():
    all_agents = pd.read_csv(REFERENCE / "full/scores.csv")
    rows = all_agents.query("agent == 'dqn'")
    dunks = rows.query("game == 'double_dunk'")
    assert f"It stalls in {rows['stalled'].sum()} of its {len(rows)} held-out episodes" in PAGE
    assert f"it wins {(dunks['score'] > 0).sum()} of its {len(dunks)} games" in PAGE
    assert dunks["score"].mean() > sample("equal-budget", "double_dunk", "wann_motif").mean()
    assert MONES_TABLE["DQN"]["double_dunk"] < sample("full", "double_dunk", "random").mean()
    means = all_agents.groupby(["game", "agent"])["score"].mean()
    for game in GAMES:
        better = means[game].index[means[game] > means[game, "dqn"]]
        assert list(better) == (["blind", "ppo"] if game == "phoenix" else [])
        assert (MONES_TABLE["DQN"][game] > means[game, "dqn"]) == (game == "qbert")
    curve = pd.read_csv(REFERENCE / "full/curve.csv").query("agent == 'dqn'")
    last = curve.query("game == 'battle_zone'").iloc[-1]
    assert f"ends at {last['score']:,.0f}, as that is the mean of {last['episodes']} other" in PAGE


def test_what_the_page_says_of_name_this_game_across_studies():
    rows = pd.read_csv(REFERENCE / "full/scores.csv")
    rows = rows.query("game == 'name_this_game' & agent in ['dqn', 'a2c', 'ppo']")
    means = rows.groupby("agent")["score"].mean()
    wann = sample("equal-budget", "name_this_game", "wann_motif")
    assert len(means) == 3 and (means < wann.mean()).all() and not rows["stalled"].any()
    assert wann.min() == pytest.approx(means["dqn"], rel=0.05)


@pytest.mark.parametrize("game", GAMES)
def test_the_default_studys_loops_are_the_first_of_equal_budgets(game):
    assert list(sample("full", game, "blind")) == list(sample("equal-budget", game, "blind"))[:3]


def test_what_the_page_says_of_the_importance_stage():
    folders = [REFERENCE / "full" / game / "importance" for game in GAMES]
    found = pd.concat(pd.read_csv(each / "importance.csv") for each in folders)
    best, second = found.nsmallest(2, "p_value").itertuples()
    claim = f"`{best.parameter}` explains {best.importance:.0%} of the variance, but its p-value of"
    assert f"{claim} {best.p_value} becomes {5 * best.p_value:.3f}" in PAGE and second.p_value > 0.3
    steps = [pd.read_csv(each / "trials.csv")["steps"].sum() / 1e6 for each in folders]
    assert f"importance stage's {min(steps):.0f}M to {max(steps):.0f}M a game" in PAGE
    summaries = (json.loads((each / "summary.json").read_text()) for each in folders)
    lengths = [summary["median_generations"] for summary in summaries]
    assert f"lasts {min(lengths):.0f} to {max(lengths):.0f} generations" in PAGE


def test_the_thesis_preset_has_the_cap_whose_generations_lie_nearer_the_thesis():
    his = pd.Series({"battle_zone": 500, "name_this_game": 160})
    distances = []
    for study, cap in MONES_CAPS.items():
        history = pd.read_csv(REFERENCE / study / "history.csv")
        means = history.groupby(["game", "replicate"])["generation"].max().groupby("game").mean()
        cells = " | ".join(f"{mean:.0f}" for mean in means[:"name_this_game"])
        assert f"| A cap of {cap} steps | {cells} |" in PAGE
        distances.append((means[his.index] / his).map(math.log).abs().mean())
    assert distances[0] < distances[1]


def test_the_gap_to_mones_table_follows_from_the_kept_episodes():
    his = MONES_TABLE["evolved WANN"]
    for study, cap in MONES_CAPS.items():
        rows = pd.read_csv(REFERENCE / study / "scores.csv").query("agent == 'wann'")
        ours = rows.groupby("game")["first_life_score"].mean()
        cells = " | ".join(f"{lead:,.{int(lead < 1)}f}" for lead in ours - his)
        assert f"| Ours less his, with a cap of {cap} | {cells} |" in PAGE
        ratios = (ours / his).drop("double_dunk")
        claim = f"our means are {ratios.min():.1f} to {ratios.max():.1f} times his"
        assert (claim in PAGE) == (study == "mone-2023")
    rows = pd.read_csv(REFERENCE / "mone-2023/scores.csv").query("agent == 'wann'")
    runs = rows.groupby(["game", "replicate"])["first_life_score"].mean()
    played = his.drop("double_dunk")
    within = [g for g, score in played.items() if stats.ttest_1samp(runs[g], score).pvalue > 0.05]
    assert within == ["phoenix", "qbert"]


def test_what_the_page_says_of_the_study_on_images():
    study = REFERENCE / "rgb160"
    runs = {agent: sample("rgb160", "qbert", agent) for agent in ("wann", "wann_finetuned", "ppo")}
    for values in runs.values():
        assert len(values) == 3 and values.mean() < sample("rgb160", "qbert", "blind").mean()
        assert f"| {mean_and_margin(values)}" in PAGE
    lives = pd.read_csv(study / "scores.csv").groupby(["agent", "replicate"])["first_life_score"]
    wann, blind = (mean_and_margin(lives.mean()[agent]) for agent in ("wann_finetuned", "blind"))
    assert f"`wann_finetuned` scores {wann}, and `blind` {blind}." in PAGE
    at_best_weight = pd.read_csv(study / "scores.csv").query("is_best_weight")["score"].mean()
    assert f"best shared weight, `wann` scores {at_best_weight:.0f} " in PAGE
    steps = pd.read_csv(study / "runs.csv").query("agent != 'random'")["steps"]
    assert steps.between(0.98 * 2e6, 1.02 * 2e6).all()

    replays = pd.read_csv(study / "frozen.csv").groupby(["agent", "replicate"]).mean(True)
    for agent, reacts in {"wann_finetuned": False, "ppo": True}.items():
        lost = replays.loc[agent].eval("score - blind_score")
        assert (stats.ttest_1samp(lost, 0).pvalue < 0.05) == reacts
    curve = pd.read_csv(study / "curve.csv").query("agent == 'ppo' & steps > 500_000")
    assert curve.groupby("steps")["score"].mean().is_monotonic_increasing

    vae = read_record(study / "qbert/vae/vae.record.json").details
    assert f"{vae['frames']:,} frames and {vae['best_epoch']} epochs" in PAGE
    assert len(pd.read_csv(study / "qbert/vae/history.csv")) == vae["best_epoch"]


def filled_with_fewer_runs_of_ppo(request, runs, folder):
    study = shutil.copytree(REFERENCE / "equal-budget", folder / "equal-budget")
    for archive in study.glob(f"*/{ARCHIVE}"):
        files = unpacked(archive)
        names = (name for name in files if not re.search(f"/ppo/[{runs}-9]/", name))
        pack({name: files[name] for name in names}, archive)
    for table in (study / "scores.csv", study / "runs.csv"):
        pd.read_csv(table).query("agent != 'ppo' | replicate < @runs").to_csv(table, index=False)
    return write_tables.filled(f"<!-- kept: {request} -->\n<!-- end -->", folder).replace("−", "-")


def test_a_lead_has_no_interval_against_a_single_run_and_no_value_for_stalling(tmp_path):
    page = filled_with_fewer_runs_of_ppo("leads equal-budget wann_finetuned ppo", 1, tmp_path)
    assert "| `ppo` | -20,047 | † | 3,032† |" in page


def test_a_lead_is_empty_where_the_opponent_has_no_run(tmp_path):
    study = shutil.copytree(REFERENCE / "equal-budget", tmp_path / "equal-budget")
    archive = study / "double_dunk" / ARCHIVE
    pack({name: data for name, data in unpacked(archive).items() if "/ppo/" not in name}, archive)
    for table in (study / "scores.csv", study / "runs.csv"):
        pd.read_csv(table).query("agent != 'ppo' | game != 'double_dunk'").to_csv(
            table, index=False
        )
    request = "<!-- kept: leads equal-budget wann_finetuned ppo -->\n<!-- end -->"
    assert ") |  | 3,032 (" in write_tables.filled(request, tmp_path)


def test_a_verdict_is_corrected_for_all_main_comparisons_and_its_interval_is_not(tmp_path):
    # With three runs of PPO, the correction decides the verdict in Phoenix.
    page = filled_with_fewer_runs_of_ppo("verdicts equal-budget wann_motif", 3, tmp_path)
    assert "wann_finetuned" not in page
    (row,) = (line for line in page.splitlines() if "vs `ppo`" in line)
    for game, verdict in {"battle_zone": LOSS, "phoenix": UNDECIDED, "qbert": LOSS}.items():
        value, interval = lead(episodes(game, "wann_motif"), episodes(game, "ppo")[:3])
        assert interval.count("-") == 2 and f"| {verdict}<br>{value} {interval} |" in row


def test_a_single_run_gets_no_verdict(tmp_path):
    page = filled_with_fewer_runs_of_ppo("verdicts equal-budget wann_finetuned", 1, tmp_path)
    wann, ppo = (episodes("battle_zone", agent) for agent in ("wann_finetuned", "ppo"))
    cell = f"cannot tell: needs 3 runs<br>{wann.mean() - ppo[0].mean():,.0f}"
    assert f"| `wann_finetuned` vs `ppo` | {cell} |" in page


@pytest.mark.parametrize(
    ("page", "cause"),
    [
        ("<!-- kept: scores one -->\ntext\n<!-- kept: scores mone-2023 -->\n<!-- end -->", "no <!"),
        ("<!-- kept: score mone-2023 -->\n<!-- end -->", "one of scores"),
        ("<!-- kept: scores weak -->\n<!-- end -->", "weak/scores.csv"),
        ("<!-- kept: scores mone-2023 ppo -->\n<!-- end -->", "the agent ppo"),
    ],
)
def test_a_faulty_request_for_a_table_is_refused(page, cause):
    with pytest.raises(UserError, match=cause):
        write_tables.filled(page)


@pytest.mark.parametrize(
    "path", sorted(REFERENCE.glob("*/settings.yaml")), ids=lambda p: p.parts[-2]
)
def test_each_settings_file_plans_its_study_and_every_kept_run(path):
    study, strong = path.parent.name, CHECKOUT / "presets/strong.yaml"
    plan = Plan(load_settings(strong, path)) if study == "pilot" else plan_of(path.parent)
    planned = {
        (game.game, run.observation, run.agent, run.replicate)
        for game in plan.outline.games
        for run in game.runs
    }
    assert planned and plan.folder.name == study
    for runs in path.parent.glob("runs.csv"):
        assert set(pd.read_csv(runs)[RUN].itertuples(index=False, name=None)) <= planned


def test_they_stay_small_and_hold_no_unfinished_job():
    files = [path for path in REFERENCE.rglob("*") if path.is_file()]
    assert len(files) <= 600 and sum(path.stat().st_size for path in files) <= 15e6
    assert not list(REFERENCE.rglob(".*"))
