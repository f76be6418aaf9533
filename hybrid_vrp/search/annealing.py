"""Runs the compiled loop: temperatures, restarts, threads and the clock."""

import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from operator import methodcaller

import numpy as np

from hybrid_vrp.plan import NodeRoutes
from hybrid_vrp.search.budget import Budget
from hybrid_vrp.search.chain import Chain
from hybrid_vrp.search.instance import Instance

# Temperatures, in `Instance.scale`. A run with few iterations for each stop has no time to recover
# from great heat, so it starts cooler.
HOT, MIN_HOT, COLD = 2.0, 0.1, 0.02
ITERATIONS_PER_DEGREE = 50  # for each stop

# A run stops gaining after about this many iterations times the fourth power of the number of
# stops (3,000 for 30 stops, 400,000 for 100). Beyond that, several shorter runs do better than one.
RUN_LENGTH, MIN_RUN = 0.004, 1000

SLICE_ITERATIONS = 10_000  # some hundredths of a second, after which Ctrl-C is heard
MIN_SLICE_ITERATIONS = 50  # under a deadline, the first slice and the last ones
ITERATIONS_PER_SECOND = 350_000  # a rough figure, used only to plan runs under a deadline


def search(
    instance: Instance,
    starts: Sequence[NodeRoutes],
    budget: Budget,
    rng: np.random.Generator,
    workers: int,
) -> list[list[int]] | None:
    """The best feasible routes met. Each worker makes the same runs, from the starts in turn."""
    num_stops = len(instance.loads) - 1
    iterations = _planned_iterations(num_stops, budget)
    runs = max(int(iterations / max(RUN_LENGTH * num_stops**4, MIN_RUN)), 1)
    best: list[Chain] = []
    for run in range(runs):
        deadline = budget.share(1 / (runs - run)).deadline
        chains = [Chain(instance, starts[run % len(starts)], rng) for _ in range(workers)]
        cool(chains, int(iterations / runs), deadline)
        best = [min(best + chains, key=lambda chain: chain.best_cost)]
        if not budget.seconds_left():
            break
    return best[0].best_routes()


def cool(chains: Sequence[Chain], iterations: int, deadline: float | None = None) -> None:
    """Anneal each chain in a thread. With a deadline, `iterations` is only an estimate."""
    slices = _counted_slices(iterations) if deadline is None else _timed_slices(deadline)
    per_stop = iterations / len(chains[0].instance.loads)
    hottest = min(max(per_stop / ITERATIONS_PER_DEGREE, MIN_HOT), HOT)
    for chain in chains:
        chain.relax()
    with ThreadPoolExecutor(len(chains)) as pool:
        for count, *progress in slices:
            hot, cold = (hottest * (COLD / hottest) ** min(share, 1) for share in progress)
            step = methodcaller("anneal", count, hot, cold)
            others = [pool.submit(step, chain) for chain in chains[1:]]
            step(chains[0])
            for other in others:
                other.result()


def _planned_iterations(num_stops: int, budget: Budget) -> float:
    if budget.deadline is not None:
        return ITERATIONS_PER_SECOND * budget.seconds_left()
    # About 0.08 s for 30 stops, 0.7 s for 150 and 5 s for 1,000.
    return budget.effort * max(min(25 * num_stops, 1500) * num_stops, MIN_RUN)


def _counted_slices(iterations: int) -> Iterator[tuple[int, float, float]]:
    """Each slice's iterations, and the share of the run that is done before and after it."""
    for done in range(0, iterations, SLICE_ITERATIONS):
        count = min(SLICE_ITERATIONS, iterations - done)
        yield count, done / iterations, (done + count) / iterations


def _timed_slices(deadline: float) -> Iterator[tuple[int, float, float]]:
    """The same by the clock. Slices shrink towards the deadline, so that none runs far past it."""
    began = now = time.perf_counter()
    count, expected = MIN_SLICE_ITERATIONS, 0.0
    while now < deadline:
        span = deadline - began
        yield count, (now - began) / span, (now + expected - began) / span
        before, now = now, time.perf_counter()
        speed = count / max(now - before, 1e-6)
        count = max(min(int(speed * (deadline - now) / 2), SLICE_ITERATIONS), MIN_SLICE_ITERATIONS)
        expected = count / speed
