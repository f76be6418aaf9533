"""What a search may spend, how it is stopped and how it reports."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from threading import Event

from hybrid_vrp.plan import NodeRoutes


@dataclass(frozen=True)
class Budget:
    """What one call may spend.

    Attributes
    ----------
    deadline
        The value of `time.perf_counter()` at which to return. With None, the search does an amount
        of work that follows from the problem's size, and the same input and seed give the same
        plan.
    effort
        Multiplies that amount. A deadline overrides it.
    stop
        Once this is set, from any thread, no time is left, with or without a deadline.
    report
        A search calls it, on the caller's thread, with feasible routes for the whole problem: its
        first, and then the better ones. They are what is left if Ctrl-C ends the search.
    """

    deadline: float | None = None
    effort: float = 1.0
    stop: Event = field(default_factory=Event)
    report: Callable[[NodeRoutes], None] = lambda routes: None

    def seconds_left(self) -> float:
        if self.stop.is_set():
            return 0.0
        if self.deadline is None:
            return math.inf
        return max(self.deadline - time.perf_counter(), 0.0)

    def share(self, fraction: float) -> "Budget":
        """That fraction of the effort, or of the time that is left now."""
        if self.deadline is None:
            return replace(self, effort=self.effort * fraction)
        return replace(self, deadline=self.deadline - (1 - fraction) * self.seconds_left())

    def rest(self, fraction: float) -> "Budget":
        """What is left once `share(fraction)` is spent."""
        return replace(self, effort=self.effort * (1 - fraction))
