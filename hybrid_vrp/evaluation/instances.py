"""A benchmark instance as its best-known solution reads it."""

import math
import re
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple, get_args

from hybrid_vrp.errors import InputError
from hybrid_vrp.geometry import Rounding
from hybrid_vrp.io import Solution, read_problem, read_solution
from hybrid_vrp.plan import Route, violation
from hybrid_vrp.problem import Problem

# In these sets the fleet is part of the problem, but only the name states it. With more vehicles,
# some have shorter plans than their optimum.
FLEET_IN_NAME = re.compile(r"[ABEFMP]-n\d+-k([1-9]\d*)")

# The mixed-fleet files hold their costs in hundredths, to keep them whole; their solutions do not.
HUNDREDTHS = 100


class Instance(NamedTuple):
    """`note` says why there is no `problem`, or no `best_known` cost that can be trusted."""

    path: Path
    problem: Problem | None
    best_known: float | None = None
    note: str = ""

    @property
    def size(self) -> int:
        return self.problem.num_stops if self.problem else 0


def read_instance(path: Path, rounding: Rounding | None = None) -> Instance:
    """Read `path` with the rounding of the .sol file beside it, unless `rounding` is given."""
    try:
        problem = read_problem(path, rounding=rounding)
        if (named := FLEET_IN_NAME.fullmatch(path.stem)) and problem.fleet.vehicles is None:
            problem = problem.with_fleet(replace(problem.fleet, vehicles=int(named[1])))
    except InputError as error:
        return Instance(path, None, note=str(error))
    except MemoryError:
        return Instance(path, None, note="too large for this machine's memory")
    if not path.with_suffix(".sol").exists():
        return Instance(path, problem, note="no .sol file")
    try:
        solution = read_solution(path.with_suffix(".sol"))
    except InputError as error:
        return Instance(path, problem, note=f"faulty .sol file: {error}")

    theirs, cost = _as_solved(problem, solution)
    fault = violation(theirs, solution.routes, _vehicles(problem, solution))
    if fault is None:
        recomputed = _cost(theirs, solution)
        if cost is None:
            cost = recomputed
        elif not _agree(cost, recomputed):
            fault = f"its routes add up to {recomputed:.10g}"
    if fault:
        return Instance(path, problem if rounding else theirs, cost, f"faulty .sol file: {fault}")
    if rounding and theirs.rounding != problem.rounding:
        return Instance(path, problem, cost, f"the .sol file's rounding is {theirs.rounding}")
    return Instance(path, theirs, cost)


def _as_solved(problem: Problem, solution: Solution) -> tuple[Problem, float | None]:
    """Find the rounding and unit in which the routes have their stated cost: no header tells."""
    stated = solution.cost
    visited = {node for route in solution.routes for node in route}
    known = set(_vehicles(problem, solution)) <= set(problem.fleet.names or [""])
    if stated is None or not known or not visited <= set(range(problem.num_nodes)):
        return problem, stated
    others = get_args(Rounding) if problem.matrix is None else ()
    for rounding in (problem.rounding, *others):
        candidate = replace(problem, rounding=rounding)
        cost = _cost(candidate, solution)
        if _agree(stated, cost):
            return candidate, stated
        if problem.fleet.named and _agree(stated, cost / HUNDREDTHS):
            return candidate, cost
    return replace(problem, rounding="none") if others and stated % 1 else problem, stated


def _vehicles(problem: Problem, solution: Solution) -> list[str]:
    return solution.vehicles if problem.fleet.named else [""] * len(solution.routes)


def _cost(problem: Problem, solution: Solution) -> float:
    driven = zip(solution.routes, _vehicles(problem, solution), strict=True)
    return sum(Route.from_nodes(problem, route, vehicle).cost for route, vehicle in driven)


def _agree(stated: float, recomputed: float) -> bool:
    """Costs are published to two decimals or to six digits."""
    return math.isclose(stated, recomputed, rel_tol=0 if stated % 1 == 0 else 5e-6, abs_tol=0.011)
