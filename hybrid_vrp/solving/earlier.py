"""The plan that replanning starts from, and how the new plan differs from it."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from numbers import Integral

from hybrid_vrp.errors import InputError
from hybrid_vrp.plan import Changes, NodeRoutes, Plan
from hybrid_vrp.problem import Problem
from hybrid_vrp.search.assignment import assign
from hybrid_vrp.search.objective import Objective
from hybrid_vrp.search.replanning import in_order

Stops = Sequence[str]
StartFrom = Plan | Mapping[str, Stops] | Iterable[Stops | tuple[str, Stops]]
Named = list[tuple[str, list[str]]]  # each route's vehicle, or "", and its stops


def named_routes(start: StartFrom) -> Named:
    """The routes of any form of `start_from`."""
    if isinstance(start, Plan):
        return [(route.vehicle, list(route.stops)) for route in start.routes]
    routes: Named = []
    for route in _listed(start.items() if isinstance(start, Mapping) else start):
        items, name = _listed(route), ""
        if len(items) == 2 and not isinstance(items[1], str | Integral):
            name, items = str(items[0] or ""), _listed(items[1])
        if not all(isinstance(stop, str | Integral) for stop in items):
            raise InputError(f"start_from must hold routes of stop ids, not {route!r}.")
        routes.append((name, [str(stop) for stop in items]))
    return routes


def _listed(items: object) -> list:
    if isinstance(items, str) or not isinstance(items, Iterable):
        raise InputError(f"start_from must be a plan or routes of stop ids, not {items!r}.")
    return list(items)


@dataclass(frozen=True)
class Earlier:
    """An earlier plan's routes as nodes of today's problem, by the vehicle that they start on."""

    stops: tuple[str, ...]  # all that it served, ordered today or not
    routes: list[list[int]]
    names: list[str]

    @classmethod
    def of(cls, given: Named, objective: Objective, roster: Sequence[str]) -> "Earlier":
        """A route keeps its vehicle if that is in the `roster`, or if there is no roster."""
        problem = objective.problem
        stops = dict.fromkeys(stop for _, route in given for stop in route)
        stops.pop(problem.ids[0], None)
        unseen = {stop: node for node, stop in enumerate(problem.ids) if node}
        kept: list[tuple[str, list[int]]] = []
        taken: set[str] = set()
        for name, route in given:
            if nodes := [unseen.pop(stop) for stop in dict.fromkeys(route) if stop in unseen]:
                is_free = name not in taken and (name in roster or not roster)
                kept.append((name if is_free else "", nodes))
                taken.add(name)
        if not problem.fleet.named:
            while len(kept) > (problem.fleet.vehicles or len(kept)):
                kept.remove(min(kept, key=lambda pair: (bool(roster and pair[0]), len(pair[1]))))
            return cls(tuple(stops), [nodes for _, nodes in kept], [name for name, _ in kept])
        own = {problem.fleet.kind_of(name): nodes for name, nodes in kept if name}
        own |= assign(objective, [nodes for name, nodes in kept if not name], own)
        return cls(tuple(stops), [own.get(k, []) for k in range(len(roster))], list(roster))

    def changes(self, problem: Problem, routes: NodeRoutes) -> Changes:
        """What `routes`, which are by vehicle too, do differently."""
        added, moved, reordered, before = [], [], [], set(self.stops)
        for vehicle, route in enumerate(routes):
            old = self.routes[vehicle] if vehicle < len(self.routes) else []
            in_place, on_route = in_order(old, route), set(old)
            for node in route:
                if problem.ids[node] not in before:
                    added.append(problem.ids[node])
                elif node not in on_route:
                    moved.append(problem.ids[node])
                elif node not in in_place:
                    reordered.append(problem.ids[node])
        served = {problem.ids[node] for route in routes for node in route}
        dropped = (stop for stop in self.stops if stop not in served)
        return Changes(tuple(added), tuple(dropped), tuple(moved), tuple(reordered))
