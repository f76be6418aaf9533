"""Sharing one time limit among the steps of a solve, and keeping the best plan so far."""

import math
import time
from collections.abc import Callable
from threading import Event

from hybrid_vrp.plan import NodeRoutes
from hybrid_vrp.search import Budget

Progress = Callable[[float, float], None]  # seconds since the solve began, and a plan's distance


class Clock:
    """The time of one solve, from now on.

    Attributes
    ----------
    end
        By `time.perf_counter`; infinite without a time limit.
    best
        The routes to return if the solve ended now, or None.
    on_best
        Hears of each new `best`.
    """

    def __init__(self, seconds: float | None = None, stop: Event | None = None) -> None:
        self.began = time.perf_counter()
        self.end = self.began + (seconds or math.inf)
        self.stop = stop or Event()
        self.best: NodeRoutes | None = None
        self.on_best: Callable[[NodeRoutes], None] = lambda routes: None

    def elapsed(self) -> float:
        return time.perf_counter() - self.began

    def after(self, share: float) -> float:
        """When `share` of the time that is left will have passed."""
        now = time.perf_counter()
        return now + share * (self.end - now)

    def budget(
        self,
        share: float = 1.0,
        effort: float = 1.0,
        judge: Callable[[NodeRoutes], float] | None = None,
    ) -> Budget:
        """A search's `share` of the time that is left, or its `effort` if there is no limit.

        With a `judge`, the search's plans are answers to the solve: the lowest becomes `best`.
        """
        least = math.inf

        def report(routes: NodeRoutes) -> None:
            nonlocal least
            if judge and (value := judge(routes)) < least:
                least, self.best = value, routes
                self.on_best(routes)

        deadline = None if self.end == math.inf else self.after(share)
        return Budget(deadline, effort, self.stop, report)
