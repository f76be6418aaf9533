"""A terminal sends Ctrl-C to every process, and only the caller should act on it."""

import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager


def ignore_ctrl_c() -> None:
    """For a worker to call once it runs."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)


@contextmanager
def starting_workers() -> Iterator[None]:
    """Processes that this thread starts inside do not hear it during their imports either."""
    if sys.platform == "win32":
        yield
        return
    from multiprocessing import resource_tracker

    resource_tracker.ensure_running()  # starting it inside would clear the mask
    before = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)
