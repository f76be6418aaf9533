"""Improves a plan one piece at a time, several pieces side by side."""

import math
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, wait

import numpy as np

from hybrid_vrp.geometry import Ints
from hybrid_vrp.search.budget import Budget
from hybrid_vrp.search.draft import Draft
from hybrid_vrp.search.pieces import Cut, around, cut

POLL_SECONDS = 0.02
STOPS_PER_LANE, MAX_COUNTED_LANES = 4, 8  # the former in pieces, so that few of them overlap

Job = Callable[[], list[list[int]]]  # finds new routes for one piece


def cuts(
    draft: Draft, size: int, spares: int, rng: np.random.Generator, centres: Ints | None = None
) -> Iterator[Cut]:
    """Pieces of `size` stops without end, each around the one of `centres` that was in fewest."""
    centres = np.arange(1, draft.problem.num_nodes) if centres is None else centres
    visits = np.zeros(draft.problem.num_nodes)
    while True:
        centre = centres[(visits[centres] + rng.random(len(centres))).argmin()]
        free = around(draft, int(centre), size, rng)
        visits[free] += 1
        yield cut(draft, free, spares, rng)


def count_lanes(num_stops: int, size: int, budget: Budget, workers: int) -> int:
    """How many pieces are out at once. Without a deadline, that does not depend on `workers`."""
    if budget.deadline is not None:
        return workers
    return min(math.ceil(num_stops / (STOPS_PER_LANE * size)), MAX_COUNTED_LANES)


class Sweep:
    """Hands pieces out, and offers the draft what comes back.

    Without a deadline the results are taken in order, so the plan does not depend on timing.
    """

    def __init__(self, draft: Draft, budget: Budget, lanes: int) -> None:
        self.draft, self.budget, self.lanes = draft, budget, lanes
        self.running: dict[Future, Cut] = {}

    def run(self, jobs: Iterable[tuple[Cut, Job]], submit: Callable[[Job], Future]) -> None:
        """Run `jobs`, which are drawn one by one, until they or the time run out."""
        for part, job in jobs if self.budget.seconds_left() else ():
            self.running[submit(job)] = part
            self._wait(self.lanes - 1)
            if not self.budget.seconds_left():
                break
        self._wait(0)

    def collect(self) -> None:
        """Take the results that are ready."""
        for future in [future for future in self.running if future.done()]:
            self._take(future)

    def _wait(self, most_running: int) -> None:
        in_order = self.budget.deadline is None
        while len(self.running) > most_running and self.budget.seconds_left():
            awaited = list(self.running)[: 1 if in_order else None]
            seconds = min(POLL_SECONDS, self.budget.seconds_left())
            for future in wait(awaited, seconds, FIRST_COMPLETED).done:
                self._take(future)
        if not in_order:
            self.collect()

    def _take(self, future: Future) -> None:
        part = self.running.pop(future)
        old, new = part.in_plan(part.start), part.in_plan(future.result())
        changed = {vehicle: route for vehicle, route in new.items() if route != old[vehicle]}
        # If another piece has changed these routes since, all of this one may still beat it.
        if self.draft.offer(changed) or (self.lanes > 1 and self.draft.offer(new)):
            self.draft.report(self.budget)
