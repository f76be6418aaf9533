"""From routes that break limits to routes that keep them."""

import numpy as np

from hybrid_vrp.plan import NodeRoutes, giant_tour
from hybrid_vrp.search.budget import Budget
from hybrid_vrp.search.chain import Chain
from hybrid_vrp.search.instance import Costs, Instance

# Temperatures of the attempts, in `Instance.scale`. The cold one stays near the start; the hottest
# ignore costs and only pack.
TEMPERATURES = (0.05, 1.0, 1e2, 1e4, 1.0, 1e2, 1e4, 1e5)
ITERATIONS_PER_NODE = 300  # in each attempt
SLICE_ITERATIONS = 20
GRACE_ITERATIONS = 20_000  # spent even after the deadline: a plan a little late beats none

NEW_ARC_COST = 2**24
TIE_BREAK = 2**16  # a few hundred of the dearest arcs weigh less than one arc that is not kept


def first_feasible(
    instance: Instance, start: NodeRoutes, budget: Budget, rng: np.random.Generator
) -> list[list[int]] | None:
    """The first feasible routes met from `start`. None if the search gives up."""
    spent = 0
    for temperature in TEMPERATURES:
        chain = Chain(instance, start, rng)
        for _ in range(0, ITERATIONS_PER_NODE * len(instance.loads), SLICE_ITERATIONS):
            if routes := chain.best_routes():
                return routes
            if spent >= GRACE_ITERATIONS and not budget.seconds_left():
                return None
            chain.anneal(SLICE_ITERATIONS, temperature, temperature)
            spent += SLICE_ITERATIONS
    return None


def change_costs(costs: Costs, start: NodeRoutes) -> Costs:
    """Costs that count the arcs which `start` lacks, with `costs` to break ties."""
    changes = (costs * np.float32(TIE_BREAK / max(int(costs.max()), 1))).astype(np.int32)
    changes += NEW_ARC_COST
    tour = giant_tour([[node for node in route if 0 < node < len(costs)] for route in start])
    changes[tour[:-1], tour[1:]] = 0
    np.fill_diagonal(changes, 0)
    return changes
