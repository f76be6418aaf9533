"""The searches of one solve: on which costs, from which starts, and for how long."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np
from scipy.sparse import csr_array

from hybrid_vrp.plan import NodeRoutes, Plan, plan_cost, total_distance, violation
from hybrid_vrp.search import Budget, descend, minimise, replan
from hybrid_vrp.search.costs import costs_and_rate
from hybrid_vrp.search.objective import Objective
from hybrid_vrp.solving.clock import Clock
from hybrid_vrp.solving.earlier import Earlier
from hybrid_vrp.solving.options import Options
from hybrid_vrp.solving.task import Task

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
    options: Options
    clock: Clock
    chances: csr_array | None

    @cached_property
    def objective(self) -> Objective:
        """What the solve minimises."""
        return self._weighed(self.options.settings.beta)

    @cached_property
    def earlier(self) -> Earlier | None:
        if self.options.start_from is None:
            return None
        return Earlier.of(self.options.start_from, self.objective, self.task.problem.fleet.names)

    def run(self, plans: Sequence[NodeRoutes]) -> tuple[NodeRoutes, NodeRoutes | None]:
        """The answer, given the policy's `plans`, and the shortest routes if they are wanted."""
        options, known = self.options, bool(self.task.known)
        compare = known and (options.compare or options.max_detour is not None)
        if not self.task.day.num_stops:
            return [], None
        if self.earlier:
            routes = self._replanned(self.earlier, compare)
        elif options.mode == "neural":
            routes = self.clock.best = plans[0]
        elif self.chances is None:
            routes = self._cheapest(plans, compare=False)
            return routes, routes if compare else None
        elif options.max_detour is not None:
            return self._within_detour(plans, options.max_detour)
        else:
            routes = self._cheapest(plans, compare)
        return routes, self._shortened(routes) if compare else None

    def best_so_far(self) -> Plan | None:
        return self.task.plan(self.clock.best, None, self.earlier) if self.clock.best else None

    def _cheapest(self, plans: Sequence[NodeRoutes], compare: bool) -> NodeRoutes:
        share = (1 - compare * SHORTEST_SHARE) * self._before_areas
        budget = self.clock.budget(share, judge=self.objective.judge)
        routes = self._minimise(self.objective, self._starts(self.objective, plans), budget)
        return self._in_areas(routes, AREAS_SHARE / (AREAS_SHARE + compare * SHORTEST_SHARE))

    def _shortened(self, routes: NodeRoutes) -> NodeRoutes:
        """What `routes` become with no preferences."""
        if not self.clock.budget().seconds_left():
            return routes
        return self._minimise(self._weighed(0), [routes], self.clock.budget(effort=0.5))

    def _within_detour(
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
        low, beta = 0.0, self.options.settings.beta
        high = beta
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

    def _replanned(self, earlier: Earlier, compare: bool) -> NodeRoutes:
        objective, options, later = self.objective, self.options, itertools.count(0, -1)
        if self._keeps_areas and earlier.names:
            objective = self._with_areas(objective, earlier.names)
        # Each plan that is reported has fewer changes than the last, even if it costs more.
        budget = self.clock.budget(1 - compare * SHORTEST_SHARE, judge=lambda _: next(later))
        return replan(
            objective, earlier.routes, budget, options.seed, options.workers, options.allow_unserved
        )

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
            search=self.options.search,
            budget=budget,
            seed=self.options.seed,
            workers=self.options.workers,
            max_distance=max_distance,
            allow_unserved=self.options.allow_unserved,
        )

    def _weighed(self, beta: float) -> Objective:
        day, settings = self.task.day, replace(self.options.settings, beta=beta)
        objective = Objective(day, *costs_and_rate(day, self.chances, settings))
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
        return descend(objective, routes, self.clock.budget(share), self.options.seed, max_distance)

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
