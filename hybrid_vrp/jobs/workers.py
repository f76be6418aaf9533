"""Worker processes on this machine. Each has a pipe of its own, so one's death spares the rest."""

import pickle
import sys
import threading
import traceback
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from functools import cache, partial
from multiprocessing.connection import Connection
from typing import Any, NamedTuple

import cloudpickle

from hybrid_vrp.errors import HybridVrpError
from hybrid_vrp.interrupts import ignore_ctrl_c, starting_workers

THREAD_VARIABLES = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS")


class WorkerError(HybridVrpError):
    """A job was lost: its worker died, or it ran out of memory."""

    exit_code = 1


class Workers(NamedTuple):
    submit: Callable[[Any], Future]
    result: Callable[[Future], Any]  # raises `WorkerError` if the worker died
    backlog: int  # the most jobs to have submitted and unfinished


def usable_cores() -> int:
    from loky import cpu_count  # heeds a container's limit too

    return int(cpu_count())


def run_job(work: Callable, job: Any, cores: int) -> Any:
    """Run one job on as many of torch's threads wherever it runs: their number can change a sum."""
    torch = sys.modules.get("torch")
    before = torch.get_num_threads() if torch else cores
    try:
        if torch and before != cores:
            torch.set_num_threads(cores)
        return work(job)
    except MemoryError:
        return WorkerError("the job is too large for its machine's memory.")
    finally:
        if torch and before != cores:
            torch.set_num_threads(before)


def answer(load_work: Callable[[], Callable], job: bytes, cores: int) -> bytes:
    """A worker's part: the pickled result of a pickled job, or the exception that it raised."""
    try:
        return cloudpickle.dumps((run_job(load_work(), pickle.loads(job), cores), None))
    except Exception as error:
        error.add_note(f"In a worker:\n{traceback.format_exc()}")
        return cloudpickle.dumps((None, error))


def opened_answer(message: bytes) -> Any:
    result, error = pickle.loads(message)
    if error is not None:
        raise error
    return result


@contextmanager
def local_workers(work: Callable, size: int, cores_each: int) -> Iterator[Workers]:
    pool = _Pool(cloudpickle.dumps(work), cores_each)
    threads = ThreadPoolExecutor(size)
    try:
        yield Workers(
            lambda job: threads.submit(pool.call, cloudpickle.dumps(job)),
            lambda future: opened_answer(future.result()),
            2 * size,
        )
    finally:
        pool.end()
        threads.shutdown(cancel_futures=True)
        pool.join()


class _Pool:
    """One process for each thread that calls, started when it is first needed."""

    def __init__(self, work: bytes, cores: int) -> None:
        self._work, self._cores = work, cores
        self._own = threading.local()
        self._started: list[tuple[Any, Connection]] = []
        self._lock, self._ended = threading.Lock(), False

    def call(self, job: bytes) -> bytes:
        own, fresh = self._own, not hasattr(self._own, "pipe")
        if fresh:
            own.process, own.pipe = self._start()
        try:
            if fresh:
                own.pipe.send_bytes(self._work)
            own.pipe.send_bytes(job)
            return own.pipe.recv_bytes()
        except (EOFError, OSError) as error:
            del own.pipe
            with self._lock:
                own.process.join()
            code = own.process.exitcode or 0
            cause = f"signal {-code}" if code < 0 else f"exit code {code}"
            raise WorkerError(f"its worker process died ({cause}).") from error

    def _start(self) -> tuple[Any, Connection]:
        # Unlike multiprocessing's, loky's processes neither fork nor run the user's script again.
        from loky.backend import get_context

        context = get_context("loky")
        with self._lock:
            if self._ended:
                raise WorkerError("the workers were ended.")
            ours, theirs = context.Pipe()
            limits = dict.fromkeys(THREAD_VARIABLES, str(self._cores))
            process = context.Process(target=_serve, args=(theirs, self._cores), env=limits)
            with starting_workers():
                process.start()
            theirs.close()
            self._started.append((process, ours))
        return process, ours

    def end(self) -> None:
        with self._lock:
            self._ended = True
            for process, _ in self._started:
                if process.is_alive():
                    process.terminate()

    def join(self) -> None:
        for process, pipe in self._started:
            process.join()
            pipe.close()


def _serve(pipe: Connection, cores: int) -> None:
    ignore_ctrl_c()
    with suppress(EOFError, OSError):  # the parent is gone
        load_work = cache(partial(pickle.loads, pipe.recv_bytes()))
        while True:
            pipe.send_bytes(answer(load_work, pipe.recv_bytes(), cores))
