"""A small part of a large plan as a problem of its own, on which OR-Tools is quick."""

from dataclasses import dataclass

import numpy as np

from hybrid_vrp.geometry import Ints
from hybrid_vrp.plan import giant_tour
from hybrid_vrp.search.instance import NO_LIMIT, Instance


@dataclass(frozen=True)
class Piece:
    """Some routes of a plan. Each of its nodes is a stretch of stops that stays whole.

    Node 0 is the depot. Lengths are in the instance's units, and None where they have no limit.
    """

    stretches: list[list[int]]
    start: list[list[int]]  # the routes, as nodes of the piece
    other_routes: list[list[int]]  # the rest of the plan, as stops
    costs: Ints
    loads: Ints
    lengths: Ints | None  # of each arc and of the stretch that it leaves, service included
    max_length: int
    distances: Ints | None  # the same without service
    max_distance: int
    num_vehicles: int
    use_all_vehicles: bool

    def plan(self, routes: list[list[int]]) -> list[list[int]]:
        """The whole plan, with `routes` in the place of `start`."""
        stops = [[stop for node in route for stop in self.stretches[node]] for route in routes]
        return stops + self.other_routes


def cut(instance: Instance, routes: list[list[int]], centre: int, size: int) -> Piece:
    """The routes through the `size` stops nearest to `centre`, their other stops tied together."""
    nearness = np.minimum(instance.costs[centre], instance.costs_into[centre])
    free = set((1 + np.argsort(nearness[1:], kind="stable")[:size]).tolist())
    stretches, start, others = [[0]], [], []
    for route in routes:
        if free.isdisjoint(route):
            others.append(route)
            continue
        first = len(stretches)
        for position, stop in enumerate(route):
            if position == 0 or stop in free or route[position - 1] in free:
                stretches.append([])
            stretches[-1].append(stop)
        start.append(list(range(first, len(stretches))))

    arcs = np.ix_([stops[-1] for stops in stretches], [stops[0] for stops in stretches])
    lengths = distances = None
    max_distance = instance.max_distance
    if len(instance.distances):
        within = [instance.distances[stops[:-1], stops[1:]].sum() for stops in stretches]
        distances = instance.distances[arcs] + np.array(within)[:, None]
        lengths = distances + _sums(instance.service, stretches)[:, None]
        tour = giant_tour(others)
        max_distance -= int(instance.distances[tour[:-1], tour[1:]].sum())
    return Piece(
        stretches,
        start,
        others,
        costs=instance.costs[arcs].astype(np.int64),
        loads=_sums(instance.loads, stretches),
        lengths=lengths if instance.max_length < NO_LIMIT else None,
        max_length=instance.max_length,
        distances=distances if instance.max_distance < NO_LIMIT else None,
        max_distance=max_distance,
        num_vehicles=len(start) + min(instance.max_routes - len(routes), 1),
        use_all_vehicles=instance.min_routes > 0,
    )


def _sums(values: Ints, stretches: list[list[int]]) -> Ints:
    return np.array([values[stops].sum() for stops in stretches])
