"""Groups of neighbouring stops or routes, found from the costs alone."""

import numpy as np

from hybrid_vrp.geometry import Ints
from hybrid_vrp.search.costs import Costs


def route_groups(tour: Ints, costs: Costs, count: int, rng: np.random.Generator) -> Ints:
    """A group's number for each route of a giant tour: at most `count` groups of like size."""
    ends = np.flatnonzero(tour == 0)
    return _groups(tour[(ends[:-1] + ends[1:]) // 2], np.diff(ends) - 1, costs, count, rng)


def local_order(costs: Costs) -> Ints:
    """The stops in an order that keeps most neighbours close together."""
    stops, count = np.arange(1, len(costs)), min(len(costs) // 16 + 1, 256)
    groups = _groups(stops, np.ones_like(stops), costs, count, np.random.default_rng(0))
    return stops[groups.argsort(kind="stable")]


def _groups(stops: Ints, sizes: Ints, costs: Costs, count: int, rng: np.random.Generator) -> Ints:
    """Halve the stops again and again, by which of two random ones they lie nearer to."""
    groups = np.zeros(len(stops), dtype=np.int64)

    def divide(members: Ints, first: int, count: int) -> None:
        if count == 1 or len(members) == 1:
            groups[members] = first
            return
        poles = rng.choice(stops[members], (2, 1), replace=False)
        one, other = costs[poles, stops[members]].astype(float)
        members = members[np.argsort(one**2 - other**2)]
        summed, half = sizes[members].cumsum(), count // 2
        cut = 1 + np.abs(summed[:-1] - summed[-1] * half / count).argmin()
        divide(members[:cut], first, half)
        divide(members[cut:], first + half, count - half)

    divide(np.arange(len(stops)), 0, count)
    return np.unique(groups, return_inverse=True)[1]
