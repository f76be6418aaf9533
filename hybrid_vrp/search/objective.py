"""What a route costs when the vehicles differ: arc costs, running costs and who knows a stop."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array

from hybrid_vrp.geometry import Floats, Ints
from hybrid_vrp.plan import ArcCosts, NodeRoutes, giant_tour
from hybrid_vrp.problem import Problem

MISSING_PRICE = 2.0**46  # more than any plan costs
TIE_BREAK_RATE = 1e-3  # where only fixed costs count, all distance weighs this share of one


@dataclass(frozen=True)
class Objective:
    """The cost of each route that each vehicle could drive, in the unit of `costs`.

    Attributes
    ----------
    costs
        Arc costs for a vehicle with the fleet's mean cost for distance.
    per_distance
        What one unit of true distance adds to those.
    bonuses
        What each vehicle (row) saves on each stop (column). Rows beyond the last save nothing.
    """

    problem: Problem
    costs: ArcCosts
    per_distance: float = 0.0
    bonuses: csr_array | None = None

    @cached_property
    def tariffs(self) -> Floats:
        """For each kind of vehicle, its fixed cost and its surcharge on a unit of distance."""
        problem = self.problem
        money = np.array([(kind.fixed_cost, kind.distance_cost) for kind in problem.fleet.kinds])
        if not money[:, 1].any():
            reach = problem.distances(0, np.arange(problem.num_nodes)).sum()
            money[:, 1] = (TIE_BREAK_RATE * money[:, 0].max() / (reach or 1)) or 1
        return self.per_distance * (money / money[:, 1].mean() - (0, 1))

    def kinds(self, vehicles: Ints) -> Ints:
        """The places of these vehicles in `problem.fleet.kinds`."""
        return vehicles * bool(self.problem.fleet.named)

    def endings(self, stops: Ints) -> Floats:
        """What it costs to end an open route at each of `stops`: the preference alone."""
        back = self.per_distance * self.problem.distances(stops, 0)
        return np.maximum(self.costs[stops, np.zeros_like(stops)] - back, 0)

    def visits(self, vehicles: Ints, stops: Ints) -> Floats:
        """What a vehicle pays more for a stop than the one that knows it best, broadcast."""
        vehicles, stops = np.broadcast_arrays(vehicles, stops)
        if self.bonuses is None or not stops.size:
            return np.zeros(stops.shape)
        known = vehicles < self.bonuses.shape[0]
        own = self.bonuses[(vehicles * known).ravel(), stops.flatten()].reshape(stops.shape)
        return self._best_bonuses[stops] - own * known

    @cached_property
    def _best_bonuses(self) -> Floats:
        assert self.bonuses is not None
        return self.bonuses.max(axis=0).toarray().ravel()

    @cached_property
    def _returns(self) -> np.ndarray:
        return np.array([kind.returns for kind in self.problem.fleet.kinds])

    def measure(self, routes: Mapping[int, Sequence[int]]) -> tuple[float, float]:
        """The cost and the true distance of some routes, by vehicle."""
        used = {vehicle: route for vehicle, route in routes.items() if len(route)}
        if not used:
            return 0.0, 0.0
        tour = giant_tour(list(used.values()))
        sources, targets = tour[:-1], tour[1:]
        vehicles = np.array(list(used))[np.cumsum(sources == 0) - 1]
        fixed, surcharge = self.tariffs[self.kinds(vehicles)].T
        costs = np.array(self.costs[sources, targets], dtype=float)
        legs = self.problem.distances(sources, targets)
        unmade = (targets == 0) & ~self._returns[self.kinds(vehicles)]
        costs[unmade], legs[unmade] = self.endings(sources[unmade]), 0
        costs += surcharge * legs + fixed * (sources == 0) + self.visits(vehicles, targets)
        return float(costs.sum()), float(legs.sum())

    def judge(self, routes: NodeRoutes) -> float:
        """The cost when vehicle `k` drives `routes[k]`, and a price for each missing stop."""
        missing = self.problem.num_stops - sum(map(len, routes))
        return self.measure(dict(enumerate(routes)))[0] + MISSING_PRICE * missing
