"""One solver's attempt at one problem, with its time and memory, in the process that makes it."""

import re
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from importlib import import_module
from pathlib import Path
from typing import Any, NamedTuple

from hybrid_vrp.errors import InfeasibleError, InputError
from hybrid_vrp.evaluation.peers import PEERS, Found, Report
from hybrid_vrp.history import History
from hybrid_vrp.problem import Problem

OURS = "hybrid-vrp"
LEAST_SECONDS = 1e-3

# Seconds since the start, and the cost of the best plan by then.
Trace = tuple[tuple[float, float], ...]
TRACE_STEP = 1.03  # of points whose times differ by less than this factor, the last is kept


class Task(NamedTuple):
    problem: Problem
    time_limit: float | None
    seed: int


class Attempt(NamedTuple):
    """What a solver claims to have found, or why it found nothing. Nothing here is checked yet."""

    found: Found | InfeasibleError | InputError
    seconds: float
    trace: Trace
    megabytes: float | None
    import_seconds: float
    compile_seconds: float


@dataclass
class Stopwatch:
    """Times `solver`, which is ours or a peer's name. The other fields are for ours alone."""

    solver: str
    model: Any = None
    device: str = "auto"
    options: dict[str, Any] = field(default_factory=dict)
    _importing: float = 0.0
    _compiling: float = 0.0
    _ready_for: set[bool] = field(default_factory=set)

    def __call__(self, task: Task) -> Attempt:
        self._get_ready(task.problem)
        trace: list[tuple[float, float]] = []

        def report(cost: float) -> None:
            if not trace or cost < trace[-1][1]:
                trace.append((time.perf_counter() - start, cost))

        found: Found | InfeasibleError | InputError
        peak_megabytes = _watch_memory()
        start = time.perf_counter()
        try:
            if self.solver == OURS:
                found = self._solve(task, start, report)
            else:
                assert task.time_limit is not None
                solve = PEERS[self.solver].solve
                found = solve(task.problem, start + task.time_limit, task.seed, report)
        except (InfeasibleError, InputError) as error:
            found = error
        seconds = time.perf_counter() - start
        return Attempt(
            found, seconds, _thinned(trace), peak_megabytes(), self._importing, self._compiling
        )

    def _get_ready(self, problem: Problem) -> None:
        """Import, and compile or load what `problem` needs. A bad option raises here."""
        start = time.perf_counter()
        import_module("hybrid_vrp.solver" if self.solver == OURS else PEERS[self.solver].module)
        imported = time.perf_counter()
        self._importing += imported - start
        if self.solver == OURS and problem.plain not in self._ready_for:
            self._ready_for.add(problem.plain)
            import_module("hybrid_vrp.search").warm_up(problem.plain)
            self._solve(Task(Problem([[0, 0], [0, 1], [1, 0]]), None, 0), start, lambda cost: None)
            self._compiling += time.perf_counter() - imported

    def _solve(self, task: Task, start: float, report: Report) -> Found:
        from hybrid_vrp.solver import Solver

        solver = Solver(self.model, history=History(), device=self.device)  # on the clock
        spent = time.perf_counter() - start
        plan = solver.solve(
            task.problem,
            time_limit=task.time_limit and max(task.time_limit - spent, LEAST_SECONDS),
            seed=task.seed,
            progress=lambda _, cost: report(cost),
            **self.options,
        )
        return [list(route) for route in plan.nodes], plan.vehicles


def _thinned(trace: list[tuple[float, float]]) -> Trace:
    kept = trace[-1:]
    for point in reversed(trace[:-1]):
        if point[0] * TRACE_STEP < kept[-1][0]:
            kept.append(point)
    return tuple(reversed(kept))


def _watch_memory() -> Callable[[], float | None]:
    """A function that gives the process's peak memory from now on. Only Linux can tell."""

    def peak() -> float | None:
        found = re.search(r"VmHWM:\s*(\d+) kB", Path("/proc/self/status").read_text())
        return int(found[1]) * 1024 / 1e6 if found else None

    with suppress(OSError):
        Path("/proc/self/clear_refs").write_text("5")  # sets the peak back to the present size
        return peak
    return lambda: None
