"""Improving a finished plan with the routes that another one has in some region.

The exchange is after Nagata and Kobayashi's selective route exchange (2010). Plans that were
annealed apart are good in different regions, and this gathers the best of each.
"""

from typing import NamedTuple

import numpy as np

from hybrid_vrp.geometry import Ints
from hybrid_vrp.search.chain import Chain, joined
from hybrid_vrp.search.costs import Costs
from hybrid_vrp.search.regions import route_numbers, routes_of


class Trial(NamedTuple):
    """The least and the most stops of a region, and how it is annealed once it is changed."""

    least: int
    most: int
    iterations_per_stop: int
    hot: float


EXCHANGE = Trial(50, 200, 40, 0.2)  # cool, so that only the seams change
RENEWAL = Trial(25, 90, 300, 0.5)  # with the plan's own routes, which keeps the plans apart
COLD = 0.04


def breed(chain: Chain, donor: Ints, costs: Costs, trial: Trial) -> int:
    """Try the giant tour `donor` in one region of the chain's best plan. Return the iterations."""
    own, rng = chain.best_tour, chain.rng
    own_route, donor_route = route_numbers(own, len(costs)), route_numbers(donor, len(costs))
    stops = np.arange(1, len(costs))
    size = min(float(rng.integers(trial.least, trial.most)), rng.uniform(0.3, 0.7) * len(stops))
    order = _mean_by_route(donor_route, costs[rng.choice(stops), stops]).argsort()
    count = max(int(np.bincount(donor_route)[order].cumsum().searchsorted(size)), 2)
    count = min(count, own_route.max() + 1)
    given = np.isin(np.arange(len(order)), order[:count])
    # Choose both sets of routes so that they serve nearly the same stops.
    dropped = _most_covered(own_route, given[donor_route], count)
    given = _most_covered(donor_route, dropped[own_route], count)
    dropped = _most_covered(own_route, given[donor_route], count)

    is_given = np.append(False, given[donor_route])
    loose = stops[dropped[own_route] & ~is_given[1:]]
    touched = dropped.copy()
    touched[own_route[is_given[1:]]] = True
    touched[own_route[chain.instance.neighbours["stop"][loose, :3] - 1]] = True
    trimmed, rest = routes_of(own, touched & ~dropped), routes_of(own, ~touched)

    part = chain.part(routes_of(own, touched), int(touched.sum()))
    part.tour = joined([routes_of(donor, given), trimmed[~is_given[trimmed]]])
    part.relax()
    iterations = trial.iterations_per_stop * len(part.stops)
    part.anneal(iterations, trial.hot, COLD)
    cost = part.best_cost + int(costs[rest[:-1], rest[1:]].sum())
    chain.offer(joined([rest, part.best_tour]), cost)
    return iterations


def _mean_by_route(routes: Ints, values: np.ndarray) -> np.ndarray:
    return np.bincount(routes, values) / np.bincount(routes)


def _most_covered(routes: Ints, covered: np.ndarray, count: int) -> np.ndarray:
    """A mask of the `count` routes that have the largest share of their stops covered."""
    shares = _mean_by_route(routes, covered)
    mask = np.zeros(len(shares), dtype=bool)
    mask[np.argsort(-shares, kind="stable")[:count]] = True
    return mask
