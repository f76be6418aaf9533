"""The search's public functions."""

from collections.abc import Sequence
from typing import Literal, get_args

import numpy as np

from hybrid_vrp.errors import InfeasibleError, InputError
from hybrid_vrp.plan import NodeRoutes
from hybrid_vrp.problem import Problem
from hybrid_vrp.search import annealing
from hybrid_vrp.search.budget import Budget
from hybrid_vrp.search.chain import Chain, tidy
from hybrid_vrp.search.feasible import change_costs, first_feasible
from hybrid_vrp.search.instance import Costs, prepare, total_cost

Search = Literal["auto", "ortools"]
DEFAULT_BUDGET = Budget()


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
    """Find feasible routes of low total cost, never worse than a feasible start."""
    if search not in get_args(Search):
        raise InputError(f'search must be auto or ortools, not "{search}".')
    problem.check_solvable()
    if not problem.num_stops:
        return []
    instance, rng = prepare(problem, costs, max_distance), np.random.default_rng(seed)
    ranked = sorted((tidy(instance, s) for s in starts), key=lambda s: total_cost(costs, s)) or [[]]
    found = [Chain(instance, start, rng).best_routes() for start in ranked]
    found.append(annealing.search(instance, ranked, budget, rng, workers))
    feasible = [r for r in found if r] or [first_feasible(instance, ranked[0], budget, rng) or []]
    if not feasible[0]:
        raise InfeasibleError("no feasible plan was found, though one may exist.")
    return min(feasible, key=lambda routes: total_cost(costs, routes))


def ruin_and_recreate(
    problem: Problem, costs: Costs, start: NodeRoutes, *, iterations: int, seed: int
) -> list[list[int]]:
    """One run of the compiled loop from `start`, which may be empty or break limits."""
    if not problem.num_stops:
        return []
    instance, rng = prepare(problem, costs), np.random.default_rng(seed)
    chain = Chain(instance, start, rng)
    annealing.cool([chain], iterations)
    routes = chain.best_routes() or first_feasible(instance, start, Budget(), rng)
    if routes is None:
        raise InfeasibleError("no feasible plan was found, though one may exist.")
    return routes


def repair(problem: Problem, costs: Costs, start: NodeRoutes) -> list[list[int]] | None:
    """Feasible routes that keep as many arcs of `start` as the search can, or None."""
    try:
        changes = change_costs(costs, start)
        return ruin_and_recreate(problem, changes, start, iterations=50 * len(costs), seed=0)
    except InfeasibleError:
        return None


def warm_up() -> None:
    """Compile the search, or load it from the cache, so that the next call starts at once."""
    improve(Problem([[0, 0], [1, 0]]), 1 - np.eye(2, dtype=np.int32), [])
