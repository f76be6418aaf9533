"""Each compared method's tours [B, S, T] on the protocol's instances: one a start, or just one."""

import datetime
from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import Any

import numpy as np
import torch

from hybrid_vrp.geometry import Ints
from hybrid_vrp.history import Day, History
from hybrid_vrp.plan import NodeRoutes, giant_tour, split_tour
from hybrid_vrp.policy.features import pad_and_join
from hybrid_vrp.policy.model import Model
from hybrid_vrp.policy.network import Policy
from hybrid_vrp.problem import Problem
from hybrid_vrp.search import ruin_and_recreate
from hybrid_vrp.simulation.paper import CUSTOMERS, Instances, nearest_neighbour
from hybrid_vrp.solver import Solver
from hybrid_vrp.training.paper import greedy_tours, lesson_of

FIRST_DATE = datetime.date(2025, 1, 1)
SEARCH_ITERATIONS = 250 * CUSTOMERS


def by_policy(policy: Policy, instances: Instances) -> Ints:
    return greedy_tours(policy, lesson_of(instances).batch.to(policy.device)).cpu().numpy()


def by_nearest_neighbour(instances: Instances) -> Ints:
    """The simulated planner's own rule, on true distances, from each start, nearest first."""
    distances = instances.distances.repeat(CUSTOMERS, axis=0)
    demands = instances.demands.repeat(CUSTOMERS, axis=0)
    first = 1 + instances.distances[:, 0, 1:].argsort(kind="stable").ravel()
    return nearest_neighbour(distances, demands, first).reshape(len(instances.ids), CUSTOMERS, -1)


def by_costs(costs: Callable[[Problem], Any], instances: Instances, first_day: int) -> Ints:
    """The cheapest plan under a baseline's costs, on days that follow those it learned from."""

    def plan(index: int) -> NodeRoutes:
        problem = _dated(instances.problem(index), first_day + index % 7)
        return ruin_and_recreate(problem, costs(problem), [], iterations=SEARCH_ITERATIONS, seed=0)

    return _as_tours(instances, map(plan, range(len(instances.ids))))


def by_default_model(mode: Any, instances: Instances, device: str) -> Ints:
    """The shipped model, with each instance's 30 plans in a random order as its history."""
    model, rng = Model.of(None), np.random.default_rng(0)

    def plan(index: int) -> NodeRoutes:
        problem, plans = instances.problem(index), rng.permutation(instances.plans[index])
        past = History(Day(_dated(problem, day), split_tour(x)) for day, x in enumerate(plans))
        solver = Solver(model, history=past, device=device)
        return solver.solve(problem, mode=mode, compare=False, workers=1).nodes

    return _as_tours(instances, map(plan, range(len(instances.ids))))


def as_history(instances: Instances) -> History:
    """One instance a day, each with its planner's own plan."""
    return History(
        Day(_dated(instances.problem(day), day), split_tour(plans[0]))
        for day, plans in enumerate(instances.plans)
    )


def _dated(problem: Problem, day: int) -> Problem:
    return replace(problem, date=FIRST_DATE + datetime.timedelta(day))


def _as_tours(instances: Instances, plans: Iterable[NodeRoutes]) -> Ints:
    """The released count needs routes in an order. They go nearest first, like the planner's."""
    tours = [
        torch.from_numpy(giant_tour(sorted(routes, key=lambda route: from_depot[route[0]])))
        for routes, from_depot in zip(plans, instances.distances[:, 0], strict=True)
    ]
    return pad_and_join([tour[None, None] for tour in tours]).numpy()
