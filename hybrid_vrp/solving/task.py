"""A problem in the form that the policy and the search take, and the way back to a plan."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from hybrid_vrp import diagnosis
from hybrid_vrp.drivers import Drivers
from hybrid_vrp.errors import InfeasibleError
from hybrid_vrp.evidence import Archive
from hybrid_vrp.geometry import Ints
from hybrid_vrp.ordering import canonical_order
from hybrid_vrp.plan import NodeRoutes, Plan, giant_tour
from hybrid_vrp.problem import Problem
from hybrid_vrp.relaxation import relaxed, unnamed, with_enough_vehicles
from hybrid_vrp.solving.earlier import Earlier
from hybrid_vrp.solving.familiarity import with_arcs


@dataclass(frozen=True)
class Task:
    """One problem to solve. Routes are nodes of `day`; in a named fleet, route k is vehicle k's.

    Attributes
    ----------
    day
        The stops that can be served, in an order of their own: node `i` is `order[i]` of `problem`.
    known
        The days before it, if there are any.
    unservable
        Why each of the other nodes of `problem` cannot be served.
    """

    problem: Problem
    day: Problem
    order: Ints
    known: Archive | None
    unservable: dict[int, str]

    @classmethod
    def of(cls, problem: Problem, archive: Archive | None, allow_unserved: bool = False) -> "Task":
        """Raises `InfeasibleError` if a count proves that there is no plan."""
        if not allow_unserved:
            problem.check_solvable()
        unservable = diagnosis.unservable(problem) if allow_unserved else {}
        known = (archive and archive.known_on(problem)) or None
        order = canonical_order(problem, known.last_visits(problem) if known else None)
        order = order[~np.isin(order, list(unservable))]
        day = unnamed(problem.select(order))
        if allow_unserved and (reason := diagnosis.idle_vehicles(day)):
            raise InfeasibleError(f"{reason}.")
        return cls(problem, day, order, known, unservable)

    @cached_property
    def plain_day(self) -> Problem:
        """What the policy is asked."""
        return with_enough_vehicles(relaxed(self.day))

    @cached_property
    def drivers(self) -> Drivers:
        history = self.known.history if self.known else None
        return Drivers.of(self.day, history, self.problem.fleet.names)

    def plan(
        self, routes: NodeRoutes, shortest: NodeRoutes | None = None, earlier: Earlier | None = None
    ) -> Plan:
        """The checked plan of `routes`, with all that is known of them."""
        plan = self._checked(routes, earlier)
        if earlier:
            plan = replace(plan, changes=earlier.changes(self.day, routes))
        if not self.known:
            return plan
        described = with_arcs(self.problem, plan.routes, self.known)
        familiar = [arc.familiar for route in described for arc in route.arcs]
        plan = replace(plan, routes=described, familiar_share=float(np.mean(familiar or [True])))
        if shortest is None:
            return plan
        other = self._checked(shortest)
        if other.unserved != plan.unserved:  # plans for other stops do not compare
            return plan
        if other.cost >= plan.cost:
            return replace(plan, shortest_distance=plan.distance, shortest_routes=plan.routes)
        described = with_arcs(self.problem, other.routes, self.known)
        return replace(plan, shortest_distance=other.distance, shortest_routes=described)

    def _checked(self, routes: NodeRoutes, earlier: Earlier | None = None) -> Plan:
        day = self.day
        if not (day.fleet.named or earlier):
            routes = sorted(map(list, routes))
        names = day.fleet.names or self.drivers.name(routes, earlier.names if earlier else ())
        used = {vehicle: list(route) for vehicle, route in enumerate(routes) if len(route)}
        missing = np.setdiff1d(np.arange(day.num_nodes), giant_tour(routes))
        reasons = {self.problem.ids[node]: why for node, why in self.unservable.items()}
        reasons |= {day.ids[n]: why for n, why in diagnosis.omissions(day, used, missing).items()}
        place = {name: number for number, name in enumerate(self.drivers.names)}
        listed = list(used)
        if self.drivers.is_roster or not earlier:
            listed.sort(key=lambda vehicle: place.get(names[vehicle], len(place)))
        nodes = [self.order[used[vehicle]].tolist() for vehicle in listed]
        return Plan.from_nodes(self.problem, nodes, [names[k] for k in listed], reasons)
