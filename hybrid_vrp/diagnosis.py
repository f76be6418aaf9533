"""Why stops cannot be served. A reason that rules out every plan is a proof, never a guess."""

import math
from collections.abc import Callable, Iterator
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from hybrid_vrp.geometry import Floats, Ints

if TYPE_CHECKING:
    from hybrid_vrp.problem import Problem

MAX_PATH_STOPS = 3000  # beyond this, shortest paths take too long, and nothing is claimed
TOLERANCE = 1e-6  # of a limit: a proof leaves more room than the check of a plan does


def impossibility(problem: "Problem") -> str | None:
    """Why no plan can serve every stop, if a simple count shows it."""
    if stops := unservable(problem):
        node, reason = next(iter(stops.items()))
        others = f" ({len(stops) - 1} more cannot be served either)" if len(stops) > 1 else ""
        return f'stop "{problem.ids[node]}" {reason}{others}'
    return shortage(problem) or idle_vehicles(problem)


def unservable(problem: "Problem") -> dict[int, str]:
    """The stops that no vehicle can serve, whatever else it does, each with its reason."""
    trips, stops = _Trips(problem), np.arange(1, problem.num_nodes)
    for kind in range(len(problem.fleet.kinds)):
        if len(stops):
            able = problem.allowed[kind, stops] & _holds(problem, kind, stops)
            stops = np.setdiff1d(stops, stops[able][~trips.too_far(kind, stops[able])])
    return {node: _stop_reason(problem, trips, node) for node in stops.tolist()}


def shortage(problem: "Problem") -> str | None:
    """How the stops together need more than the vehicles that may serve them have."""
    fleet = problem.fleet
    if not fleet.vehicles:
        return None
    copies = 1 if fleet.named else int(fleet.vehicles)
    for kinds, stops in _groups(problem):
        names = ", ".join(f'"{fleet.kinds[kind].name}"' for kind in kinds)
        whole = len(kinds) == len(fleet.kinds)
        who = "the stops" if whole else f"the stops that only {names} may serve"
        for load in problem.loads:
            if sum(load.units[stops].tolist()) > copies * sum(load.limits[kinds].tolist()):
                held = f"{load.capacities[kinds].sum():.12g}"
                held = held if fleet.named else f"{copies} x {held}"
                need = load.amount(load.demands[stops].sum())
                holder = "the fleet holds" if whole else "there is room for"
                return f"{who} need {need} in all, but {holder} {held}"
        work = float(problem.service_times[stops].sum())
        if problem.time_limited:
            time = copies * sum(_longest_shift(problem, kind) for kind in kinds)
            if work > time * (1 + TOLERANCE):
                need, have = problem.show_time(work), problem.show_time(time)
                return f"{who} take {need} to serve, but the shifts last {have} in all"
    return None


def idle_vehicles(problem: "Problem") -> str | None:
    """Why not all vehicles can be used, where they must be."""
    fleet = problem.fleet
    if not fleet.use_all_vehicles:
        return None
    if (fleet.vehicles or 0) > problem.num_stops:
        return f"{fleet.vehicles} vehicles cannot all be used for {problem.num_stops} stops"
    trips, stops = _Trips(problem), np.arange(1, problem.num_nodes)
    for kind, name in enumerate(fleet.names):
        able = stops[problem.allowed[kind, stops] & _holds(problem, kind, stops)]
        if trips.too_far(kind, able).all():
            return f'all vehicles must be used, but "{name}" can serve no stop'
    return None


def omissions(problem: "Problem", routes: dict[int, list[int]], stops: Ints) -> dict[int, str]:
    """Why a plan, as routes by vehicle, leaves out stops that could be served alone."""
    fleet, lack = problem.fleet, shortage(problem) if len(stops) else None
    count = len(fleet.named) or min(fleet.vehicles or math.inf, max(routes, default=0) + 2)
    has_room = np.zeros(len(stops), dtype=bool)
    for vehicle in range(int(count) if len(stops) else 0):
        kind = vehicle if fleet.named else 0
        has_room |= problem.allowed[kind, stops] & _holds(problem, kind, stops, routes.get(vehicle))
    limits = [("windows and shifts", problem.time_limited)]
    limits += [("longest route", any(kind.max_route_length for kind in fleet.kinds))]
    within = " and the ".join(name for name, applies in limits if applies) or "limits"
    reasons = {
        False: "no vehicle that may serve it has room left",
        True: f"no place was found for it within the {within}",
    }
    because = f"; {lack}" if lack else ""
    pairs = zip(stops.tolist(), has_room.tolist(), strict=True)
    return {node: reasons[room] + because for node, room in pairs}


class _Trips:
    """Lower bounds on the way to each stop and back.

    With a matrix or rounding, a detour can be shorter than the direct way. Shortest paths are
    worked out only once the direct way is found too long.
    """

    def __init__(self, problem: "Problem") -> None:
        self.problem, self.nodes = problem, np.arange(problem.num_nodes)
        self.direct = problem.matrix is None and problem.durations is None
        self.direct &= problem.rounding == "none"

    def too_far(self, kind: int, stops: Ints) -> np.ndarray:
        return np.any([broken[stops] for broken, _ in self.faults(kind, stops)], axis=0)

    def faults(self, kind: int, stops: Ints) -> list[tuple[np.ndarray, Callable[[int], str]]]:
        """For each limit, the nodes that break it alone, and how to say so of one."""
        found = list(self._faults(kind, self._direct_ways))
        if not self.direct and any(broken[stops].any() for broken, _ in found):
            found = list(self._faults(kind, self._shortest_ways))
        return found or [(np.zeros(len(self.nodes), dtype=bool), str)]

    def _faults(self, kind: int, ways: Floats) -> Iterator[tuple[np.ndarray, Callable[[int], str]]]:
        problem, vehicle = self.problem, self.problem.fleet.kinds[kind]
        (there, back), (outward, homeward) = ways * np.array([[1], [vehicle.returns]])
        if limit := vehicle.max_route_length:
            length = there + problem.service_lengths + back
            text = "alone takes a route of {:.6g}, but the limit is {:.12g}"
            yield length > limit * (1 + TOLERANCE), lambda node: text.format(length[node], limit)
        if not problem.time_limited:
            return
        (start, end), (opens, closes) = problem.shift(vehicle), problem.time_windows.T
        begins, rest = np.maximum(start + outward, opens), problem.service_times + homeward
        longest, show = vehicle.max_duration or math.inf, problem.show_time
        for values, limits, words in (
            (begins, closes, "cannot be reached before {}, but its window closes at {}"),
            (begins + rest, end, "keeps a route out until {}, but it must end by {}"),
            (outward + rest, longest, "alone takes {}, but the longest shift is {}"),
        ):
            pairs = np.column_stack(np.broadcast_arrays(values, limits))
            broken = values > limits + problem.time_slack * 2
            yield broken, lambda node, p=pairs, w=words: w.format(*map(show, p[node]))  # type: ignore[misc]

    @cached_property
    def _direct_ways(self) -> Floats:
        """Distances and times, each there and back."""
        ends = (0, self.nodes), (self.nodes, 0)
        measures = self.problem.distances, self.problem.travel_times
        return np.array([[measure(*pair) for pair in ends] for measure in measures])

    @cached_property
    def _shortest_ways(self) -> Floats:
        problem = self.problem
        if problem.num_stops > MAX_PATH_STOPS:
            return np.zeros_like(self._direct_ways)
        arcs = self.nodes[:, None], self.nodes
        tables = (
            (problem.distances(*arcs), problem.service_lengths),
            (problem.travel_times(*arcs), problem.service_times),
        )
        return np.array([[_paths(way, stays) for way in (out, out.T)] for out, stays in tables])


def _paths(arcs: Floats, stays: Floats) -> Floats:
    """The shortest paths from the depot, which also pay for each stop that they pass."""
    from scipy.sparse.csgraph import csgraph_from_dense, dijkstra  # slow to import, seldom needed

    return dijkstra(csgraph_from_dense(arcs + stays[:, None], null_value=np.inf), indices=[0])[0]


def _holds(
    problem: "Problem", kind: int, stops: Ints, route: list[int] | None = None
) -> np.ndarray:
    """Whether a vehicle has room for each of `stops`, beside those of `route`."""
    fits = np.ones(len(stops), dtype=bool)
    for load in problem.loads:
        fits &= load.units[stops] <= load.limits[kind] - load.units[route or []].sum()
    return fits


def _stop_reason(problem: "Problem", trips: _Trips, node: int) -> str:
    kinds, stop = np.flatnonzero(problem.allowed[:, node]), np.array([node])
    if not len(kinds):
        is_pinned = problem.ids[node] in problem.pinned
        return f"is barred from every vehicle{' that it is pinned to' if is_pinned else ''}"
    for load in problem.loads:
        if load.units[node] > load.limits[kinds].max():
            holder = "the largest vehicle"
            if len(kinds) < len(problem.fleet.kinds):
                largest = problem.fleet.names[kinds[load.capacities[kinds].argmax()]]
                holder = f'"{largest}", the largest vehicle that may serve it,'
            need, held = load.amount(load.demands[node]), load.capacities[kinds].max()
            return f"needs {need}, but {holder} holds {held:.12g}"
    roomy = [kind for kind in kinds.tolist() if _holds(problem, kind, stop)[0]]
    if not roomy:
        needs = " and ".join(load.amount(load.demands[node]) for load in problem.loads)
        return f"needs {needs}, but no vehicle that may serve it holds all that"
    kind = max(roomy, key=lambda kind: _longest_shift(problem, kind))
    reason = next(say(node) for broken, say in trips.faults(kind, stop) if broken[node])
    if not problem.fleet.named:
        return reason
    others = ", and no other vehicle can serve it" if len(problem.fleet.named) > 1 else ""
    return f'{reason} for "{problem.fleet.names[kind]}"{others}'


def _groups(problem: "Problem") -> Iterator[tuple[Ints, Ints]]:
    """The whole fleet, then each set of vehicles that a stop is held to, with their own stops."""
    allowed = problem.allowed
    yield np.arange(len(allowed)), np.arange(problem.num_nodes)
    held = np.flatnonzero(allowed.any(axis=0) & ~allowed.all(axis=0))
    for group in np.unique(allowed[:, held], axis=1).T:
        yield np.flatnonzero(group), held[~allowed[np.ix_(~group, held)].any(axis=0)]


def _longest_shift(problem: "Problem", kind: int) -> float:
    vehicle = problem.fleet.kinds[kind]
    start, end = problem.shift(vehicle)
    return max(min(end - start, vehicle.max_duration or math.inf), 0)
