"""What a command shows on stderr while it works."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from threading import Event, Thread

from .printing import amount, note


@contextmanager
def saying_if_compiling() -> Iterator[None]:
    """Explain the wait if compiled code turns out not to be in the cache."""
    from numba.core import event

    class Announcer(event.Listener):
        said = False

        def on_start(self, _: event.Event) -> None:
            if not self.said:
                self.said = True
                note("Compiling the search, which takes some seconds on the first run only.")

        def on_end(self, _: event.Event) -> None:
            pass

    with event.install_listener("numba:compile", Announcer()):
        yield


@contextmanager
def progress_line(time_limit: float | None) -> Iterator[Callable[[float, float], None]]:
    """A `progress` for `Solver.solve`. It shows on a terminal only, and is wiped at the end."""
    from tqdm import tqdm

    limit = f" of {time_limit:g} s" if time_limit else " s"
    layout = "Searching: {n:.1f}" + limit + "{desc}"
    with tqdm(bar_format=layout, disable=None, leave=False, delay=0.3, miniters=0) as line:
        began, done = time.perf_counter(), Event()

        def tick() -> None:  # the seconds go on while no better plan is found
            while not done.wait(0.2):
                line.update(time.perf_counter() - began - line.n)

        def show(seconds: float, distance: float) -> None:
            line.set_description_str(f", distance {amount(distance)}", refresh=False)

        ticker = Thread(target=tick, daemon=True)
        ticker.start()
        try:
            yield show
        finally:
            done.set()
            ticker.join()
