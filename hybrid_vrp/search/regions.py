"""Groups of neighbouring routes, which threads can improve side by side."""

import numpy as np

from hybrid_vrp.geometry import Ints
from hybrid_vrp.search.costs import Costs


def route_groups(tour: Ints, costs: Costs, count: int, rng: np.random.Generator) -> Ints:
    """A group's number for each route of a giant tour: at most `count` groups of like size.

    Routes are halved again and again by which of two random stops they lie nearer to, which needs
    no coordinates and puts the borders somewhere else each time.
    """
    ends = np.flatnonzero(tour == 0)
    sizes, middles = np.diff(ends) - 1, tour[(ends[:-1] + ends[1:]) // 2]
    groups = np.zeros(len(sizes), dtype=np.int64)

    def divide(routes: Ints, first: int, count: int) -> None:
        if count == 1 or len(routes) == 1:
            groups[routes] = first
            return
        poles = rng.choice(middles[routes], (2, 1), replace=False)
        one, other = costs[poles, middles[routes]].astype(float)
        routes = routes[np.argsort(one**2 - other**2, kind="stable")]
        stops, half = sizes[routes].cumsum(), count // 2
        cut = 1 + np.abs(stops[:-1] - stops[-1] * half / count).argmin()
        divide(routes[:cut], first, half)
        divide(routes[cut:], first + half, count - half)

    divide(np.arange(len(sizes)), 0, count)
    return np.unique(groups, return_inverse=True)[1]
