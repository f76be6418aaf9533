"""Solving many problems: small ones in batches that share a pass of the policy."""

import time
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

from hybrid_vrp.errors import HybridVrpError, InputError
from hybrid_vrp.jobs.executor import Executor
from hybrid_vrp.jobs.workers import WorkerError
from hybrid_vrp.plan import Plan
from hybrid_vrp.problem import Problem

if TYPE_CHECKING:
    from hybrid_vrp.solver import Solver

# A batch is one job, so it stays short. It follows from the problems alone, never from the number
# of processes, so that the plans do not depend on that.
BATCH_NODES = 400
BATCH_SECONDS = 2.0
LEAST_SEARCH_SHARE = 0.5  # of a time limit, whatever the batch's policy took

Solved = Plan | HybridVrpError


def solve_all(
    solver: "Solver",
    problems: Sequence[Problem],
    executor: Executor,
    progress: Callable[[int, Solved], None] | None,
    **options: Any,
) -> list[Solved]:
    results = {}
    with closing(solve_each(solver, problems, executor, **options)) as solved:
        for number, result in solved:
            results[number] = result
            if progress:
                progress(number, result)
    return [results[number] for number in range(len(problems))]


def solve_each(
    solver: "Solver", problems: Sequence[Problem], executor: Executor, **options: Any
) -> Generator[tuple[int, Solved], None, None]:
    """Yield each problem's number with its plan or its error, as they finish."""
    for problem in problems:
        if not isinstance(problem, Problem):
            raise InputError(f"each problem must be a Problem, not {type(problem).__name__}.")
    for name in ("start_from", "proposal", "stop"):
        if options.pop(name, None) is not None:
            raise InputError(f"{name} is for one problem, so it cannot be given for many.")
    if executor.ray:  # whose nodes may have no GPU
        solver = type(solver)(solver.model, history=solver.history, device="cpu")
    if options.get("workers") is None:
        options["workers"] = 1
    solver.solve(Problem(matrix=[[0]]), **options)  # a bad option is no problem's own fault
    work, time_limit = partial(_solve_batch, solver, options), options.get("time_limit")
    batches, isolate = list(_batches(problems, time_limit)), False
    while batches:
        results = executor.run(
            work,
            ([problems[number] for number in batch] for batch in batches),
            len(batches),
            seconds_each=time_limit and time_limit * sum(map(len, batches)) / len(batches),
            cores_each=options["workers"],
            isolate=isolate,
        )
        suspects = []
        with closing(results):
            for place, result in results:
                batch = batches[place]
                if not isinstance(result, WorkerError):
                    for number, each in zip(batch, result, strict=True):
                        own = problems[number]  # in place of a worker's copy
                        yield number, replace(each, problem=own) if isinstance(each, Plan) else each
                elif len(batch) == 1:
                    yield batch[0], result
                else:
                    suspects += [[number] for number in batch]
        batches, isolate = suspects, True  # one by one, so that only the culprit fails


def _batches(problems: Sequence[Problem], time_limit: float | None) -> Iterator[list[int]]:
    """Problems of like size together, and the largest first, so that none is left for last."""
    batch: list[int] = []
    for number in sorted(range(len(problems)), key=lambda number: -problems[number].num_nodes):
        count = len(batch) + 1
        too_long = count * (time_limit or 0) > BATCH_SECONDS
        if batch and (too_long or count * problems[batch[0]].num_nodes > BATCH_NODES):
            yield batch
            batch = []
        batch.append(number)
    if batch:
        yield batch


def _solve_batch(solver: "Solver", options: dict[str, Any], batch: list[Problem]) -> list[Solved]:
    solver.warm_up()  # a new worker's loading is no problem's time
    if len(batch) == 1 or options.get("mode") == "neural":  # which batches its own many rollouts
        return [_solve(solver, problem, options) for problem in batch]
    start = time.perf_counter()
    proposals = solver.proposals(batch, beta=options.get("beta"), seed=options.get("seed", 0))
    if limit := options.get("time_limit"):
        share = (time.perf_counter() - start) / len(batch)
        options = options | {"time_limit": max(limit - share, LEAST_SEARCH_SHARE * limit)}
    return [
        _solve(solver, problem, options | {"proposal": proposal})
        for problem, proposal in zip(batch, proposals, strict=True)
    ]


def _solve(solver: "Solver", problem: Problem, options: dict[str, Any]) -> Solved:
    try:
        return solver.solve(problem, **options)
    except HybridVrpError as error:
        return error.with_traceback(None)  # which would keep the search's arrays alive
