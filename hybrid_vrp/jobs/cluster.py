"""Workers on a Ray cluster, whose nodes must have the same Python and hybrid-vrp."""

import logging
import pickle
import signal
import socket
import sys
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from functools import lru_cache, partial
from importlib.util import find_spec
from typing import Any
from urllib.parse import urlsplit

import cloudpickle

from hybrid_vrp.errors import InputError
from hybrid_vrp.jobs.workers import WorkerError, Workers, answer, opened_answer

LEAST_BACKLOG = 64  # waiting tasks are what makes an autoscaler add nodes
CONNECT_SECONDS = 10


def check_cluster(address: str) -> None:
    """Refuse now what would fail after long work: Ray tries a wrong address for many minutes."""
    if find_spec("ray") is None:
        raise InputError("a cluster needs Ray: pip install ray.")
    if address == "auto":
        return
    try:
        parts = urlsplit(f"//{address}")
        if not (parts.hostname and parts.port):
            raise ValueError('give HOST:PORT or "auto"')
        socket.create_connection((parts.hostname, parts.port), CONNECT_SECONDS).close()
    except (OSError, ValueError) as error:
        raise InputError(f'cannot reach a Ray cluster at "{address}" ({error}).') from error


@contextmanager
def ray_workers(
    work: Callable, address: str, at_once: int | None, cores_each: int
) -> Iterator[Workers]:
    with _connected(address) as ray:
        shared = ray.put(cloudpickle.dumps(work))
        task = ray.remote(num_cpus=cores_each, max_retries=0)(_task)
        references: dict[Future, Any] = {}

        def submit(job: Any) -> Future:
            reference = task.remote(shared, cloudpickle.dumps(job), cores_each)
            references[future := reference.future()] = reference
            return future

        def result(future: Future) -> Any:
            del references[future]
            try:
                message = future.result()
            except ray.exceptions.RayTaskError as error:  # `answer` itself raises nothing
                raise InputError(f"Ray cannot run the job: {error.cause}") from error
            except ray.exceptions.RayError as error:
                raise WorkerError(f"its Ray worker was lost ({type(error).__name__}).") from error
            return opened_answer(message)

        cores = int(ray.cluster_resources().get("CPU", 0))
        try:
            yield Workers(submit, result, at_once or max(2 * cores // cores_each, LEAST_BACKLOG))
        finally:
            for reference in references.values():
                ray.cancel(reference, force=True)


def _task(work: bytes, job: bytes, cores: int) -> bytes:
    return answer(partial(_loaded, work), job, cores)


@lru_cache(maxsize=1)
def _loaded(work: bytes) -> Callable:
    return pickle.loads(work)


@contextmanager
def _connected(address: str) -> Iterator[Any]:
    """Ray, connected. A caller's own connection is used as it is, and left open."""
    hook, handler = sys.excepthook, signal.getsignal(signal.SIGTERM)
    import ray

    if ray.is_initialized():
        yield ray
        return
    try:
        try:
            ray.init(
                address, configure_logging=False, logging_level=logging.ERROR, log_to_driver=False
            )
        except (OSError, RuntimeError, ValueError) as error:
            raise InputError(f'cannot join the Ray cluster at "{address}": {error}') from error
        yield ray
    finally:
        ray.shutdown()
        sys.excepthook = hook  # Ray takes over both
        if handler is not None and threading.current_thread() is threading.main_thread():
            signal.signal(signal.SIGTERM, handler)
