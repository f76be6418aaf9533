"""The most familiar plan that stays within a limit on its distance."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from scipy.sparse import csr_array

from hybrid_vrp.clock import Clock
from hybrid_vrp.plan import NodeRoutes, plan_cost, total_distance
from hybrid_vrp.problem import Problem
from hybrid_vrp.search.costs import preference_costs
from hybrid_vrp.settings import CostSettings

TRIALS = 5
TRIAL_EFFORT = 0.4


def within_detour(
    problem: Problem,
    probabilities: csr_array,
    settings: CostSettings,
    starts: list[NodeRoutes],
    shortest: NodeRoutes,
    limit: float,
    improve: Callable[..., list[list[int]]],
    clock: Clock,
) -> NodeRoutes:
    """Bisect beta for a familiar plan near the limit, then search with the limit as a constraint.

    A search that must keep the limit at every step gets stuck far from the best; one that only
    weighs distance skips the plans between two betas. Together they miss little.
    """
    costs = preference_costs(problem, probabilities, settings)
    allowed, judge = [shortest], partial(plan_cost, costs)
    report = clock.budget(judge=judge).report
    low, high, beta = 0.0, settings.beta, settings.beta
    for trial in range(TRIALS):
        if not clock.budget().seconds_left():
            return min(allowed, key=judge)
        weighed = preference_costs(problem, probabilities, replace(settings, beta=beta))
        budget = clock.budget(1 / (TRIALS + 2 - trial), TRIAL_EFFORT)
        routes = improve(weighed, [*starts, *allowed], budget=budget)
        if total_distance(problem, routes) <= limit:
            allowed.append(routes)
            report(routes)
            low = beta
        else:
            high = beta
        if low == high:
            break
        beta = (low + high) / 2
    best = min(allowed, key=judge)
    return improve(costs, [best], budget=clock.budget(judge=judge), max_distance=limit)
