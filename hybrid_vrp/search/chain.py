"""One run of the compiled loop, as Python sees it: routes in, routes out."""

import numpy as np

from hybrid_vrp.geometry import Floats
from hybrid_vrp.plan import NodeRoutes, giant_tour
from hybrid_vrp.search import loop
from hybrid_vrp.search.instance import Instance
from hybrid_vrp.search.state import NO_COST, NODE, NOWHERE, ROUTE, TOTALS, State

BASE_PRICE = 10.0  # in `Instance.scale`, for an excess of one typical stop
STRICT_PRICE = 1e3  # times the base price: a limit is then broken only where it must be


def _tidy(instance: Instance, start: NodeRoutes) -> list[list[int]]:
    """`start` with each stop at most once, no other nodes and no more routes than vehicles."""
    unseen = set(range(1, len(instance.loads)))
    routes = []
    for route in start:
        if stops := [int(node) for node in dict.fromkeys(route) if node in unseen]:
            unseen.difference_update(stops)
            routes.append(stops)
    while len(routes) > instance.max_routes:
        routes.sort(key=lambda route: (instance.loads[route].sum(), len(route)))
        routes[:2] = [routes[0] + routes[1]]
    return routes


class Chain:
    """An annealing chain from `start`, which may break any limit and may lack stops.

    Until `relax`, the limits are priced so high that the chain first of all tries to keep them.
    """

    def __init__(self, instance: Instance, start: NodeRoutes, rng: np.random.Generator) -> None:
        self.instance = instance
        self.state = _empty_state(instance, rng)
        tour = giant_tour(_tidy(instance, start))
        absent = np.ones(len(instance.loads), dtype=bool)
        absent[tour] = False
        missing = np.flatnonzero(absent)
        # Far stops go first: they lay out the routes, and near ones fit in on the way.
        self.state.pending[: len(missing)] = missing[np.argsort(-instance.costs[0, missing])]
        self.state.totals["num_pending"] = len(missing)
        loop.build(instance, self.state, tour)

    def relax(self) -> None:
        """Lower the prices to where breaking a limit can be a step to cheaper routes."""
        self.state.prices[:] = self.state.base_prices

    def anneal(self, iterations: int, hot: float, cold: float) -> None:
        """Search on, at temperatures that are given in `Instance.scale`."""
        scale = self.instance.scale
        loop.anneal(self.instance, self.state, int(iterations), hot * scale, cold * scale)

    @property
    def cost(self) -> int:
        """The cost of the present routes, whatever limits they break."""
        return int(self.state.totals["cost"])

    @property
    def best_cost(self) -> int:
        """The cost of `best_routes`; higher than any plan's while there are none."""
        return int(self.state.totals["best_cost"])

    def best_routes(self) -> list[list[int]] | None:
        """The cheapest feasible routes met so far."""
        if self.best_cost == NO_COST:
            return None
        successors, size = self.state.best_next.tolist(), len(self.instance.loads)
        routes = []
        for node in successors[size:]:
            route = []
            while node < size:
                route.append(node)
                node = successors[node]
            if route:
                routes.append(route)
        return routes


def _empty_state(instance: Instance, rng: np.random.Generator) -> State:
    size = len(instance.loads)
    numbers = np.arange(size + instance.max_routes)
    nodes = np.zeros(len(numbers), dtype=NODE)
    nodes["prev"] = nodes["next"] = numbers
    nodes["route"] = np.where(numbers < size, NOWHERE, numbers - size)
    totals = np.zeros(1, dtype=TOTALS)[0]
    totals["best_cost"], totals["random"] = NO_COST, rng.integers(2**63)
    base_prices = _base_prices(instance)
    return State(
        nodes=nodes,
        routes=np.zeros(instance.max_routes, dtype=ROUTE),
        totals=totals,
        prices=STRICT_PRICE * base_prices,
        base_prices=base_prices,
        pending=np.zeros(size, dtype=np.int64),
        sort_keys=np.zeros(size),
        least_detour=np.zeros(size, dtype=np.int64),
        log=np.zeros((2 * size, 2), dtype=np.int64),  # a move takes each stop out and in once
        best_next=numbers,
    )


def _base_prices(instance: Instance) -> Floats:
    """For each limit, what one unit of excess costs at first."""
    arc = 0.0
    if len(instance.distances):
        near = instance.neighbours[:, :5] if instance.neighbours.size else [0]
        arc = instance.distances[np.arange(len(instance.loads))[:, None], near].mean()
    typical_stop = [instance.loads.mean(), arc + instance.service.mean(), arc, 1]
    return BASE_PRICE * instance.scale / np.maximum(typical_stop, 1)
