"""Neural mode: the best of the policy's own plans, with no search and no repair."""

import math
import time
from functools import partial

from hybrid_vrp.errors import InfeasibleError
from hybrid_vrp.evidence import Archive
from hybrid_vrp.plan import NodeRoutes, plan_cost, violation
from hybrid_vrp.policy.inference import SAMPLES, STARTS, Effort, propose
from hybrid_vrp.policy.network import Policy
from hybrid_vrp.problem import Problem
from hybrid_vrp.search.costs import distance_costs, preference_costs
from hybrid_vrp.settings import CostSettings

MULTI_START = Effort(cells=64_000, least=32, most=800)
RETRIES = Effort(cells=16_000, least=16, most=512)
RETRY_TEMPERATURES = (1.0, 1.5, 2.0, 3.0, 4.0, 6.0)


def best_rollout(
    policy: Policy,
    problem: Problem,
    known: Archive | None,
    settings: CostSettings,
    seed: int,
    deadline: float,
) -> NodeRoutes:
    """The feasible rollout of least cost. If none keeps the fleet's limits, it samples more."""
    roll = partial(propose, policy, problem, known, seed=seed)
    plans: list[list[list[int]]] = []
    if known:
        proposal = roll(SAMPLES, temperature=1.0)
        costs = preference_costs(problem, proposal.probabilities(settings.rollout_weight), settings)
        plans += proposal.plans
    else:
        costs = distance_costs(problem)
        if deadline < math.inf:  # a few whole plans first, since the clock may cut the rest short
            plans += roll(STARTS).plans
    plans += roll(MULTI_START, deadline=deadline).plans

    for retry, heat in enumerate((*RETRY_TEMPERATURES, None), start=1):
        for routes in sorted(plans, key=partial(plan_cost, costs)):
            if violation(problem, routes) is None:
                return routes
        if heat is None or time.perf_counter() > deadline:
            break
        plans = roll(RETRIES, temperature=heat, seed=seed + retry, deadline=deadline).plans
    raise InfeasibleError(
        "no rollout of the policy keeps the fleet's limits; hybrid mode can repair them."
    )
