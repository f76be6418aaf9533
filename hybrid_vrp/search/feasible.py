"""From routes that break limits to routes that keep them."""

from collections.abc import Sequence

import numpy as np

from hybrid_vrp.plan import NodeRoutes, giant_tour, plan_cost
from hybrid_vrp.search.budget import Budget
from hybrid_vrp.search.chain import Chain
from hybrid_vrp.search.costs import MAX_COST, Costs, SparseCosts
from hybrid_vrp.search.instance import Instance
from hybrid_vrp.search.savings import savings_routes
from hybrid_vrp.search.state import NO_COST

NUM_REPAIRED = 3  # of the starts that break a limit, only the cheapest are worth their repair
PREPARING_SHARE = 0.05  # of the time, after which further starts are only checked, not repaired

# Temperatures of the attempts, in `Instance.scale`. The cold one stays near the start; the hottest
# ignore costs and only pack.
TEMPERATURES = (0.05, 1.0, 1e2, 1e4, 1.0, 1e2, 1e4, 1e5)
ITERATIONS_PER_NODE = 1000  # in each attempt
SLICE_ITERATIONS = 5000
GRACE_ITERATIONS = 30_000  # spent even after the deadline: a plan a little late beats none

NEW_ARC_COST = 2**24
TIE_BREAK = 2**16  # a few hundred of the dearest arcs weigh less than one arc that is not kept


def feasible_starts(
    instance: Instance,
    costs: Costs,
    starts: Sequence[NodeRoutes],
    budget: Budget,
    rng: np.random.Generator,
) -> list[list[list[int]]]:
    """The feasible ones among `starts` and a savings plan, and a few repairs, cheapest first."""
    given = [start for start in starts if any(map(len, start))]
    chains = [Chain(instance, start, rng) for start in (*given, savings_routes(instance, costs))]
    feasible = [routes for chain in chains if (routes := chain.best_routes())]
    broken = sorted((c for c in chains if c.best_cost == NO_COST), key=lambda chain: chain.cost)
    for routes in feasible:
        budget.report(routes)
    spare = budget.share(PREPARING_SHARE)
    for chain in broken[:NUM_REPAIRED]:
        if feasible and not spare.seconds_left():
            break
        routes = first_feasible(chain, spare if feasible else budget)
        if routes is None:
            break
        feasible.append(routes)
        budget.report(routes)
    return sorted(feasible, key=lambda routes: plan_cost(costs, routes))


def first_feasible(start: Chain, budget: Budget) -> list[list[int]] | None:
    """The first feasible routes met from a new chain. None if the search gives up."""
    spent, iterations = 0, ITERATIONS_PER_NODE * len(start.stops)
    for temperature in TEMPERATURES:
        chain = start.fork()
        for _ in range(0, iterations, SLICE_ITERATIONS):
            chain.anneal(SLICE_ITERATIONS, temperature, temperature, goal=NO_COST - 1)
            spent += SLICE_ITERATIONS
            if routes := chain.best_routes():
                return routes
            if spent >= GRACE_ITERATIONS and not budget.seconds_left():
                return None
    return None


def change_costs(costs: Costs, start: NodeRoutes) -> Costs:
    """Costs that count the arcs which `start` lacks, with `costs` to break ties."""
    tour = giant_tour([[node for node in route if 0 < node < len(costs)] for route in start])
    if isinstance(costs, SparseCosts):
        reach = costs.problem.distances(0, np.arange(len(costs))).max() or MAX_COST
        kept = np.array([tour[:-1], tour[1:], np.zeros_like(tour[1:])])
        return SparseCosts(costs.problem, TIE_BREAK / (2 * reach), NEW_ARC_COST, NEW_ARC_COST, kept)
    changes = (costs * np.float32(TIE_BREAK / max(int(costs.max()), 1))).astype(np.int32)
    changes += NEW_ARC_COST
    changes[tour[:-1], tour[1:]] = 0
    np.fill_diagonal(changes, 0)
    return changes
