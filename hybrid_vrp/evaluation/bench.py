"""Solving CVRPLIB instances, beside other solvers, and measuring the gap to the best known."""

import hashlib
import os
from collections.abc import Callable, Generator, Iterable, Sequence
from contextlib import closing
from dataclasses import replace
from importlib.metadata import version
from importlib.util import find_spec
from itertools import accumulate
from numbers import Integral
from pathlib import Path
from typing import TYPE_CHECKING

from hybrid_vrp.errors import InfeasibleError, InputError
from hybrid_vrp.evaluation.cvrplib import find_instances
from hybrid_vrp.evaluation.instances import Instance, read_instance
from hybrid_vrp.evaluation.journal import Journal
from hybrid_vrp.evaluation.peers import PEERS
from hybrid_vrp.evaluation.runs import Bench, Run
from hybrid_vrp.evaluation.stopwatch import OURS, Attempt, Stopwatch, Task
from hybrid_vrp.files import StrPath
from hybrid_vrp.geometry import Rounding
from hybrid_vrp.jobs.executor import Executor
from hybrid_vrp.jobs.workers import WorkerError
from hybrid_vrp.plan import Plan
from hybrid_vrp.settings import check_time_limit_and_seed

if TYPE_CHECKING:  # only the workers need torch
    from hybrid_vrp.policy.model import Model
    from hybrid_vrp.search import Search
    from hybrid_vrp.solver import Mode


def bench(
    instances: StrPath | Iterable[StrPath],
    *,
    against: str | Iterable[str] = (),
    peers_only: bool = False,
    every: int = 1,
    skip_faulty: bool = False,
    mode: "Mode" = "hybrid",
    search: "Search" = "auto",
    model: "Model | StrPath | None" = None,
    rounding: Rounding | None = None,
    time_limit: float | None = None,
    workers: int = 1,
    seed: int = 0,
    device: str = "auto",
    processes: int | None = None,
    ray: str | None = None,
    isolate: bool = True,
    journal: StrPath | None = None,
    progress: Callable[[str], None] | None = None,
) -> Bench:
    """Solve `instances` at the least cost: files, folders, or CVRPLIB names to download once.

    The .sol file beside an instance gives the gap and, unless `rounding` does, the rounding
    convention. No solver sees it. Options not listed here are those of `Solver.solve`.

    Parameters
    ----------
    against
        Peers to run too: "pyvrp", "ortools". Without a time limit, each gets the time that we took.
    peers_only
        Whether to leave our own solver out.
    every
        Take every k-th instance by size: the k-th, the 2k-th, and so on.
    skip_faulty
        Whether to leave out the instances that can have no gap, as their .sol is faulty or missing.
    workers
        The cores for each run. PyVRP is run with that many seeds at once, and its best plan counts.
    processes, ray
        As in `Solver.solve_many`, but by default one local run is made at a time.
    isolate
        Whether each solver has a process of its own, which keeps its memory and crashes apart.
    journal
        A file to which each run is added as it ends. Runs that it holds, of the same instance with
        the same settings, are not made again.
    """
    progress = progress or (lambda line: None)
    check_time_limit_and_seed(time_limit, seed)
    for name, value in (("every", every), ("workers", workers)):
        if not (isinstance(value, Integral) and value >= 1):
            raise InputError(f"{name} must be a whole number of 1 or more, not {value}.")
    peers = _peers(against)
    if peers_only and not (peers and time_limit):
        raise InputError("running only the peers needs their names and a time limit.")
    executor = Executor(1 if processes is None and ray is None else processes, ray)
    kept = Journal(journal)
    chosen = _chosen(instances, rounding, every, skip_faulty, progress)

    limits = [time_limit] * len(chosen)
    columns = []
    for solver in peers if peers_only else [OURS, *peers]:
        if solver == OURS:
            options = {"mode": mode, "search": search, "workers": workers}
            watch = Stopwatch(OURS, model, device, options)
            settings = (options, _model_digest(model), device)
        else:
            watch, settings = Stopwatch(solver), ({"workers": workers}, version(solver), "")
        keys = [
            _key(instance, solver, settings, rounding, limit and float(limit), seed)
            for instance, limit in zip(chosen, limits, strict=True)
        ]
        runs = [
            kept.get(key) or _unrun(each, solver) for key, each in zip(keys, chosen, strict=True)
        ]
        tasks = {
            place: Task(instance.problem, limits[place], seed)
            for place, instance in enumerate(chosen)
            if instance.problem and not kept.get(keys[place]) and (limits[place] or solver == OURS)
        }
        attempted = _attempts(watch, tasks, workers, executor, isolate)
        with closing(attempted):
            for number, (place, attempts) in enumerate(attempted, start=1):
                runs[place] = run = _best(
                    [_checked(runs[place], chosen[place], a) for a in attempts]
                )
                if run.status != "crashed":
                    kept.add(keys[place], run)
                result = run.status if run.gap is None else f"gap {run.gap:z.2%}"
                progress(f"{solver}, {number} of {len(tasks)}: {run.instance}, {result}")
        columns.append(runs)
        if solver == OURS and time_limit is None:
            limits = [run.seconds for run in runs]
    return Bench(tuple(run for row in zip(*columns, strict=True) for run in row))


def _peers(against: str | Iterable[str]) -> list[str]:
    given = against.split(",") if isinstance(against, str) else against
    names = list(dict.fromkeys(name.strip().lower() for name in given))
    for name in names:
        if name not in PEERS:
            raise InputError(f'a peer must be {" or ".join(PEERS)}, not "{name}".')
        if find_spec(name) is None:
            raise InputError(f"{name} is not installed: pip install {name}.")
    return names


def _chosen(
    instances: StrPath | Iterable[StrPath],
    rounding: Rounding | None,
    every: int,
    skip_faulty: bool,
    progress: Callable[[str], None],
) -> list[Instance]:
    sources = [instances] if isinstance(instances, str | os.PathLike) else instances
    paths = [path for source in sources for path in find_instances(source, progress)]
    found = [read_instance(path, rounding) for path in paths]
    if every > 1:
        found = sorted(found, key=lambda instance: instance.size)[every - 1 :: every]
    if skip_faulty:
        for instance in found:
            if instance.note:
                progress(f"Leaving out {instance.path.stem}: {instance.note}")
        found = [instance for instance in found if not instance.note]
    if not found:
        raise InputError(f"a bench needs at least one instance, but took 0 of {len(paths)}.")
    return found


def _key(instance: Instance, *settings: object) -> str:
    content = _digest([instance.path.read_bytes()]) if instance.problem else ""
    about = (instance.path.stem, content, instance.best_known, instance.note, settings)
    return _digest([repr(about).encode()])


def _model_digest(model: "Model | StrPath | None") -> str:
    if model is None:
        return ""
    if isinstance(model, str | os.PathLike):
        return _digest([Path(model).read_bytes()]) if os.path.isfile(model) else ""
    return _digest(each.cpu().numpy().tobytes() for each in model.policy.state_dict().values())


def _digest(parts: Iterable[bytes]) -> str:
    return hashlib.sha256(b"".join(parts)).hexdigest()[:24]


def _unrun(instance: Instance, solver: str) -> Run:
    """What is known of a run before it is made, and all there is if it cannot be."""
    run = Run(instance.path.stem, solver, "unsupported", note=instance.note)
    if instance.problem is None:
        return run
    return replace(
        run,
        num_stops=instance.size,
        rounding=instance.problem.rounding,
        best_known=instance.best_known,
    )


def _attempts(
    watch: Stopwatch, tasks: dict[int, Task], workers: int, executor: Executor, isolate: bool
) -> Generator[tuple[int, list[Attempt | WorkerError]], None, None]:
    """Each task's attempts: ours on all the cores, or one of a peer on each core."""
    ours = watch.solver == OURS
    copies = workers if not ours and PEERS[watch.solver].seeded else 1
    jobs = [(place, task, copy) for place, task in tasks.items() for copy in range(copies)]
    executor = replace(executor, processes=executor.processes and executor.processes * copies)
    results = executor.run(
        watch,
        (task._replace(seed=task.seed + copy) for _, task, copy in jobs),
        len(jobs),
        cores_each=workers if ours else 1,
        isolate=isolate,
    )
    attempts: dict[int, list[Attempt | WorkerError]] = {place: [] for place in tasks}
    with closing(results):
        for number, attempt in results:
            place = jobs[number][0]
            attempts[place].append(attempt)
            if len(attempts[place]) == copies:
                yield place, attempts.pop(place)


def _checked(run: Run, instance: Instance, attempt: Attempt | WorkerError) -> Run:
    """The run with the attempt's plan checked and measured afresh, whoever made it."""
    if isinstance(attempt, WorkerError):
        return replace(run, status="crashed", note=str(attempt))
    run = replace(
        run,
        seconds=attempt.seconds,
        megabytes=attempt.megabytes,
        import_seconds=attempt.import_seconds,
        compile_seconds=attempt.compile_seconds,
    )
    if isinstance(attempt.found, InfeasibleError):
        return replace(run, status="unsolved", note=str(attempt.found))
    if isinstance(attempt.found, InputError):
        return replace(run, note=str(attempt.found))
    assert instance.problem is not None
    try:
        plan = Plan.from_nodes(instance.problem, *attempt.found)
    except InfeasibleError as error:
        return replace(run, status="rejected", note=str(error))
    return replace(
        run,
        status="feasible",
        num_routes=len(plan.routes),
        distance=plan.distance,
        cost=plan.cost,
        gap=plan.cost / run.best_known - 1 if run.best_known and not instance.note else None,
        trace=(
            *((at, max(cost, plan.cost)) for at, cost in attempt.trace),
            (attempt.seconds, plan.cost),
        ),
    )


def _best(runs: Sequence[Run]) -> Run:
    """Runs that were made side by side, as one."""
    best = min(runs, key=lambda run: (run.cost is None, run.cost))
    points = sorted(point for run in runs for point in run.trace)
    least = accumulate((cost for _, cost in points), min)
    return replace(
        best,
        seconds=max(run.seconds or 0 for run in runs) or None,
        megabytes=sum(run.megabytes or 0 for run in runs) or None,
        trace=tuple(zip((at for at, _ in points), least, strict=True)),
    )
