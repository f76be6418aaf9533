"""Running independent jobs: in this process, in local worker processes or on a Ray cluster."""

import time
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, wait
from dataclasses import dataclass
from itertools import islice
from numbers import Integral
from typing import TypeVar

from hybrid_vrp.errors import InputError
from hybrid_vrp.jobs.cluster import check_cluster, ray_workers
from hybrid_vrp.jobs.workers import WorkerError, Workers, local_workers, run_job, usable_cores

Job = TypeVar("Job")
Result = TypeVar("Result")

START_SECONDS = 8.0  # what workers must save to be worth their imports
ATTEMPTS = 2  # a worker may die through no fault of its job


@dataclass(frozen=True)
class Executor:
    """Where jobs run.

    Attributes
    ----------
    processes
        How many jobs run at once; with 1, they run in this process. By default they start here, and
        move to one worker a core as soon as that is expected to save time.
    ray
        The address of a Ray cluster to run on, such as "auto" or "10.0.0.5:6379".
    """

    processes: int | None = None
    ray: str | None = None

    def __post_init__(self) -> None:
        processes = self.processes
        if processes is not None and not (isinstance(processes, Integral) and processes >= 1):
            raise InputError(f"processes must be a whole number of 1 or more, not {processes}.")
        if self.ray is not None:
            check_cluster(self.ray)

    def run(
        self,
        work: Callable[[Job], Result],
        jobs: Iterable[Job],
        count: int,
        *,
        seconds_each: float | None = None,
        cores_each: int = 1,
        isolate: bool = False,
    ) -> Generator[tuple[int, Result | WorkerError], None, None]:
        """Yield each job's number and `work(job)`, as they finish. Closing it ends the workers.

        `work` goes to each worker once, and the `count` jobs are drawn as they are needed. A job
        that runs out of memory, or whose worker dies twice, has a `WorkerError` for its result.
        Any other exception in `work` is raised here.

        Parameters
        ----------
        seconds_each
            How long a job takes, if that is known beforehand.
        isolate
            Whether even a single job runs in a worker.
        """
        numbered = enumerate(jobs)
        size = min(self.processes or max(usable_cores() // cores_each, 1), count)
        if self.ray is None and not isolate and (size < 2 or self.processes is None):
            done, busy, expected = 0, 0.0, seconds_each or 0.0
            while done < count and expected * _rounds_saved(count - done, size) < START_SECONDS:
                number, job = next(numbered)
                start = time.perf_counter()
                result = run_job(work, job, cores_each)
                done, busy = done + 1, busy + time.perf_counter() - start
                expected = busy / done
                yield number, result
            count -= done
        if not count:
            return
        if self.ray is None:
            opened = local_workers(work, min(size, count), cores_each)
        else:
            opened = ray_workers(work, self.ray, self.processes, cores_each)
        with opened as workers:
            yield from _on_workers(workers, numbered)


def _rounds_saved(count: int, size: int) -> int:
    return count + -count // size


def _on_workers(workers: Workers, numbered: Iterator[tuple[int, Job]]) -> Iterator[tuple]:
    running: dict[Future, tuple[int, Job, int]] = {}
    while True:
        for number, job in islice(numbered, workers.backlog - len(running)):
            running[workers.submit(job)] = number, job, 1
        if not running:
            return
        # An untimed wait cannot be interrupted on Windows.
        for future in wait(running, timeout=1, return_when=FIRST_COMPLETED).done:
            number, job, attempt = running.pop(future)
            try:
                result = workers.result(future)
            except WorkerError as error:
                if attempt < ATTEMPTS:
                    running[workers.submit(job)] = number, job, attempt + 1
                    continue
                result = error
            yield number, result
