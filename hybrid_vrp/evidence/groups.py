"""Weighted means over past days of how two groups of stops were driven.

A group is one stop, a map cell or a zone. Groups speak for the stops that were never seen.
"""

import numpy as np

from hybrid_vrp.compiling import compiled
from hybrid_vrp.evidence.archive import DEPOT, UNKNOWN, Visits
from hybrid_vrp.geometry import Floats, Ints

PAIR_FEATURES = (
    "support",
    "driven",
    "reversed",
    "next_once_struck",
    "previous_once_struck",
    "same_route",
    "order",
)
PRIOR_WEIGHT = 0.25  # of a day on which nothing was seen: it shrinks the means of rare pairs


def pair_evidence(
    visits: Visits, visited_group: Ints, weights: Floats, sources: Ints, targets: Ints
) -> Floats:
    """PAIR_FEATURES of each group in `sources` [n] with each of its `targets` [n, k].

    `visited_group` is the group of each visit, UNKNOWN if it has no stop today. Each mean is over
    the days that served both groups, with the given weight a day.
    """
    num_groups = int(max(sources.max(), targets.max())) + 1
    sums = np.zeros((*targets.shape, len(PAIR_FEATURES)))
    stamps = np.full((2, num_groups, num_groups), UNKNOWN, dtype=np.int32)
    first = np.empty(num_groups, dtype=np.int64)
    _add_days(visits, visited_group, weights, sources, targets, stamps, first, sums)
    sums[..., 1:] /= sums[..., :1] + PRIOR_WEIGHT
    sums[..., 0] = np.log1p(sums[..., 0]) / 3
    return sums


@compiled
def _add_days(
    visits: Visits,
    visited_group: Ints,
    weights: Floats,
    sources: Ints,
    targets: Ints,
    stamps: np.ndarray,
    first: Ints,
    sums: Floats,
) -> None:
    """`stamps` holds the last day on which one group followed another: directly, once struck."""
    for day in range(len(weights)):
        weight = weights[day]
        if weight == 0:
            continue
        first[:] = UNKNOWN
        previous = DEPOT
        for visit in range(visits.day_start[day] + 1, visits.day_start[day + 1]):
            group = visited_group[visit]
            if group == UNKNOWN:
                continue
            if first[group] == UNKNOWN:
                first[group] = visit
            if group != previous:
                stamps[1, previous, group] = day
                if visited_group[visit - 1] == previous:
                    stamps[0, previous, group] = day
            previous = group
        for row in range(len(sources)):
            a = sources[row]
            if first[a] == UNKNOWN:
                continue
            for k in range(targets.shape[1]):
                b = targets[row, k]
                if first[b] == UNKNOWN:
                    continue
                together = visits.route_start[first[a]] == visits.route_start[first[b]]
                sums[row, k, 0] += weight
                sums[row, k, 1] += weight * (stamps[0, a, b] == day)
                sums[row, k, 2] += weight * (stamps[0, b, a] == day)
                sums[row, k, 3] += weight * (stamps[1, a, b] == day)
                sums[row, k, 4] += weight * (stamps[1, b, a] == day)
                sums[row, k, 5] += weight * together
                sums[row, k, 6] += weight * together * np.sign(first[b] - first[a])


def map_cells(points: Floats, visited: Floats, visits: Visits, size: float) -> tuple[Ints, Ints]:
    """The square cell of each node and of each visit, numbered over the cells in use today."""

    def keys(xy: Floats) -> Floats:
        column, row = np.floor((xy - points[0]) / size).T
        return column * 2.0**26 + row

    cells, cell_of_stop = np.unique(keys(points[1:]), return_inverse=True)
    visited_keys = keys(visited)
    found = np.searchsorted(cells, visited_keys).clip(max=len(cells) - 1)
    visited_cell = np.where(cells[found] == visited_keys, found + 1, UNKNOWN)
    visited_cell[visits.stop == DEPOT] = DEPOT
    return np.append(DEPOT, cell_of_stop + 1), visited_cell
