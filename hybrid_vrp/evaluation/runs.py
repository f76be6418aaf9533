"""What a bench found: each solver's run on each instance, and their means."""

from dataclasses import asdict, dataclass
from pathlib import Path
from statistics import fmean
from typing import Literal

import numpy as np

from hybrid_vrp.evaluation.records import RECORD_SUFFIXES, check_output, write_records
from hybrid_vrp.evaluation.stopwatch import OURS, Trace
from hybrid_vrp.files import StrPath, write_atomically
from hybrid_vrp.geometry import Floats, Rounding

BENCH_SUFFIXES = (*RECORD_SUFFIXES, ".png")


@dataclass(frozen=True)
class Run:
    """One solver's result on one instance.

    Attributes
    ----------
    status
        "rejected" is a plan that failed our check, and "crashed" a worker that died.
    cost, gap
        The cost is the distance unless the vehicles have costs. The gap is its excess over
        `best_known` as a share, and None if that cannot be trusted.
    megabytes
        The peak memory of the solving process, with its libraries. Measured on Linux only.
    import_seconds, compile_seconds
        What that process spent once, before the clock started.
    trace
        The solver's own account of its progress: seconds, and the best cost by then.
    """

    instance: str
    solver: str
    status: Literal["feasible", "unsolved", "unsupported", "rejected", "crashed"]
    num_stops: int | None = None
    num_routes: int | None = None
    rounding: Rounding | None = None
    distance: float | None = None
    cost: float | None = None
    best_known: float | None = None
    gap: float | None = None
    seconds: float | None = None
    megabytes: float | None = None
    import_seconds: float | None = None
    compile_seconds: float | None = None
    note: str = ""
    trace: Trace = ()


@dataclass(frozen=True)
class Standing:
    """One solver over all instances. Times and memory are the largest of any run.

    Attributes
    ----------
    mean_gap, num_gaps
        Over the instances on which it has a gap.
    gap_ratio, num_shared
        For a peer, our mean gap over its own, on the instances where both have one.
    """

    solver: str
    num_feasible: int
    mean_gap: float | None
    num_gaps: int
    gap_ratio: float | None
    num_shared: int
    seconds: float | None
    megabytes: float | None
    import_seconds: float | None
    compile_seconds: float | None


@dataclass(frozen=True)
class Bench:
    """`runs` holds each instance in turn, and for each the solvers in one order."""

    runs: tuple[Run, ...]

    @property
    def solvers(self) -> list[str]:
        return list(dict.fromkeys(run.solver for run in self.runs))

    def runs_of(self, solver: str) -> list[Run]:
        return [run for run in self.runs if run.solver == solver]

    @property
    def gaps(self) -> list[float]:
        """Our own gaps."""
        return [run.gap for run in self.runs_of(OURS) if run.gap is not None]

    @property
    def mean_gap(self) -> float | None:
        return fmean(self.gaps) if self.gaps else None

    @property
    def standings(self) -> dict[str, Standing]:
        return {solver: self._standing(solver) for solver in self.solvers}

    def _standing(self, solver: str) -> Standing:
        runs = self.runs_of(solver)
        gaps = [run.gap for run in runs if run.gap is not None]
        ours = [] if solver == OURS else self.runs_of(OURS)
        pairs = ((a.gap, b.gap) for a, b in zip(ours, runs, strict=False))
        shared = [(a, b) for a, b in pairs if a is not None and b is not None]
        theirs = sum(gap for _, gap in shared)

        def most(name: str) -> float | None:
            values = (getattr(run, name) for run in runs)
            return max((value for value in values if value is not None), default=None)

        return Standing(
            solver,
            sum(run.status == "feasible" for run in runs),
            fmean(gaps) if gaps else None,
            len(gaps),
            sum(gap for gap, _ in shared) / theirs if theirs > 0 else None,
            len(shared),
            *map(most, ("seconds", "megabytes", "import_seconds", "compile_seconds")),
        )

    def curve(self, solver: str) -> tuple[Floats, Floats]:
        """Times, and the mean gap at each, from when all of the solver's gaps exist."""
        runs = [run for run in self.runs_of(solver) if run.gap is not None]
        traces = [(np.array(run.trace).T, run.best_known) for run in runs]
        times = np.unique([seconds for run in runs for seconds, _ in run.trace])
        times = times[times >= max((run.trace[0][0] for run in runs), default=0)]
        gaps = [
            costs[at.searchsorted(times, "right") - 1] / best - 1 for (at, costs), best in traces
        ]
        return times, np.mean(gaps, axis=0) if gaps else times

    def write(self, path: StrPath) -> None:
        """Write the runs (.csv), everything (.json) or the plot of gap against time (.png)."""
        check_output(path, BENCH_SUFFIXES)
        standings = self.standings
        if Path(path).suffix.lower() == ".png":
            from hybrid_vrp.report.convergence import draw_convergence  # matplotlib is slow

            curves = {name: (*self.curve(name), each.num_gaps) for name, each in standings.items()}
            write_atomically(path, draw_convergence(curves))
        else:
            overview = {"solvers": list(map(asdict, standings.values()))}
            write_records(path, "runs", map(asdict, self.runs), overview)
