"""The search's public functions."""

from collections.abc import Iterable, Sequence
from functools import cache
from typing import Literal, get_args

import numpy as np

from hybrid_vrp.errors import InfeasibleError, InputError
from hybrid_vrp.plan import NodeRoutes, plan_cost
from hybrid_vrp.problem import Problem
from hybrid_vrp.search import annealing, sweep
from hybrid_vrp.search.budget import Budget
from hybrid_vrp.search.chain import Chain
from hybrid_vrp.search.costs import Costs
from hybrid_vrp.search.feasible import change_costs, feasible_starts, first_feasible
from hybrid_vrp.search.instance import prepare
from hybrid_vrp.search.savings import savings_routes

Search = Literal["auto", "ortools"]

DEFAULT_BUDGET = Budget()
DESCENT_SHARE = 0.1  # the most of the time that is held back for the last descent
REPAIR_ITERATIONS_PER_NODE = 200


def improve(
    problem: Problem,
    costs: Costs,
    starts: Sequence[NodeRoutes],
    *,
    search: Search = "auto",
    budget: Budget = DEFAULT_BUDGET,
    seed: int = 0,
    workers: int = 1,
    max_distance: float | None = None,
) -> list[list[int]]:
    """Find feasible routes of low total cost, never dearer than a feasible start.

    Parameters
    ----------
    costs
        The cost from each node (row) to each node (column): 0 or more, and 0 on the diagonal.
    starts
        Routes to search from. They may break any limit and lack stops, and there may be none.
    search
        "auto" is the compiled loop and then one OR-Tools descent; "ortools" is OR-Tools alone.
    workers
        Threads for the compiled loop. Without a deadline, they do not change the result.
    max_distance
        A cap on the plan's true distance, with the tolerance of a route's length.

    Raises
    ------
    InfeasibleError
        If a simple count rules out every plan, or if none was found.
    """
    if search not in get_args(Search):
        raise InputError(f'search must be auto or ortools, not "{search}".')
    if workers < 1:
        raise InputError(f"workers must be 1 or more, not {workers}.")
    problem.check_solvable()
    if not problem.num_stops:
        return []
    if search == "ortools":
        costs = np.asarray(costs)
    instance, rng = prepare(problem, costs, max_distance), np.random.default_rng(seed)
    feasible = feasible_starts(instance, costs, starts, budget, rng)
    if search == "ortools":
        return sweep.search(instance, _cheapest(costs, feasible), budget, rng)

    seconds = budget.seconds_left()
    share = 1 - min(sweep.DESCENT_SECONDS / seconds, DESCENT_SHARE) if seconds else 1
    origins = feasible or [savings_routes(instance, costs)]
    annealed = annealing.search(instance, costs, origins, budget.share(share), rng, workers)
    routes = _cheapest(costs, [annealed, *feasible[:1]])
    if not (len(instance.costs) and budget.seconds_left()):
        return routes
    return sweep.descend(instance, routes, budget, rng)


def ruin_and_recreate(
    problem: Problem, costs: Costs, start: NodeRoutes, *, iterations: int, seed: int
) -> list[list[int]]:
    """One run of the compiled loop from `start`, which may be empty or break limits.

    If the run meets no feasible routes it goes on to look for some, or raises `InfeasibleError`.
    """
    problem.check_solvable()
    if not problem.num_stops:
        return []
    instance, rng = prepare(problem, costs), np.random.default_rng(seed)
    origin = Chain(
        instance, start if any(map(len, start)) else savings_routes(instance, costs), rng
    )
    chain = origin.fork()
    annealing.cool(chain, iterations)
    return _cheapest(costs, [chain.best_routes() or first_feasible(origin, Budget())])


def repair(
    problem: Problem, costs: Costs, start: NodeRoutes, effort: float = 1.0
) -> list[list[int]] | None:
    """Feasible routes with as few arcs beyond those of `start` as found, or None if none is found.

    Among such routes it prefers those of low `costs`. A feasible start keeps all its arcs.
    """
    iterations = round(effort * REPAIR_ITERATIONS_PER_NODE * problem.num_nodes)
    changes = change_costs(costs, start)
    try:
        return ruin_and_recreate(problem, changes, start, iterations=iterations, seed=0)
    except InfeasibleError:
        return None


@cache
def warm_up() -> None:
    """Compile the search, or load it from the cache, so that the next call starts at once."""
    improve(Problem([[0, 0], [1, 0]]), 1 - np.eye(2, dtype=np.int32), [])


def _cheapest(costs: Costs, candidates: Iterable[list[list[int]] | None]) -> list[list[int]]:
    found = [routes for routes in candidates if routes]
    if not found:
        raise InfeasibleError("no feasible plan was found, though one may exist.")
    return min(found, key=lambda routes: plan_cost(costs, routes))
