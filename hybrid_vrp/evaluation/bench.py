"""Solving CVRPLIB instances and measuring the gap to the best-known solutions."""

import math
import os
import re
import time
from collections.abc import Callable, Iterable
from dataclasses import asdict, dataclass, replace
from functools import partial
from pathlib import Path
from statistics import fmean
from typing import Literal, get_args

from hybrid_vrp.errors import InfeasibleError, InputError
from hybrid_vrp.evaluation.cvrplib import find_instances
from hybrid_vrp.evaluation.records import write_records
from hybrid_vrp.files import StrPath
from hybrid_vrp.geometry import Rounding
from hybrid_vrp.history import History
from hybrid_vrp.io import Solution, read_problem, read_solution
from hybrid_vrp.plan import Plan, total_distance, violation
from hybrid_vrp.policy.model import Model
from hybrid_vrp.problem import Problem
from hybrid_vrp.search import Search
from hybrid_vrp.solver import Mode, Solver

# In these sets the fleet is part of the problem, but only the name states it. With more vehicles,
# some have shorter plans than their optimum.
FLEET_IN_NAME = re.compile(r"[ABEFMP]-n\d+-k([1-9]\d*)")


@dataclass(frozen=True)
class Run:
    """One instance's result. `gap` is a share, and None without a sound `best_known`."""

    instance: str
    status: Literal["feasible", "unsolved", "unsupported"]
    num_stops: int | None = None
    num_routes: int | None = None
    rounding: Rounding | None = None
    distance: float | None = None
    best_known: float | None = None
    gap: float | None = None
    seconds: float | None = None
    note: str = ""


@dataclass(frozen=True)
class Bench:
    runs: tuple[Run, ...]

    @property
    def num_feasible(self) -> int:
        return sum(run.status == "feasible" for run in self.runs)

    @property
    def gaps(self) -> list[float]:
        return [run.gap for run in self.runs if run.gap is not None]

    @property
    def mean_gap(self) -> float | None:
        return fmean(self.gaps) if self.gaps else None

    def write(self, path: StrPath) -> None:
        """Write one record an instance, as .csv or .json."""
        overview = {"num_feasible": self.num_feasible, "mean_gap": self.mean_gap}
        write_records(path, "runs", map(asdict, self.runs), overview)


def bench(
    instances: StrPath | Iterable[StrPath],
    *,
    mode: Mode = "hybrid",
    search: Search = "auto",
    model: Model | StrPath | None = None,
    rounding: Rounding | None = None,
    time_limit: float | None = None,
    workers: int = 1,
    seed: int = 0,
    device: str = "auto",
    progress: Callable[[str], None] | None = None,
) -> Bench:
    """Solve `instances` for distance: files, folders, or CVRPLIB names to download once.

    The .sol file beside an instance gives the gap and, unless `rounding` does, the rounding
    convention. The solver never sees it. The other options are those of `Solver.solve`.
    """
    progress = progress or (lambda line: None)
    sources = [instances] if isinstance(instances, str | os.PathLike) else instances
    paths = [path for source in sources for path in find_instances(source, progress)]
    if not paths:
        raise InputError("a bench needs at least one instance.")
    solver = Solver(model, history=History(), device=device)
    solver.warm_up()
    solve = partial(
        solver.solve, mode=mode, search=search, time_limit=time_limit, workers=workers, seed=seed
    )
    solve(Problem([[0, 0]]))  # a bad option is the caller's error, not each instance's
    runs = []
    for number, path in enumerate(paths, start=1):
        runs.append(run := _run(path, rounding, solve))
        result = run.status if run.gap is None else f"gap {run.gap:z.2%}"
        progress(f"{number} of {len(paths)}: {run.instance}, {result}")
    return Bench(tuple(runs))


def _run(path: Path, rounding: Rounding | None, solve: Callable[[Problem], Plan]) -> Run:
    run = Run(path.stem, "unsupported")
    try:
        problem = read_problem(path, rounding=rounding)
        if (named := FLEET_IN_NAME.fullmatch(path.stem)) and problem.fleet.vehicles is None:
            problem = problem.with_fleet(replace(problem.fleet, vehicles=int(named[1])))
        problem, best_known, note = _reference(problem, path.with_suffix(".sol"), rounding)
        run = replace(
            run, num_stops=problem.num_stops, rounding=problem.rounding, best_known=best_known
        )
        start = time.perf_counter()
        plan = solve(problem)
    except InfeasibleError as error:
        return replace(run, status="unsolved", note=str(error))
    except InputError as error:
        return replace(run, note=str(error))
    except MemoryError:
        return replace(run, note="too large for this machine's memory")
    return replace(
        run,
        status="feasible",
        num_routes=len(plan.routes),
        distance=plan.distance,
        gap=plan.distance / best_known - 1 if best_known and not note else None,
        seconds=time.perf_counter() - start,
        note=note,
    )


def _reference(
    problem: Problem, path: Path, rounding: Rounding | None
) -> tuple[Problem, float | None, str]:
    """The problem as its .sol file rounds it, the cost there, and why not to trust that cost."""
    if not path.exists():
        return problem, None, "no .sol file"
    try:
        solution = read_solution(path)
    except InputError as error:
        return problem, None, f"faulty .sol file: {error}"
    theirs = _rounded_as(problem, solution)
    cost, fault = solution.cost, violation(theirs, solution.routes)
    if fault is None:
        distance = total_distance(theirs, solution.routes)
        if cost is None:
            cost = distance
        elif not _agree(cost, distance):
            fault = f"its routes add up to {distance:.10g}"
    if fault:
        return problem if rounding else theirs, cost, f"faulty .sol file: {fault}"
    if rounding and theirs.rounding != problem.rounding:
        return problem, cost, f"the .sol file's rounding is {theirs.rounding}"
    return theirs, cost, ""


def _rounded_as(problem: Problem, solution: Solution) -> Problem:
    """Find the convention under which the routes have their stated cost: no header tells it."""
    cost = solution.cost
    visited = {node for route in solution.routes for node in route}
    if cost is None or problem.matrix is not None or not visited <= set(range(problem.num_nodes)):
        return problem
    for rounding in (problem.rounding, *get_args(Rounding)):
        candidate = replace(problem, rounding=rounding)
        if _agree(cost, total_distance(candidate, solution.routes)):
            return candidate
    return problem if cost == round(cost) else replace(problem, rounding="none")


def _agree(stated: float, recomputed: float) -> bool:
    """Costs are published to two decimals or to six digits."""
    return math.isclose(stated, recomputed, rel_tol=0 if stated % 1 == 0 else 5e-6, abs_tol=0.011)
