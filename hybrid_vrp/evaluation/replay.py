"""One past day, planned again by each method."""

import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from hybrid_vrp.errors import InfeasibleError
from hybrid_vrp.evaluation.baselines import keeping_arcs
from hybrid_vrp.evaluation.methods import Planner, Settings
from hybrid_vrp.evaluation.scores import Outcome
from hybrid_vrp.history import Day, History
from hybrid_vrp.metrics import arc_difference, route_difference, usual_vehicle_share
from hybrid_vrp.ordering import canonical_order
from hybrid_vrp.plan import NodeRoutes, Plan
from hybrid_vrp.problem import Fleet, Problem
from hybrid_vrp.search import repair
from hybrid_vrp.search.costs import distance_costs

CAPACITY_STEP = 1.05


class Replayed(NamedTuple):
    day: Day  # as it was asked of the methods
    outcomes: list[Outcome]


@dataclass
class Replay:
    """Replays the day at a place in `history`. A planner of None stands for the floor."""

    history: History
    planners: dict[str, Planner | None]
    settings: Settings
    exact_fleet: bool
    warm_up: Callable[[], None]  # keeps a new worker's loading out of the first method's time

    def __call__(self, place: int) -> Replayed:
        self.warm_up()
        day, relaxed = _as_asked(self.history.days[place], self.exact_fleet)
        return Replayed(day, list(self._outcomes(day, relaxed)))

    def _outcomes(self, day: Day, relaxed: bool) -> Iterator[Outcome]:
        earlier = self.history.before(day.date)
        usual = earlier.usual_vehicles(day.date)

        def with_usual_vehicle(routes: NodeRoutes, vehicles: Sequence[str] | None) -> float | None:
            stops = [[day.problem.ids[node] for node in route] for route in routes]
            return (
                usual_vehicle_share(stops, vehicles, usual) if vehicles and any(vehicles) else None
            )

        def floor(problem: Problem, _: History) -> NodeRoutes:
            """The feasible plan nearest to what was driven: it alone sees the answer."""
            return self.settings.improve(problem, keeping_arcs(problem, day.routes), [day.routes])

        for name, planner in self.planners.items():
            start = time.perf_counter()
            plan = _checked(planner or floor, day.problem, earlier)
            seconds = time.perf_counter() - start
            yield Outcome(
                day.date,
                name,
                arc_difference=arc_difference(plan.nodes, day.routes) if plan else 1.0,
                # Sorted, as the order of the routes settles ties in their pairing.
                route_difference=route_difference(sorted(plan.nodes), day.routes) if plan else 1.0,
                usual_vehicle=with_usual_vehicle(plan.nodes, plan.vehicles) if plan else None,
                driven_usual_vehicle=with_usual_vehicle(day.routes, day.vehicles),
                distance=plan.distance if plan else None,
                driven_distance=day.distance,
                seconds=seconds,
                capacity=day.problem.fleet.capacity,
                relaxed=relaxed,
                routes=tuple(route.stops for route in plan.routes) if plan else None,
                vehicles=tuple(plan.vehicles) if plan and any(plan.vehicles) else None,
            )


def _checked(planner: Planner, problem: Problem, earlier: History) -> Plan | None:
    try:
        found = planner(problem, earlier)
        if isinstance(found, Plan):
            return Plan.from_nodes(problem, found.nodes, found.vehicles)
        return Plan.from_nodes(problem, found)
    except InfeasibleError:
        return None


def _as_asked(day: Day, exact_fleet: bool) -> tuple[Day, bool]:
    """The day with the limits that its plans must keep, and whether those had to be relaxed.

    The stops are numbered afresh, since a history lists them in the order they were driven.
    """
    order = canonical_order(day.problem)
    problem, renumbered = day.problem.select(order), np.argsort(order)
    names = day.vehicles or [""] * len(day.routes)
    routes, vehicles = zip(
        *sorted(zip((renumbered[list(r)].tolist() for r in day.routes), names, strict=True)),
        strict=True,
    )
    given = Fleet(problem.fleet.capacity, len(day.routes) if exact_fleet else None, exact_fleet)
    capacity, count = given.capacity, given.vehicles and min(given.vehicles, problem.num_stops)
    while True:
        problem = problem.with_fleet(Fleet(capacity, count, exact_fleet))
        if capacity is None or _has_plan(problem):
            return Day(problem, routes, day.vehicles and vehicles), problem.fleet != given
        capacity *= CAPACITY_STEP


def _has_plan(problem: Problem) -> bool:
    try:
        problem.check_solvable()
    except InfeasibleError:
        return False
    return repair(problem, distance_costs(problem), []) is not None
