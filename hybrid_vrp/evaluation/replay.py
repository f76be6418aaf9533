"""One past day, planned again by each method."""

import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, TypeVar

import numpy as np

from hybrid_vrp.drivers import Drivers
from hybrid_vrp.errors import InfeasibleError
from hybrid_vrp.evaluation.baselines import keeping_arcs
from hybrid_vrp.evaluation.methods import Planner, Settings
from hybrid_vrp.evaluation.scores import Outcome
from hybrid_vrp.fleet import Fleet, Vehicle
from hybrid_vrp.history import Day, History
from hybrid_vrp.metrics import arc_difference, route_difference, usual_vehicle_share
from hybrid_vrp.ordering import canonical_order
from hybrid_vrp.plan import NodeRoutes, Plan
from hybrid_vrp.problem import Problem
from hybrid_vrp.search import repair
from hybrid_vrp.search.costs import distance_costs

CAPACITY_STEP = 1.05

Holder = TypeVar("Holder", Fleet, Vehicle)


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
    warm_up: Callable[[Problem], None]  # keeps compiling out of the methods' times

    def __call__(self, place: int) -> Replayed:
        day, relaxed = _as_asked(self.history.days[place], self.exact_fleet)
        self.warm_up(day.problem)
        return Replayed(day, list(self._outcomes(day, relaxed)))

    def _outcomes(self, day: Day, relaxed: bool) -> Iterator[Outcome]:
        earlier = self.history.before(day.date)
        usual, drivers = earlier.usual_vehicles(day.date), Drivers.of(day.problem, earlier)

        def with_usual_vehicle(routes: NodeRoutes, vehicles: Sequence[str] | None) -> float | None:
            stops = [[day.problem.ids[node] for node in route] for route in routes]
            return usual_vehicle_share(stops, vehicles, usual) if vehicles else None

        def floor(problem: Problem, _: History) -> NodeRoutes:
            """The feasible plan nearest to what was driven: it alone sees the answer."""
            costs = keeping_arcs(problem, day.routes)
            return self.settings.improve(problem, costs, [_by_vehicle(day)])

        for name, planner in self.planners.items():
            start = time.perf_counter()
            try:
                plan = _checked((planner or floor)(day.problem, earlier), day.problem, drivers)
            except InfeasibleError:
                plan = None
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


def _checked(found: NodeRoutes | Plan, problem: Problem, drivers: Drivers) -> Plan:
    """Plain routes go to the vehicles that know them best, or are a named fleet's in its order."""
    if isinstance(found, Plan):
        return Plan.from_nodes(problem, found.nodes, found.vehicles)
    return Plan.from_nodes(problem, found, None if problem.fleet.named else drivers.name(found))


def _by_vehicle(day: Day) -> NodeRoutes:
    """What was driven, as a start for the search."""
    if not (day.problem.fleet.named and day.vehicles):
        return day.routes
    driven = dict(zip(day.vehicles, day.routes, strict=True))
    return [driven.get(name, ()) for name in day.problem.fleet.names]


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
    given = problem.fleet
    if not given.named:
        given = replace(given, vehicles=len(day.routes) if exact_fleet else None)
    fleet = given = replace(given, use_all_vehicles=exact_fleet)
    if (given.vehicles or 0) > problem.num_stops and given.named:
        fleet = replace(given, use_all_vehicles=False)
    elif (given.vehicles or 0) > problem.num_stops:
        fleet = replace(given, vehicles=problem.num_stops)
    total = problem.demands.sum()
    while any((kind.capacity or total) < total for kind in fleet.kinds):
        if _has_plan(problem.with_fleet(fleet)):
            break
        fleet = replace(_roomier(fleet), named=tuple(map(_roomier, fleet.named)))
    return Day(problem.with_fleet(fleet), routes, day.vehicles and vehicles), fleet != given


def _roomier(holder: Holder) -> Holder:
    return replace(holder, capacity=holder.capacity and CAPACITY_STEP * holder.capacity)


def _has_plan(problem: Problem) -> bool:
    try:
        problem.check_solvable()
    except InfeasibleError:
        return False
    return repair(problem, distance_costs(problem), []) is not None
