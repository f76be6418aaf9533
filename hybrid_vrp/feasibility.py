"""The one check of routes against the limits of a problem."""

from collections import Counter
from collections.abc import Collection, Sequence

import numpy as np

from hybrid_vrp.fleet import Vehicle
from hybrid_vrp.problem import LENGTH_TOLERANCE, Problem
from hybrid_vrp.schedule import schedule

# Routes as node numbers of a problem, depot left out. They may break any limit.
NodeRoutes = Sequence[Sequence[int]]


def with_vehicles(
    problem: Problem, routes: NodeRoutes, vehicles: Sequence[str] | None
) -> tuple[NodeRoutes, Sequence[str]]:
    """Routes and their vehicles' names.

    Without `vehicles`, those of a named fleet take the routes in turn and skip the empty ones.
    """
    names = problem.fleet.names
    if vehicles is not None:
        return routes, vehicles
    if len(routes) > len(names):
        return routes, [""] * len(routes)
    used = [number for number, route in enumerate(routes) if len(route)]
    return [routes[number] for number in used], [names[number] for number in used]


def violation(
    problem: Problem,
    routes: NodeRoutes,
    vehicles: Sequence[str] | None = None,
    unserved: Collection[str] = (),
) -> str | None:
    """Say what makes `routes` infeasible for `problem`, or None if nothing does.

    `vehicles` names each route's vehicle, and `unserved` the stops that no route should visit.
    """
    fleet, (routes, names) = problem.fleet, with_vehicles(problem, routes, vehicles)
    if fault := _visit_violation(problem, routes, unserved):
        return fault
    if len(names) != len(routes):
        return f"there are {len(routes)} routes, but {len(names)} vehicles are named"
    wrong_count = f"there are {len(routes)} routes for {fleet.vehicles} vehicles"
    if fleet.named and len(routes) > len(fleet.named):
        return wrong_count
    for number, (route, name) in enumerate(zip(routes, names, strict=True), start=1):
        if not len(route):
            return f"route {number} is empty"
        if fleet.named and name not in fleet.names:
            return f'route {number} is driven by "{name}", which is not in the fleet'
        if fault := route_violation(problem, route, fleet.kind_of(name)):
            return f"route {number} {fault}"
    for name, count in Counter(filter(None, names)).items():
        if count > 1:
            return f'vehicle "{name}" drives {count} routes'
    if fleet.vehicles is not None:
        too_few = fleet.use_all_vehicles and len(routes) < fleet.vehicles
        if too_few or len(routes) > fleet.vehicles:
            return wrong_count
    return None


def route_violation(problem: Problem, route: Sequence[int], kind: int = 0) -> str | None:
    """What one route does that `problem.fleet.kinds[kind]` may not, or None."""
    nodes, vehicle = list(route), problem.fleet.kinds[kind]
    holder = f'"{vehicle.name}"' if vehicle.name else "a vehicle"
    for load in problem.loads:
        if load.units[nodes].sum() > load.limits[kind]:
            carried, held = load.demands[nodes].sum(), load.capacities[kind]
            return f"carries {load.amount(carried)}, but {holder} holds {held:.12g}"
    if (problem.pinned or problem.barred) and not problem.allowed[kind, nodes].all():
        stop = problem.ids[nodes[problem.allowed[kind, nodes].argmin()]]
        return f'serves "{stop}", which {holder} may not serve'
    if (limit := vehicle.max_route_length) is not None:
        length = problem.route_length(nodes, vehicle.returns)
        if length > limit * (1 + LENGTH_TOLERANCE):
            return f"has length {length:.12g}, but the limit is {limit:.12g}"
    return _time_violation(problem, nodes, vehicle) if problem.time_limited else None


def _visit_violation(problem: Problem, routes: NodeRoutes, unserved: Collection[str]) -> str | None:
    visited = np.array([node for route in routes for node in route], dtype=np.int64)
    strays = visited[(visited < 1) | (visited > problem.num_stops)]
    if len(strays):
        return f"node {strays[0]} is not a stop of the problem"
    for stop in set(unserved).difference(problem.ids[1:]) if unserved else ():
        return f'unserved "{stop}" is not a stop of the problem'
    visits = np.bincount(visited, minlength=problem.num_nodes)
    wanted = [stop not in unserved for stop in problem.ids[1:]] if unserved else 1
    for node in np.flatnonzero(visits[1:] != wanted) + 1:
        return f'stop "{problem.ids[node]}" is visited {visits[node]} times'
    return None


def _time_violation(problem: Problem, nodes: list[int], vehicle: Vehicle) -> str | None:
    times, slack, show = schedule(problem, nodes, vehicle), problem.time_slack, problem.show_time
    for node, begins in zip(nodes, times.starts, strict=True):
        if begins > (closes := problem.time_windows[node, 1]) + slack:
            stop = problem.ids[node]
            return f'reaches "{stop}" at {show(begins)}, but its window closes at {show(closes)}'
    if times.end > (latest := problem.shift(vehicle)[1]) + slack:
        return f"ends at {show(times.end)}, but must end by {show(latest)}"
    if vehicle.max_duration is not None and times.duration > vehicle.max_duration + slack:
        longest = show(vehicle.max_duration)
        return f"lasts {show(times.duration)}, but the longest shift is {longest}"
    return None
