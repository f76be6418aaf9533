"""The search's public functions."""

from collections.abc import Iterable, Sequence
from functools import cache
from typing import Any, Literal, cast, get_args

import numpy as np

from hybrid_vrp.diagnosis import impossibility
from hybrid_vrp.errors import InfeasibleError, InputError
from hybrid_vrp.plan import NodeRoutes, plan_cost
from hybrid_vrp.problem import Problem
from hybrid_vrp.relaxation import relaxed
from hybrid_vrp.search import annealing, routing_runs
from hybrid_vrp.search.budget import Budget
from hybrid_vrp.search.chain import Chain
from hybrid_vrp.search.costs import Costs
from hybrid_vrp.search.draft import Draft
from hybrid_vrp.search.feasible import change_costs, feasible_starts, first_feasible
from hybrid_vrp.search.instance import prepare
from hybrid_vrp.search.objective import Objective
from hybrid_vrp.search.replanning import change_least
from hybrid_vrp.search.rich import runs
from hybrid_vrp.search.rich.starts import first_draft
from hybrid_vrp.search.savings import savings_routes

Search = Literal["auto", "ortools"]

DEFAULT_BUDGET = Budget()
DESCENT_SHARE = 0.1  # the most of the time that is held back for the last descent
DRAFT_SECONDS = 3e-6  # for each stop, to make a plan ready for that descent
SERVING_SHARE = 0.4  # of the time, to look for a plan with every stop where some may be left out
NOT_FOUND = "no feasible plan was found, though one may exist."
REPAIR_ITERATIONS_PER_NODE = 200


def minimise(
    objective: Objective,
    starts: Sequence[NodeRoutes],
    *,
    search: Search = "auto",
    budget: Budget = DEFAULT_BUDGET,
    seed: int = 0,
    workers: int = 1,
    max_distance: float | None = None,
    allow_unserved: bool = False,
) -> list[list[int]]:
    """Find feasible routes of low total cost, never dearer than a feasible start.

    In a named fleet, route `k` is that of vehicle `k`, and is empty if that stays home.

    Parameters
    ----------
    starts
        Routes to search from. They may break any limit and lack stops, and there may be none.
    search
        "auto" is a compiled loop and then one OR-Tools descent; "ortools" is OR-Tools alone, once
        a start is feasible.
    workers
        Threads for a compiled loop, or processes for OR-Tools. Without a deadline, they do not
        change the result.
    max_distance
        A cap on the plan's true distance, with the tolerance of a route's length.
    allow_unserved
        Whether to return the routes that serve most stops, if none are found that serve all.

    Raises
    ------
    InfeasibleError
        If a simple count rules out every plan, or if none was found.
    """
    if search not in get_args(Search):
        raise InputError(f'search must be auto or ortools, not "{search}".')
    if workers < 1:
        raise InputError(f"workers must be 1 or more, not {workers}.")
    problem, rng = objective.problem, np.random.default_rng(seed)
    if not allow_unserved:
        problem.check_solvable()
    if not problem.num_stops:
        return []
    may_fit = not (allow_unserved and impossibility(problem))
    serving = budget.share(SERVING_SHARE) if allow_unserved else budget
    seconds, setup = budget.seconds_left(), DRAFT_SECONDS * problem.num_stops
    held_back = min((routing_runs.DESCENT_SECONDS + setup) / (seconds or 1), DESCENT_SHARE)
    looping = budget.share(1 - held_back)

    routes = None
    if problem.plain and may_fit:
        costs = cast(Costs, objective.costs)
        instance = prepare(relaxed(problem), costs, max_distance)
        feasible = feasible_starts(instance, costs, starts, serving, rng)
        if search == "auto" and (feasible or not allow_unserved):
            origins = feasible or [savings_routes(instance, costs)]
            annealed = annealing.search(instance, costs, origins, looping, rng, workers)
            feasible = [_cheapest(costs, [annealed, *feasible[:1]])]
        if feasible or not allow_unserved:
            routes = _cheapest(costs, feasible)
            if budget.seconds_left() <= setup:
                return routes
        may_fit = False

    if routes:
        draft = Draft(objective, routes, max_distance)
    else:
        draft = first_draft(objective, starts, budget, rng, max_distance, allow_unserved)
        if may_fit or draft.num_idle:
            runs.complete(draft, serving, rng)
        if search == "auto" and draft.acceptable:
            runs.search(draft, looping, rng, workers)
    if search == "ortools" and draft.acceptable:
        routing_runs.search(draft, budget, rng, workers)
    elif draft.acceptable:
        routing_runs.descend(draft, budget, rng, all_over=False)
    routes = _answer(draft)
    return routes if problem.fleet.named else [route for route in routes if route]


def improve(
    problem: Problem, costs: Costs, starts: Sequence[NodeRoutes], **options: Any
) -> list[list[int]]:
    """`minimise` the sum of `costs`, which are 0 or more, and 0 from a node to itself."""
    return minimise(Objective(problem, costs), starts, **options)


def descend(
    objective: Objective,
    routes: NodeRoutes,
    budget: Budget,
    seed: int = 0,
    max_distance: float | None = None,
) -> list[list[int]]:
    """Routes that keep the limits, by vehicle, after OR-Tools' descent on every part of them."""
    draft = Draft(objective, routes, max_distance, allow_unserved=True)
    routing_runs.descend(draft, budget, np.random.default_rng(seed), all_over=True)
    return draft.plan()


def replan(
    objective: Objective,
    old: NodeRoutes,
    budget: Budget = DEFAULT_BUDGET,
    seed: int = 0,
    workers: int = 1,
    allow_unserved: bool = False,
) -> list[list[int]]:
    """Feasible routes by vehicle, with the fewest changes to `old` found, and then of low cost."""
    rng = np.random.default_rng(seed)
    return _answer(change_least(objective, old, budget, rng, workers, allow_unserved))


def ruin_and_recreate(
    problem: Problem, costs: Costs, start: NodeRoutes, *, iterations: int, seed: int
) -> list[list[int]]:
    """One run of the compiled loop from `start`, which may be empty or break limits.

    The problem must be plain. If the run meets no feasible routes it goes on to look for some,
    or raises `InfeasibleError`.
    """
    if not problem.plain:
        raise InputError(f"the plain loop cannot keep {problem.extras[0]}.")
    problem.check_solvable()
    if not problem.num_stops:
        return []
    instance, rng = prepare(relaxed(problem), costs), np.random.default_rng(seed)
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
        if not problem.plain:
            return improve(problem, changes, [start], budget=Budget(effort=effort))
        return ruin_and_recreate(problem, changes, start, iterations=iterations, seed=0)
    except InfeasibleError:
        return None


@cache
def warm_up(plain: bool = True) -> None:
    """Compile the loop for plain problems or the one for others, or load it from the cache."""
    problem = Problem([[0, 0], [1, 0]], windows=None if plain else [[0, 9], [0, 9]])
    improve(problem, 1 - np.eye(2, dtype=np.int32), [], budget=Budget(effort=0.01))


def _answer(draft: Draft) -> list[list[int]]:
    if draft.acceptable:
        return draft.plan()
    if draft.num_idle:
        raise InfeasibleError("no feasible plan was found with all vehicles, though one may exist.")
    stops = [f'"{draft.problem.ids[node]}"' for node in draft.missing]
    shown = ", ".join(stops[:5]) + (f" and {len(stops) - 5} more" if stops[5:] else "")
    raise InfeasibleError(f"{NOT_FOUND[:-1]}: the best attempt leaves out {shown}.")


def _cheapest(costs: Costs, candidates: Iterable[list[list[int]] | None]) -> list[list[int]]:
    found = [routes for routes in candidates if routes]
    if not found:
        raise InfeasibleError(NOT_FOUND)
    return min(found, key=lambda routes: plan_cost(costs, routes))
