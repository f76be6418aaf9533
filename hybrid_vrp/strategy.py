"""The searches of one solve: on which costs, from which starts, and for how long."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np
from scipy.sparse import csr_array

from hybrid_vrp.clock import Clock
from hybrid_vrp.plan import NodeRoutes, plan_cost, total_distance, violation
from hybrid_vrp.search import Budget, Search, descend, minimise, replan
from hybrid_vrp.search.costs import costs_and_rate
from hybrid_vrp.search.objective import Objective
from hybrid_vrp.settings import CostSettings
from hybrid_vrp.task import Task

STARTS_KEPT = 8
DETOUR_TRIALS, TRIAL_EFFORT = 5, 0.4
AREA_WEIGHT = 0.3  # a stop on a vehicle that never serves it costs this share of an unfamiliar arc

# Shares of the time that is left.
SHORTEST_SHARE = 0.25
AREAS_SHARE = 0.1


@dataclass(frozen=True)
class Strategy:
    """Searches for a task's routes. `chances` are the policy's arc probabilities, if they count."""

    task: Task
    chances: csr_array | None
    settings: CostSettings
    clock: Clock
    search: Search
    seed: int
    workers: int
    allow_unserved: bool

    @cached_property
    def objective(self) -> Objective:
        """What the solve minimises."""
        return self._weighed(self.settings.beta)

    def best(self, plans: Sequence[NodeRoutes], compare: bool) -> NodeRoutes:
        """The routes of least cost, searched from the best of `plans`."""
        share = (1 - compare * SHORTEST_SHARE) * self._before_areas
        budget = self.clock.budget(share, judge=self.objective.judge)
        routes = self._minimise(self.objective, self._starts(self.objective, plans), budget)
        return self._in_areas(routes, AREAS_SHARE / (AREAS_SHARE + compare * SHORTEST_SHARE))

    def shortest(self, routes: NodeRoutes) -> NodeRoutes:
        """The routes that `routes` become with no preferences, to compare them with."""
        if not self.clock.budget().seconds_left():
            return routes
        return self._minimise(self._weighed(0), [routes], self.clock.budget(effort=0.5))

    def within_detour(
        self, plans: Sequence[NodeRoutes], max_detour: float
    ) -> tuple[NodeRoutes, NodeRoutes]:
        """The most familiar routes that are not too much longer than the shortest, and those.

        It bisects beta for a familiar plan near the limit, then searches with the limit as a
        constraint. A search that must keep the limit at every step gets stuck far from the best;
        one that only weighs distance skips the plans between two betas.
        """
        clock, day, judge, plain = self.clock, self.task.day, self.objective.judge, self._weighed(0)
        budget = clock.budget(SHORTEST_SHARE, judge=plain.judge)
        shortest = self._minimise(plain, self._starts(plain, plans), budget)
        limit = (1 + max_detour) * total_distance(day, shortest)
        allowed, starts = [shortest], self._starts(self.objective, plans)
        report = clock.budget(judge=judge).report
        low, high, beta = 0.0, self.settings.beta, self.settings.beta
        for trial in range(DETOUR_TRIALS):
            if low == high or not clock.budget().seconds_left():
                break
            budget = clock.budget(1 / (DETOUR_TRIALS + 2 - trial), TRIAL_EFFORT)
            routes = self._minimise(self._weighed(beta), [*starts, *allowed], budget)
            if total_distance(day, routes) <= limit:
                allowed.append(routes)
                report(routes)
                low = beta
            else:
                high = beta
            beta = (low + high) / 2
        routes, budget = min(allowed, key=judge), clock.budget(self._before_areas, judge=judge)
        if budget.seconds_left():
            routes = self._minimise(self.objective, [routes], budget, max_distance=limit)
        return self._in_areas(routes, 1, limit), shortest

    def replanned(self, old: NodeRoutes, names: Sequence[str], compare: bool) -> NodeRoutes:
        """Feasible routes as like `old` as can be found, which the vehicles `names` drive."""
        objective, later = self.objective, itertools.count(0, -1)
        if self._keeps_areas and len(names):
            objective = self._with_areas(objective, names)
        # Each plan that is reported has fewer changes than the last, even if it costs more.
        budget = self.clock.budget(1 - compare * SHORTEST_SHARE, judge=lambda _: next(later))
        return replan(objective, old, budget, self.seed, self.workers, self.allow_unserved)

    def _minimise(
        self,
        objective: Objective,
        starts: Sequence[NodeRoutes],
        budget: Budget,
        max_distance: float | None = None,
    ) -> NodeRoutes:
        return minimise(
            objective,
            starts,
            search=self.search,
            budget=budget,
            seed=self.seed,
            workers=self.workers,
            max_distance=max_distance,
            allow_unserved=self.allow_unserved,
        )

    def _weighed(self, beta: float) -> Objective:
        day = self.task.day
        objective = Objective(
            day, *costs_and_rate(day, self.chances, replace(self.settings, beta=beta))
        )
        if beta and day.fleet.named and self._keeps_areas:
            return self._with_areas(objective, day.fleet.names)
        return objective

    def _starts(self, objective: Objective, plans: Sequence[NodeRoutes]) -> list[NodeRoutes]:
        """The cheapest few of the policy's plans, those that keep its own limits first."""
        ranked = sorted(plans, key=partial(plan_cost, objective.costs))[: 4 * STARTS_KEPT]
        ranked.sort(key=lambda routes: violation(self.task.plain_day, routes) is not None)
        return ranked[:STARTS_KEPT]

    @property
    def _keeps_areas(self) -> bool:
        return self.chances is not None and self.task.drivers.shares.nnz > 0

    @property
    def _before_areas(self) -> float:
        """The share of a search's time that is not held back for `_in_areas`."""
        return 1 - AREAS_SHARE * (self._keeps_areas and not self.task.day.fleet.named)

    def _in_areas(
        self, routes: NodeRoutes, share: float, max_distance: float | None = None
    ) -> NodeRoutes:
        """Where all vehicles are alike, the routes get their drivers first, then suit them."""
        if self._before_areas == 1 or not routes:
            return routes
        objective = self._with_areas(self.objective, self.task.drivers.name(routes))
        return descend(objective, routes, self.clock.budget(share), self.seed, max_distance)

    def _with_areas(self, objective: Objective, names: Sequence[str]) -> Objective:
        """The objective in which a stop costs less on the vehicles that usually serve it."""
        day = self.task.day
        stops = np.arange(1, day.num_nodes)
        arcs = stops, np.roll(stops, len(stops) // 2)  # far apart, so nearly all are unfamiliar
        unfamiliar = np.median(
            objective.costs[arcs] - objective.per_distance * day.distances(*arcs)
        )
        bonuses = AREA_WEIGHT * max(unfamiliar, 0) * self.task.drivers.shares_of(names)
        return replace(objective, bonuses=bonuses)
