"""The firm of the demo: small enough to draw, with planners whose reasons are easy to tell."""

import numpy as np

from hybrid_vrp.geometry import euclidean
from hybrid_vrp.history import Day, History
from hybrid_vrp.search.costs import typical_arc
from hybrid_vrp.simulation.firm import Firm
from hybrid_vrp.simulation.planners import optimise
from hybrid_vrp.simulation.tastes import barrier, direction, early_customers, territories

CUSTOMERS, CAPACITY, SIDE_KM = 40, 22.0, 30
ORDER_CHANCE = 0.85


def small_firm(num_days: int, seed: int = 0) -> History:
    """Planners who mind territories, a river, a direction and early customers, and tell no one."""
    rng, size = np.random.default_rng(seed), CUSTOMERS + 1
    firm = Firm(
        points=np.vstack([(0, 0), SIDE_KM * (rng.random((CUSTOMERS, 2)) - 0.5)]).round(2),
        demands=np.append(0.0, rng.integers(1, 5, CUSTOMERS)),
        capacity=CAPACITY,
        zones=np.zeros(size, dtype=np.int64),
        shows_zones=False,
        attendance=np.full((7, size), ORDER_CHANCE),
        demand_noise=0.0,
        turnover=0.0,
    )
    costs = euclidean(firm.points[:, None], firm.points)
    costs /= typical_arc(costs)
    for taste in (barrier, territories, direction, early_customers):
        costs = taste(rng, firm, costs)
    return History(
        Day(problem, optimise(rng, problem, costs[np.ix_(customers, customers)], 1.0, care=20))
        for problem, customers in firm.orders(rng, num_days)
    )
