"""What a search may spend."""

import math
import time
from dataclasses import dataclass, replace


@dataclass(frozen=True)
class Budget:
    """What one call may spend.

    Attributes
    ----------
    deadline
        The value of `time.perf_counter()` at which to return. With None, the search does an amount
        of work that follows from the problem's size, and the same input, seed and workers give the
        same plan.
    effort
        Multiplies that amount. A deadline overrides it.
    """

    deadline: float | None = None
    effort: float = 1.0

    def seconds_left(self) -> float:
        if self.deadline is None:
            return math.inf
        return max(self.deadline - time.perf_counter(), 0.0)

    def share(self, fraction: float) -> "Budget":
        """That fraction of the effort, or of the time that is left now."""
        if self.deadline is None:
            return replace(self, effort=self.effort * fraction)
        return replace(self, deadline=self.deadline - (1 - fraction) * self.seconds_left())
