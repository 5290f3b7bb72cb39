"""Pareto fronts, then crowding distance (Deb et al. 2002)."""

import numpy as np
from numpy.typing import NDArray


def pareto_order(objectives: NDArray[np.float64]) -> NDArray[np.intp]:
    """Individuals from best to worst, given (individuals, objectives) to maximise.

    Ties, such as the two ends of a front, go to the first objective and then to the earlier row.
    """
    fronts = pareto_fronts(objectives)
    distance = np.empty(len(objectives))
    for front in range(fronts.max() + 1):
        distance[fronts == front] = crowding_distance(objectives[fronts == front])
    return np.lexsort((-objectives[:, 0], -distance, fronts))


def pareto_fronts(objectives: NDArray[np.float64]) -> NDArray[np.intp]:
    """Each individual's front: 0 if nobody dominates it, 1 if only front 0 does, and so on."""
    fronts = np.zeros(len(objectives), np.intp)
    # In this order, whoever dominates an individual has already been placed.
    for each in np.lexsort(-objectives.T):
        own = objectives[each]
        dominators = (objectives >= own).all(axis=1) & (objectives > own).any(axis=1)
        fronts[each] = fronts[dominators].max(initial=-1) + 1
    return fronts


def crowding_distance(objectives: NDArray[np.float64]) -> NDArray[np.float64]:
    """The room around each member of one front; infinite at the front's ends."""
    distance = np.zeros(len(objectives))
    for values in objectives.T:
        order = np.argsort(values, kind="stable")
        span = values[order[-1]] - values[order[0]]
        if span > 0:
            distance[order[1:-1]] += (values[order[2:]] - values[order[:-2]]) / span
            distance[order[[0, -1]]] = np.inf
    return distance
