"""Intervals and aggregates, as pure functions of arrays of scores."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import stdtr, stdtrit

CONFIDENCE = 0.95
ALPHA = 0.05
RESAMPLES = 2000
# Equal scores that were summed in another order differ by far less than this share.
_ROUNDING = 1e-10

Scores = NDArray[np.float64]
# One array for each game, with that game's runs along the last axis. Games may differ in runs.
ByGame = Sequence[Scores]


class Estimate(NamedTuple):
    """A value with its 95% interval, whose ends are NaN where there is none."""

    value: float
    low: float = np.nan
    high: float = np.nan


def t_interval(sample: ArrayLike) -> Estimate:
    """The mean of a sample, with Student's interval if it has two values or more."""
    values = np.asarray(sample, dtype=float)
    if len(values) < 2:
        return Estimate(float(values.mean()))
    return _around(values.mean(), _variance_of_mean(values), len(values) - 1)


def difference_of_agents(first: Scores, second: Scores) -> tuple[Estimate, float]:
    """The first agent's mean less the second's, and its two-sided p-value.

    Each array has a row for each run, and a column for each of the episodes that all runs played.
    This is Welch's test on the runs' means, with the variance of the episodes' paired differences
    added: more runs do not average away the luck of episodes that they share. A lone row stands for
    an agent that has no luck of training.
    """
    gap = 0.0 if _same(first.mean(), second.mean()) else float(first.mean() - second.mean())
    episodes = first.shape[1]
    if episodes < 2:
        return Estimate(gap), np.nan
    of_episodes = _variance_of_mean(first.mean(axis=0) - second.mean(axis=0))
    samples = [side.mean(axis=1) for side in (first, second) if len(side) > 1]
    varying = [runs for runs in samples if not _same(runs, runs[0]).all()]
    of_runs = np.array([_variance_of_mean(runs) for runs in varying])
    smallest_p = 0.0
    if varying:
        freedom = _degrees_of_freedom(of_runs, np.array([len(runs) - 1 for runs in varying]))
    else:
        # Runs that all end on one policy can do so by chance, which a permutation test allows for.
        sizes = [len(side) if len(side) > 1 else episodes for side in (first, second)]
        freedom, smallest_p = min(sizes) - 1, 2 / math.comb(sum(sizes), sizes[0])
    variance = of_runs.sum() + of_episodes
    p_value = 2 * stdtr(freedom, -abs(gap) / np.sqrt(variance)) if variance else float(gap == 0)
    return _around(gap, variance, freedom), max(float(p_value), smallest_p)


def _degrees_of_freedom(variances: Scores, own: NDArray[np.int64]) -> float:
    """Welch's, from the runs alone, and at least one short of the most that two samples can have.

    Holm's method asks for very small p-values. With three runs of each agent those come too often
    if the episodes' degrees count, or if two spreads that happen to be alike give all four.
    """
    welch = variances.sum() ** 2 / (variances**2 / own).sum()
    return float(min(welch, own.sum() - (len(own) > 1)))


def holm(p_values: ArrayLike) -> Scores:
    """P-values corrected for their number (Holm 1979). A NaN counts among them, and stays NaN."""
    values = np.asarray(p_values, dtype=float)
    order = values.argsort()
    corrected = np.empty_like(values)
    corrected[order] = np.maximum.accumulate(values[order] * np.arange(len(values), 0, -1))
    return corrected.clip(max=1)


def sign_of(difference: Estimate) -> int:
    """1 if the whole interval is above zero, -1 if it is below, and otherwise 0."""
    return int(difference.low > 0) - int(difference.high < 0)


def interquartile_mean(games: ByGame) -> Scores:
    """The mean of the middle half of all runs (Agarwal et al. 2021), each game weighing the same.

    With equally many runs in each game this is `scipy.stats.trim_mean(scores, 0.25)`, which drops
    whole runs. Otherwise runs weigh differently, and each end loses a quarter of the total weight.
    """
    pooled = np.concatenate(games, axis=-1)
    shares = np.concatenate([np.full(game.shape[-1], 1 / game.shape[-1]) for game in games])
    order = pooled.argsort(axis=-1)
    runs, even = pooled.shape[-1], len({game.shape[-1] for game in games}) == 1
    cut = runs // 4 / runs if even else 0.25
    ends = (shares[order].cumsum(axis=-1) / len(games)).clip(cut, 1 - cut)
    kept = np.diff(ends, axis=-1, prepend=cut)
    return np.average(np.take_along_axis(pooled, order, axis=-1), axis=-1, weights=kept)


def share_above(games: ByGame, threshold: float) -> Scores:
    """One point of a performance profile: the share of runs above it, averaged over games."""
    return np.mean([(game > threshold).mean(axis=-1) for game in games], axis=0)


def probability_of_improvement(first: ByGame, second: ByGame) -> Scores:
    """The chance that a run of one agent outscores a run of the other, on a game drawn at random.

    A tie counts as half.
    """
    chances = []
    for ours, theirs in zip(first, second, strict=True):
        a, b = ours[..., :, None], theirs[..., None, :]
        chances.append(np.where(_same(a, b), 0.5, a > b).mean(axis=(-2, -1)))
    return np.mean(chances, axis=0)


def log_linear_score(games: ByGame, coefficients: Sequence[float]) -> Scores:
    """Atari-5's formula (Aitchison et al. 2022), on scores in per cent of human."""
    logs = [np.log10(1 + game.mean(axis=-1).clip(min=0)) for game in games]
    return 10 ** np.tensordot(coefficients, logs, axes=1) - 1


def resample(sample: Scores, random: np.random.Generator) -> Scores:
    """Bootstrap copies of a sample, in the shape (RESAMPLES, len(sample))."""
    return sample[random.integers(len(sample), size=(RESAMPLES, len(sample)))]


def bootstrap_interval(
    statistic: Callable[[ByGame], Scores], games: ByGame, resampled: ByGame
) -> Estimate:
    """A statistic with its percentile interval. Each game was resampled apart: it is stratified."""
    low, high = np.quantile(statistic(resampled), [(1 - CONFIDENCE) / 2, (1 + CONFIDENCE) / 2])
    return Estimate(float(statistic(games)), float(low), float(high))


def _variance_of_mean(values: Scores) -> float:
    return float(values.var(ddof=1) / len(values))


def _around(centre: float, variance: float, freedom: float) -> Estimate:
    reach = stdtrit(freedom, (1 + CONFIDENCE) / 2) * np.sqrt(variance)
    return Estimate(float(centre), float(centre - reach), float(centre + reach))


def _same(a: Scores | float, b: Scores | float) -> NDArray[np.bool_]:
    return np.abs(a - b) <= _ROUNDING * (1 + np.abs(a))
