"""Groups of neighbouring stops or routes, found from the costs alone."""

import numpy as np

from hybrid_vrp.geometry import Ints
from hybrid_vrp.search.costs import Costs


def route_groups(tour: Ints, costs: Costs, count: int, rng: np.random.Generator) -> Ints:
    """A group's number for each route of a giant tour: at most `count` groups of like size."""
    ends = np.flatnonzero(tour == 0)
    return _groups(tour[(ends[:-1] + ends[1:]) // 2], np.diff(ends) - 1, costs, count, rng)


def route_numbers(tour: Ints, num_nodes: int) -> Ints:
    """For each stop, from node 1 on, the number of its route in a giant tour."""
    numbers = np.zeros(num_nodes, dtype=np.int64)
    numbers[tour] = np.cumsum(tour == 0) - 1
    return numbers[1:]


def routes_of(tour: Ints, chosen: np.ndarray) -> Ints:
    """The giant tour of those routes of `tour` that the mask `chosen` marks."""
    return tour[np.append(chosen, True)[np.cumsum(tour == 0) - 1]]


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
