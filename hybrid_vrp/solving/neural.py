"""Neural mode: the best of the policy's own plans, with no search and no repair."""

import math
import time
from collections.abc import Callable
from functools import partial

from hybrid_vrp.errors import InfeasibleError
from hybrid_vrp.evidence import Archive
from hybrid_vrp.plan import NodeRoutes, giant_tour, plan_cost, total_distance, violation
from hybrid_vrp.policy.features import in_square
from hybrid_vrp.policy.inference import SAMPLES, STARTS, Effort, propose
from hybrid_vrp.policy.network import Policy
from hybrid_vrp.problem import Problem
from hybrid_vrp.search.costs import preference_costs
from hybrid_vrp.settings import CostSettings

MULTI_START = Effort(cells=48_000, least=24, most=800)
# For distance alone, the best rollout of each sector beats the best of the whole, and comes sooner.
IN_SECTORS = MULTI_START._replace(sector_stops=250)
RETRIES = Effort(cells=16_000, least=16, most=512)
RETRY_TEMPERATURES = (1.0, 1.5, 2.0, 3.0, 4.0, 6.0)

Judge = Callable[[NodeRoutes], float]  # lower is better


def best_rollout(
    policy: Policy,
    problem: Problem,
    known: Archive | None,
    settings: CostSettings,
    seed: int,
    deadline: float,
) -> NodeRoutes:
    """The feasible rollout of least cost. If none keeps the fleet's limits, it samples more."""
    roll = partial(propose, policy, problem, known, seed=seed, with_probabilities=False)
    plans: list[list[list[int]]] = []
    judge: Judge = partial(total_distance, problem)
    if known and not policy.config.blind:
        proposal = roll(SAMPLES, temperature=1.0, with_probabilities=True)
        costs = preference_costs(problem, proposal.probabilities(settings.rollout_weight), settings)
        plans, judge = proposal.plans, partial(plan_cost, costs)
    else:
        if known:
            judge = _paper_judge(problem, known, settings.beta)
        if deadline < math.inf:  # a few whole plans first, since the clock may cut the rest short
            plans += roll(STARTS).plans
    plans += roll(MULTI_START if known else IN_SECTORS, deadline=deadline).plans

    for retry, heat in enumerate((*RETRY_TEMPERATURES, None), start=1):
        for routes in sorted(plans, key=judge):
            if violation(problem, routes) is None:
                return routes
        if heat is None or time.perf_counter() > deadline:
            break
        plans = roll(RETRIES, temperature=heat, seed=seed + retry, deadline=deadline).plans
    raise InfeasibleError(
        "no rollout of the policy keeps the fleet's limits; hybrid mode can repair them."
    )


def _paper_judge(problem: Problem, known: Archive, beta: float) -> Judge:
    """Minus the paper's reward (Eq. 2), with the earlier days as Eq. 3's historical plans."""
    frequencies, unit = known.arc_frequencies(problem), in_square(problem.points)[1].item()

    def judge(routes: NodeRoutes) -> float:
        tour = giant_tour(routes)
        missing = len(tour) - 1 - frequencies[tour[:-1], tour[1:]].sum() if routes else 0.0
        return (1 - beta) * total_distance(problem, routes) / unit + beta * missing

    return judge
