"""A feasible plan, and the one check that makes it so."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

import numpy as np

from hybrid_vrp.errors import InfeasibleError
from hybrid_vrp.files import StrPath
from hybrid_vrp.problem import CAPACITY_UNITS, Problem

# Routes as node numbers of a problem, depot left out. They may break any limit.
NodeRoutes = Sequence[Sequence[int]]


def violation(problem: Problem, routes: NodeRoutes) -> str | None:
    """Say what makes `routes` infeasible for `problem`, or None if nothing does."""
    fleet = problem.fleet
    visited = np.array([node for route in routes for node in route], dtype=np.int64)
    strays = visited[(visited < 1) | (visited > problem.num_stops)]
    if len(strays):
        return f"node {strays[0]} is not a stop of the problem"
    visits = np.bincount(visited, minlength=problem.num_nodes)
    for node in np.flatnonzero(visits[1:] != 1) + 1:
        return f'stop "{problem.ids[node]}" is visited {visits[node]} times'
    for number, route in enumerate(map(list, routes), start=1):
        if not route:
            return f"route {number} is empty"
        if problem.load_units[route].sum() > CAPACITY_UNITS:
            load = problem.demands[route].sum()
            return f"route {number} carries {load:.12g}, but a vehicle holds {fleet.capacity:.12g}"
        if fleet.max_route_length is not None:
            length = problem.route_distance(route) + problem.service_times[route].sum()
            if length > problem.length_limit:
                limit = fleet.max_route_length
                return f"route {number} has length {length:.12g}, but the limit is {limit:.12g}"
    if fleet.vehicles is not None:
        too_few = fleet.use_all_vehicles and len(routes) < fleet.vehicles
        if too_few or len(routes) > fleet.vehicles:
            return f"there are {len(routes)} routes for {fleet.vehicles} vehicles"
    return None


def giant_tour(routes: NodeRoutes) -> np.ndarray:
    """All routes as one walk that starts at the depot and returns to it after each."""
    return np.array([0, *(node for route in routes for node in (*route, 0))], dtype=np.int64)


def split_tour(tour: Iterable[int]) -> list[list[int]]:
    """The routes of a walk through the depot; the inverse of `giant_tour`."""
    routes: list[list[int]] = [[]]
    for node in tour:
        if node:
            routes[-1].append(int(node))
        elif routes[-1]:
            routes.append([])
    return [route for route in routes if route]


def plan_cost(costs: np.ndarray, routes: NodeRoutes) -> float:
    """The sum of a matrix of arc costs along `routes`."""
    tour = giant_tour(routes)
    return float(costs[tour[:-1], tour[1:]].sum())


def total_distance(problem: Problem, routes: NodeRoutes) -> float:
    tour = giant_tour(routes)
    return float(problem.distances(tour[:-1], tour[1:]).sum())


@dataclass(frozen=True)
class Route:
    """One vehicle's trip: `stops` are the user's ids and `nodes` their numbers, depot left out."""

    stops: tuple[str, ...]
    nodes: tuple[int, ...]
    load: float
    distance: float


@dataclass(frozen=True)
class Plan:
    """Routes that keep every limit of their problem: an infeasible plan cannot be made.

    Attributes
    ----------
    shortest_distance
        With a history, the distance of the shortest plan found for the same problem.
    familiar_share
        With a history, the share of the plan's arcs that were driven on an earlier day.
    """

    problem: Problem = field(repr=False, compare=False)
    routes: tuple[Route, ...]
    shortest_distance: float | None = None
    familiar_share: float | None = None

    def __post_init__(self) -> None:
        _require_feasible(self.problem, self.nodes)

    @classmethod
    def from_nodes(cls, problem: Problem, routes: NodeRoutes) -> "Plan":
        """Make the plan of `routes`, or raise `InfeasibleError` with the limit that they break."""
        _require_feasible(problem, routes)
        return cls(problem, tuple(_route(problem, route) for route in routes))

    @property
    def nodes(self) -> list[tuple[int, ...]]:
        return [route.nodes for route in self.routes]

    @property
    def distance(self) -> float:
        return float(sum(route.distance for route in self.routes))

    @property
    def detour(self) -> float | None:
        """What the preferences cost: the extra distance, as a share of the shortest found."""
        if self.shortest_distance is None:
            return None
        return self.distance / self.shortest_distance - 1 if self.shortest_distance else 0.0

    @property
    def unserved(self) -> tuple[str, ...]:
        """The ids of the stops that no route visits."""
        served = {stop for route in self.routes for stop in route.stops}
        return tuple(stop for stop in self.problem.ids[1:] if stop not in served)

    def write(self, path: StrPath) -> None:
        """Write the plan in the format that the suffix of `path` names."""
        from hybrid_vrp.io import write_plan  # the writers build on this module

        write_plan(self, path)


def _require_feasible(problem: Problem, routes: NodeRoutes) -> None:
    if reason := violation(problem, routes):
        raise InfeasibleError(f"the plan is not feasible: {reason}.")


def _route(problem: Problem, route: Sequence[int]) -> Route:
    nodes = [int(node) for node in route]
    load = float(f"{problem.demands[nodes].sum():.12g}")  # 0.1 + 0.2 reads 0.3
    stops = tuple(problem.ids[node] for node in nodes)
    return Route(stops, tuple(nodes), load, problem.route_distance(nodes))
