"""One run of the compiled loop, as Python sees it: routes in, routes out."""

import heapq
from collections.abc import Sequence
from copy import copy

import numpy as np

from hybrid_vrp.geometry import Ints
from hybrid_vrp.plan import NodeRoutes, giant_tour, split_tour
from hybrid_vrp.problem import CAPACITY_UNITS
from hybrid_vrp.search import loop
from hybrid_vrp.search.instance import Instance
from hybrid_vrp.search.regions import routes_of
from hybrid_vrp.search.state import (
    COUNTERS,
    MAX_REMOVED,
    NO_COST,
    NO_ROUTE,
    NODE,
    ROUTE,
    TOTALS,
    State,
)

STRICT_PRICE = 1e4  # times the base price: a limit is then broken only where it must be
RELAXED_PRICE = 5.0


class Chain:
    """An annealing chain from `start`, which may break any limit and may lack stops.

    Until `relax`, the limits are priced so high that the chain first of all tries to keep them.

    Attributes
    ----------
    tour, cost
        The present routes as a giant tour, whatever limits they break, and their cost.
    best_tour, best_cost
        The cheapest feasible routes met. The cost is higher than any plan's while there are none.
    """

    def __init__(self, instance: Instance, start: NodeRoutes, rng: np.random.Generator) -> None:
        self.instance, self.rng = instance, rng.spawn(1)[0]
        self.stops = instance.site_of.argsort()[1:]
        self.prices = STRICT_PRICE * instance.base_prices
        self.least_detour = np.zeros(len(instance.loads), dtype=np.int64)
        self.tour = self.best_tour = giant_tour(_tidy(instance, start))
        self.cost = self.best_cost = NO_COST
        self.anneal(0, 1, 1)

    def relax(self) -> None:
        """Lower the prices to where breaking a limit can be a step to cheaper routes."""
        self.prices = RELAXED_PRICE * self.instance.base_prices

    def anneal(self, iterations: int, hot: float, cold: float, goal: int = -1) -> None:
        """Search on, at temperatures in `Instance.scale`. A feasible cost of `goal` is enough."""
        state = self._empty_state()
        loop.anneal(self.instance, state, self.tour, iterations, (float(hot), float(cold)), goal)
        self.tour, self.cost = self._read(state.nodes["next"]), int(state.totals["cost"])
        if state.counters["best_cost"] < self.best_cost:
            self.offer(self._read(state.best_next), int(state.counters["best_cost"]))

    def offer(self, tour: Ints, cost: int) -> None:
        """Note a feasible plan."""
        if cost < self.best_cost:
            self.best_tour, self.best_cost = tour, cost

    def best_routes(self) -> list[list[int]] | None:
        return None if self.best_cost == NO_COST else split_tour(self.best_tour.tolist())

    def fork(self) -> "Chain":
        """A chain that goes its own way from here."""
        twin = copy(self)
        twin.rng, twin.prices = self.rng.spawn(1)[0], self.prices.copy()
        twin.least_detour = self.least_detour.copy()
        return twin

    def part(self, tour: Ints, vehicles: int) -> "Chain":
        """A chain that has only the routes of `tour`, and that many vehicles."""
        part, inside = self.fork(), np.zeros(len(self.instance.loads), dtype=bool)
        least, inside[tour] = vehicles if self.instance.min_routes else 0, True
        part.instance = self.instance._replace(min_routes=least, max_routes=vehicles)
        part.tour, part.stops, part.best_cost = tour, self.stops[inside[self.stops]], NO_COST
        return part

    def split(self, groups: Ints) -> list["Chain"]:
        """A part for each group of routes, with a share of the idle vehicles."""
        sizes, idle = np.bincount(groups).tolist(), self.instance.max_routes - len(groups)
        return [
            self.part(routes_of(self.tour, groups == group), size + (idle + group) // len(sizes))
            for group, size in enumerate(sizes)
        ]

    def join(self, parts: Sequence["Chain"]) -> None:
        """Go on from where the parts of a `split` have come to."""
        self.tour, self.cost = joined([p.tour for p in parts]), sum(p.cost for p in parts)
        self.prices = np.exp(np.log([part.prices for part in parts]).mean(axis=0))
        self.least_detour = np.min([part.least_detour for part in parts], axis=0)
        self.offer(joined([p.best_tour for p in parts]), sum(p.best_cost for p in parts))

    def _read(self, successors: np.ndarray) -> Ints:
        tour = np.zeros(2 * len(self.stops) + 1, dtype=np.int64)
        return tour[: loop.read_tour(successors.astype(np.int64), len(self.instance.loads), tour)]

    def _empty_state(self) -> State:
        """A state without routes, in which the stops that `tour` lacks are pending."""
        size, num_routes = len(self.instance.loads), self.instance.max_routes + 1
        numbers = np.arange(size + num_routes)
        nodes, routes = np.zeros(len(numbers), NODE), np.zeros(num_routes, ROUTE)
        nodes["prev"] = nodes["next"] = numbers
        nodes["route"][size:], nodes["site"][:size] = np.arange(num_routes), self.instance.site_of
        routes["room"], routes["room"][NO_ROUTE] = CAPACITY_UNITS, -np.inf
        counters, pending = np.zeros(1, COUNTERS)[0], np.zeros(size, np.uint32)
        counters["best_cost"], counters["random"] = self.best_cost, self.rng.integers(2**63)
        if np.count_nonzero(self.tour) < len(self.stops):
            missing = self.rng.permutation(self.stops[~np.isin(self.stops, self.tour)])
            pending[: len(missing)], counters["num_pending"] = missing, len(missing)
        return State(
            stops=self.stops,
            nodes=nodes,
            routes=routes,
            totals=np.zeros(1, TOTALS)[0],
            saved_nodes=nodes.view(np.uint8).copy().view(NODE),
            saved_routes=routes.view(np.uint8).copy().view(ROUTE),
            saved_totals=np.zeros(1, TOTALS)[0],
            counters=counters,
            prices=self.prices,
            pending=pending,
            cuts=np.zeros(2 * MAX_REMOVED, np.uint32),
            sort_keys=np.zeros(MAX_REMOVED, np.int64),
            least_detour=self.least_detour,
            # An iteration logs each stop that it moves three times, and the ends of each gap.
            log=np.empty(len(numbers) + 3 * size + 8 * MAX_REMOVED, np.uint32),
            best_next=numbers,
        )


def joined(tours: list[Ints]) -> Ints:
    """Giant tours as one."""
    return np.concatenate([[0], *(tour[1:] for tour in tours)])


def _tidy(instance: Instance, start: NodeRoutes) -> list[list[int]]:
    """`start` with each stop at most once, no other nodes and no more routes than vehicles."""
    unseen = set(range(1, len(instance.loads)))
    routes = []
    for route in start:
        if stops := [int(node) for node in dict.fromkeys(route) if node in unseen]:
            unseen.difference_update(stops)
            routes.append(stops)
    if len(routes) <= instance.max_routes:
        return routes
    lightest = sorted((int(instance.loads[route].sum()), len(route), route) for route in routes)
    while len(lightest) > instance.max_routes:
        (load, size, route), other = heapq.heappop(lightest), heapq.heappop(lightest)
        heapq.heappush(lightest, (load + other[0], size + other[1], route + other[2]))
    return [route for _, _, route in lightest]
