"""A feasible plan, and the forms that routes take."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol

import numpy as np

from hybrid_vrp.errors import InfeasibleError
from hybrid_vrp.feasibility import NodeRoutes, violation, with_vehicles
from hybrid_vrp.files import StrPath
from hybrid_vrp.problem import Problem
from hybrid_vrp.route import Route

__all__ = [
    "ArcCosts",
    "Changes",
    "NodeRoutes",
    "Plan",
    "Route",
    "giant_tour",
    "plan_cost",
    "split_tour",
    "total_cost",
    "total_distance",
    "violation",
]


class ArcCosts(Protocol):
    def __getitem__(self, arcs: Any, /) -> Any:
        """The costs from `arcs[0]` to `arcs[1]`, broadcast like NumPy indices."""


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


def plan_cost(costs: ArcCosts, routes: NodeRoutes) -> float:
    """The sum of arc costs along `routes`."""
    tour = giant_tour(routes)
    return float(costs[tour[:-1], tour[1:]].sum())


def total_distance(
    problem: Problem, routes: NodeRoutes, vehicles: Sequence[str] | None = None
) -> float:
    """The true distance of `routes`, without the way back of those that are open."""
    routes, names = with_vehicles(problem, routes, vehicles)
    tour = giant_tour(routes)
    legs = problem.distances(tour[:-1], tour[1:])
    if "open routes" in problem.extras:
        legs[tour[1:] == 0] *= [problem.fleet.vehicle(name).returns for name in names]
    return float(legs.sum())


def total_cost(problem: Problem, routes: NodeRoutes) -> float:
    """What `Plan.cost` would be."""
    fleet = problem.fleet
    if not fleet.named:
        used = sum(len(route) > 0 for route in routes)
        return fleet.fixed_cost * used + fleet.distance_cost * total_distance(problem, routes)
    pairs = zip(*with_vehicles(problem, routes, None), strict=True)
    return sum(Route.from_nodes(problem, *pair).cost for pair in pairs)


@dataclass(frozen=True)
class Changes:
    """How a plan differs from the one that it was started from. All are stop ids.

    Attributes
    ----------
    added
        Served now, and not in the old plan.
    dropped
        In the old plan, and not served now: no longer ordered, or unserved.
    moved
        Served on another route than before.
    reordered
        On the same route as before, at another place in its order.
    """

    added: tuple[str, ...] = ()
    dropped: tuple[str, ...] = ()
    moved: tuple[str, ...] = ()
    reordered: tuple[str, ...] = ()


@dataclass(frozen=True)
class Plan:
    """Routes that keep every limit of their problem: an infeasible plan cannot be made.

    Attributes
    ----------
    shortest_distance, shortest_routes
        With a history, the plan found for the same problem with no preferences.
    familiar_share
        With a history, the share of the plan's arcs that were driven on an earlier day.
    unserved_reasons
        Why each stop that no route visits was left out, by its id.
    changes
        After replanning, what changed.
    """

    problem: Problem = field(repr=False, compare=False)
    routes: tuple[Route, ...]
    shortest_distance: float | None = None
    familiar_share: float | None = None
    shortest_routes: tuple[Route, ...] | None = field(default=None, repr=False)
    unserved_reasons: Mapping[str, str] = field(default_factory=dict, hash=False)
    changes: Changes | None = None

    def __post_init__(self) -> None:
        _require_feasible(self.problem, self.nodes, self.vehicles, self.unserved_reasons)

    @classmethod
    def from_nodes(
        cls,
        problem: Problem,
        routes: NodeRoutes,
        vehicles: Sequence[str] | None = None,
        unserved_reasons: Mapping[str, str] | None = None,
    ) -> "Plan":
        """Make the plan of `routes`, or raise `InfeasibleError` with the limit that they break.

        `vehicles` names each route's vehicle. By default they are the fleet's, in its order.
        """
        routes, names = with_vehicles(problem, routes, vehicles)
        reasons = dict(unserved_reasons or {})
        _require_feasible(problem, routes, names, reasons)
        measured = (Route.from_nodes(problem, *pair) for pair in zip(routes, names, strict=True))
        return cls(problem, tuple(measured), unserved_reasons=reasons)

    @property
    def nodes(self) -> list[tuple[int, ...]]:
        return [route.nodes for route in self.routes]

    @property
    def vehicles(self) -> list[str]:
        return [route.vehicle for route in self.routes]

    @property
    def distance(self) -> float:
        return float(sum(route.distance for route in self.routes))

    @property
    def cost(self) -> float:
        """The fixed and per-distance costs of the vehicles used. By default, the distance."""
        return float(sum(route.cost for route in self.routes))

    @property
    def detour(self) -> float | None:
        """What the preferences cost: the extra distance, as a share of the shortest found."""
        if self.shortest_distance is None:
            return None
        return self.distance / self.shortest_distance - 1 if self.shortest_distance else 0.0

    @property
    def unserved(self) -> tuple[str, ...]:
        """The ids of the stops that no route visits."""
        return tuple(stop for stop in self.problem.ids[1:] if stop in self.unserved_reasons)

    def write(self, path: StrPath, *, tiles: str | None = None) -> None:
        """Write the plan in the format that the suffix of `path` names.

        `tiles` puts a street map under a page's routes: "osm", or a URL with {z}, {x} and {y}.
        """
        from hybrid_vrp.io import write_plan  # the writers build on this module

        write_plan(self, path, tiles=tiles)


def _require_feasible(
    problem: Problem, routes: NodeRoutes, vehicles: Sequence[str], unserved: Mapping[str, str]
) -> None:
    if reason := violation(problem, routes, vehicles, unserved):
        raise InfeasibleError(f"the plan is not feasible: {reason}.")
