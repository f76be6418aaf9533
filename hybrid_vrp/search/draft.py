"""A plan while it is improved piece by piece. It may lack stops."""

import math
from collections.abc import Mapping

import numpy as np

from hybrid_vrp.feasibility import NodeRoutes, route_violation
from hybrid_vrp.geometry import Ints
from hybrid_vrp.problem import LENGTH_TOLERANCE
from hybrid_vrp.search.budget import Budget
from hybrid_vrp.search.objective import Objective

MISSING = -1
LEAST_GAIN = 1e-3  # of the objective, so that rounding errors change no plan


class Draft:
    """The route of each vehicle, which may be empty. Only `offer` checks the routes' limits.

    Of `start` it keeps each stop's first visit, on as many routes as there are vehicles.
    """

    def __init__(
        self,
        objective: Objective,
        start: NodeRoutes,
        max_distance: float | None = None,
        allow_unserved: bool = False,
    ) -> None:
        self.objective, self.problem = objective, objective.problem
        self.allow_unserved = allow_unserved
        cap = math.inf if max_distance is None else max_distance
        self.max_distance = cap * (1 + LENGTH_TOLERANCE)
        fleet, num_stops = self.problem.fleet, self.problem.num_stops
        size = len(fleet.named) or min(fleet.vehicles or math.inf, max(num_stops, len(start)))
        self.routes: list[list[int]] = [[] for _ in range(int(size))]
        self.vehicle_of = np.full(num_stops + 1, MISSING)
        self.sizes = np.zeros(len(self.routes), dtype=np.int64)
        unseen = set(range(1, num_stops + 1))
        for vehicle, route in enumerate(start[: len(self.routes)]):
            stops = [int(node) for node in dict.fromkeys(route) if node in unseen]
            unseen.difference_update(stops)
            self.put({vehicle: stops})

    @property
    def missing(self) -> Ints:
        return 1 + np.flatnonzero(self.vehicle_of[1:] == MISSING)

    @property
    def num_idle(self) -> int:
        """How many vehicles must be used and are not."""
        return self.problem.fleet.use_all_vehicles * int((self.sizes == 0).sum())

    @property
    def lacking(self) -> tuple[int, int]:
        return self.num_idle, len(self.missing)

    @property
    def rank(self) -> tuple[int, int, float]:
        """Lower is better."""
        return *self.lacking, self.objective.measure(self.used())[0]

    @property
    def complete(self) -> bool:
        return self.lacking == (0, 0)

    @property
    def acceptable(self) -> bool:
        """Whether it is an answer to its problem."""
        return not self.num_idle and (self.allow_unserved or self.complete)

    def used(self) -> dict[int, list[int]]:
        return {vehicle: self.routes[vehicle] for vehicle in np.flatnonzero(self.sizes).tolist()}

    def spare_distance(self) -> float:
        """How much longer the plan may become."""
        if self.max_distance == math.inf:
            return math.inf
        return self.max_distance - self.objective.measure(self.used())[1]

    def report(self, budget: Budget) -> None:
        if self.acceptable:
            budget.report(self.plan())

    def plan(self) -> list[list[int]]:
        """The routes by vehicle, up to the last one that has stops."""
        return self.routes[: np.flatnonzero(self.sizes).max(initial=-1) + 1]

    def fits(self, vehicle: int, route: list[int]) -> bool:
        kind = vehicle if self.problem.fleet.named else 0
        return not route or route_violation(self.problem, route, kind) is None

    def put(self, routes: Mapping[int, list[int]]) -> None:
        """Give these vehicles these routes, unchecked. Their other stops go missing."""
        for vehicle in routes:
            self.vehicle_of[self.routes[vehicle]] = MISSING
        for vehicle, route in routes.items():
            self.routes[vehicle], self.sizes[vehicle] = route, len(route)
            self.vehicle_of[route] = vehicle

    def offer(self, routes: Mapping[int, list[int]]) -> bool:
        """Take these routes if they keep the limits, take no other route's stop, and gain."""
        new = {vehicle: route for vehicle, route in routes.items() if route != self.routes[vehicle]}
        stops = [stop for route in new.values() for stop in route]
        if not new or not set(self.vehicle_of[stops].tolist()) <= {MISSING, *new}:
            return False
        old, sizes = {vehicle: self.routes[vehicle] for vehicle in new}, self.sizes[list(new)]
        cost, distance = np.subtract(self.objective.measure(new), self.objective.measure(old))
        idle = sum(not route for route in new.values()) - (sizes == 0).sum()
        idle *= self.problem.fleet.use_all_vehicles
        if (idle, sizes.sum() - len(stops), cost) >= (0, 0, -LEAST_GAIN):
            return False
        if distance > max(self.spare_distance(), 0):
            return False
        if not all(self.fits(*pair) for pair in new.items()):
            return False
        self.put(new)
        return True
