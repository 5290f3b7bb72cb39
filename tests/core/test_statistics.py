from functools import partial

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from wann_atari.core.statistics import (
    bootstrap_interval,
    difference_of_agents,
    holm,
    interquartile_mean,
    log_linear_score,
    probability_of_improvement,
    resample,
    share_above,
    sign_of,
    t_interval,
)
from wann_atari.report import wording
from wann_atari.report.reference import ATARI_5


def games(*rows):
    return [np.array(row, dtype=float) for row in rows]


def test_t_interval_of_three_runs():
    reach = 4.302653 * 10 / np.sqrt(3)
    assert t_interval([90, 100, 110]) == pytest.approx((100, 100 - reach, 100 + reach))


def test_one_value_has_no_interval_and_equal_values_have_no_spread():
    assert t_interval([7]) == pytest.approx((7, np.nan, np.nan), nan_ok=True)
    assert t_interval([-2, -2, -2]) == (-2, -2, -2)


def on_the_same_episodes(runs):
    return np.array(runs, dtype=float)[:, None] + [-7, 0, 2, 5]


@pytest.mark.parametrize("sizes", [(3, 3), (3, 30), (10, 4)])
def test_episodes_that_favour_neither_agent_leave_welchs_test(sizes):
    random = np.random.default_rng(0)
    first, second = random.normal(5, 1, sizes[0]), random.normal(0, 4, sizes[1])
    expected = stats.ttest_ind(first, second, equal_var=False)
    estimate, p_value = difference_of_agents(*map(on_the_same_episodes, (first, second)))
    assert (*estimate[1:], p_value) == pytest.approx((*expected.confidence_interval(), expected[1]))


def test_three_runs_of_each_have_three_degrees_of_freedom_at_most():
    _, p_value = difference_of_agents(*map(on_the_same_episodes, ([4, 5, 6], [1, 2, 3])))
    assert p_value == pytest.approx(2 * stats.t.sf(3 / np.sqrt(2 / 3), 3))


def test_two_untrained_agents_get_the_paired_t_test():
    first, second = np.random.default_rng(0).normal(size=(2, 1, 30))
    expected = stats.ttest_rel(first[0], second[0])
    estimate, p_value = difference_of_agents(first, second)
    assert (*estimate[1:], p_value) == pytest.approx((*expected.confidence_interval(), expected[1]))


def test_more_runs_do_not_average_away_a_lucky_episode():
    others = on_the_same_episodes(np.linspace(0, 1, 50))
    lucky = others + np.array([0, 0, 0, 400])
    assert sign_of(difference_of_agents(lucky, others)[0]) == 0


@pytest.mark.parametrize(
    ("first", "second", "sign", "significant"),
    [
        ([10, 11, 12], [1, 2, 3], 1, True),
        ([1, 2, 3], [10, 11, 12], -1, True),
        ([3, 4, 5], [1, 2, 3], 0, False),
        ([5, 5, 5], [0, 0, 0], 1, False),  # one in ten shuffles of six runs parts them so
        ([5] * 5, [0] * 5, 1, True),
        ([5, 5, 5], [5, 5, 5], 0, False),
        ([0.1 + 0.2] * 4, [0.3] * 4, 0, False),
    ],
)
def test_sign_of_a_difference(first, second, sign, significant):
    estimate, p_value = difference_of_agents(*map(on_the_same_episodes, (first, second)))
    assert (sign_of(estimate), p_value <= 0.05) == (sign, significant)


def test_one_episode_gives_no_interval():
    estimate, p_value = difference_of_agents(np.array([[9.0], [8], [7]]), np.zeros((3, 1)))
    assert (*estimate, p_value) == pytest.approx((8, np.nan, np.nan, np.nan), nan_ok=True)


def test_holms_corrected_p_values():
    found = holm([0.01, 0.04, np.nan, 0.03, 0.005, 0.9])
    assert found == pytest.approx([0.05, 0.12, np.nan, 0.12, 0.03, 1], nan_ok=True)


@given(st.lists(st.floats(0, 0.1), max_size=12))
def test_holm_rejects_from_the_smallest_p_value_until_one_fails(p_values):
    waiting = sorted(p_values)
    while waiting and waiting[0] * len(waiting) <= 0.05:
        waiting.pop(0)
    assert sorted(np.array(p_values)[holm(p_values) > 0.05]) == waiting


def test_interquartile_mean_drops_a_quarter_at_each_end():
    assert interquartile_mean(games([-900, 1, 2, 3], [0, 4, 5, 900])) == pytest.approx(2.5)


@pytest.mark.parametrize("shape", [(1, 1), (1, 3), (5, 1), (5, 3), (57, 5)])
def test_interquartile_mean_is_scipys_trimmed_mean(shape):
    scores = np.random.default_rng(0).lognormal(size=shape)
    assert interquartile_mean(list(scores)) == pytest.approx(stats.trim_mean(scores.ravel(), 0.25))


def test_an_outlying_game_stays_out_of_the_middle_half_when_another_has_more_runs():
    uneven = games([10], [900], [20], [15], [4, 5, 6])
    assert interquartile_mean(uneven) == pytest.approx(15)


@pytest.mark.parametrize("runs", [(1, 3), (1, 1, 1, 1, 3), (3, 2, 3, 3, 3), (10, 5, 1)])
def test_interquartile_mean_of_uneven_games_is_that_of_their_runs_repeated_to_equal_numbers(runs):
    random = np.random.default_rng(0)
    uneven = [random.lognormal(size=(7, count)) for count in runs]
    repeated = np.hstack([game.repeat(120 // game.shape[1], axis=1) for game in uneven])
    assert interquartile_mean(uneven) == pytest.approx(stats.trim_mean(repeated, 0.25, axis=1))


def test_more_runs_give_a_game_no_more_weight():
    uneven = games([0] * 10, [100, 100])
    assert interquartile_mean(uneven) == pytest.approx(50)
    assert share_above(uneven, 50) == 0.5


def test_a_profile_counts_runs_strictly_above():
    assert share_above(games([0, 10, 20, 30], [10, 10, 10, 50]), 10) == 3 / 8


def test_probability_of_improvement_counts_ties_as_half():
    assert probability_of_improvement(games([1, 2]), games([1, 1])) == 0.75
    assert probability_of_improvement(games([5, 6], [0]), games([1, 2, 3], [9, 9])) == 0.5


def test_atari_5_score():
    score = partial(log_linear_score, coefficients=list(ATARI_5.values()))
    assert score(games(*[[99]] * 5)) == pytest.approx(100**0.9653 - 1)
    # Runs are averaged first, and a score below random counts as random.
    assert score(games([0, 18], [-500], [0], [0], [0])) == pytest.approx(10**0.3820 - 1)


def test_stratified_bootstrap_is_scipys():
    random = np.random.default_rng(0)
    scores = list(random.normal([[0], [10], [20], [30]], 6, (4, 10)))
    ours = bootstrap_interval(interquartile_mean, scores, [resample(g, random) for g in scores])
    theirs = stats.bootstrap(
        scores,
        lambda *each, axis: stats.trim_mean(np.concatenate(each, axis), 0.25, axis),
        method="percentile",
        rng=random,
    )
    assert ours[1:] == pytest.approx(tuple(theirs.confidence_interval), abs=0.15)


@pytest.mark.parametrize(("runs", "coverage"), [(3, 0.90), (10, 0.95)])
def test_the_bootstrap_is_too_narrow_with_few_runs(runs, coverage):
    random, covered = np.random.default_rng(0), []
    for _ in range(400):
        scores = list(random.normal(size=(5, runs)))
        copies = [resample(game, random) for game in scores]
        covered.append(sign_of(bootstrap_interval(interquartile_mean, scores, copies)) == 0)
    assert np.mean(covered) == pytest.approx(coverage, abs=0.02)


def test_resampling_never_mixes_games():
    scores, random = games([0, 0, 0], [100, 100, 100]), np.random.default_rng(0)
    estimate = bootstrap_interval(interquartile_mean, scores, [resample(g, random) for g in scores])
    assert estimate == pytest.approx((50, 50, 50))


def test_numbers_are_rounded_without_misleading():
    counts = [0, 950, 4096, 999_700, 10_480_000]
    assert list(map(wording.compact, counts)) == ["0", "950", "4.1k", "1M", "10.5M"]
    assert wording.number(-0.04, 1) == "0.0"
    assert list(map(wording.percent, [0, 0.002, 0.998, 1])) == ["0%", "<1%", ">99%", "100%"]
