"""Sharing one time limit among the steps of a solve."""

import math
import time
from typing import NamedTuple

from hybrid_vrp.search import Budget


class Clock(NamedTuple):
    end: float  # by `time.perf_counter`; infinite without a time limit

    def after(self, share: float) -> float:
        """When `share` of the time that is left will have passed."""
        now = time.perf_counter()
        return now + share * (self.end - now)

    def budget(self, share: float = 1.0, effort: float = 1.0) -> Budget:
        """A search's `share` of the time that is left, or its `effort` if there is no limit."""
        return Budget(None if self.end == math.inf else self.after(share), effort)
