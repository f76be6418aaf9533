"""Runs the compiled loop: temperatures, chains, threads and the clock."""

import math
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np

from hybrid_vrp.plan import NodeRoutes
from hybrid_vrp.search.budget import Budget
from hybrid_vrp.search.chain import Chain
from hybrid_vrp.search.costs import Costs
from hybrid_vrp.search.instance import NO_LIMIT, Instance
from hybrid_vrp.search.regions import route_groups

# Temperatures, in `Instance.scale`. A run with few iterations for each stop has no time to recover
# from great heat, so it starts cooler.
HOT, MIN_HOT, COLD = 2.0, 0.1, 0.02
ITERATIONS_PER_DEGREE = 300  # for each stop

# A run stops gaining after about this many iterations times the fourth power of the number of
# stops (8,000 for 30 stops, a million for 100). Beyond that, several shorter runs do better.
RUN_LENGTH, MIN_RUN = 0.01, 2000
MAX_CHAINS = 32

PART_STOPS, PART_ROUTES = 120, 3  # the least that a thread's share of a plan should have
COUNTED_PART_STOPS, MAX_COUNTED_PARTS = 250, 8  # without a deadline, whatever the workers

SLICE_ITERATIONS = 20_000  # some hundredths of a second, after which Ctrl-C is heard
MIN_SLICE_ITERATIONS = 100  # under a deadline, the first slice and the last ones
ITERATIONS_PER_SECOND = 1_200_000  # a rough figure, used only to plan runs under a deadline


def search(
    instance: Instance,
    costs: Costs,
    starts: Sequence[NodeRoutes],
    budget: Budget,
    rng: np.random.Generator,
    workers: int,
) -> list[list[int]] | None:
    """The best feasible routes met by chains that begin at the starts in turn."""
    if not budget.seconds_left():
        return None
    num_stops = len(instance.loads) - 1
    iterations = _planned_iterations(num_stops, budget, workers)
    threads = None if budget.deadline is None else workers
    num_chains, num_parts = _layout(instance, len(starts[0]), iterations, threads)
    origins = [Chain(instance, start, rng) for start in starts[:num_chains]]
    chains = [origins[index % len(origins)].fork() for index in range(num_chains)]
    for chain in chains:
        chain.relax()
    per_chain, reported = iterations / num_chains, math.inf
    slices = _slices(int(per_chain / num_parts), budget)
    pool = ThreadPoolExecutor(workers)
    try:
        for count, *progress in slices:
            hot, cold = (temperature(per_chain / num_stops, share) for share in progress)
            step = partial(Chain.anneal, iterations=count, hot=hot, cold=cold)
            _advance(chains, costs, num_parts, partial(pool.map if workers > 1 else map, step))
            best = min(chains, key=lambda chain: chain.best_cost)
            if best.best_cost < reported and (routes := best.best_routes()):
                reported = best.best_cost
                budget.report(routes)
    finally:
        pool.shutdown(cancel_futures=True)
    return min(chains, key=lambda chain: chain.best_cost).best_routes()


def cool(chain: Chain, iterations: int) -> None:
    """One whole run of one chain."""
    chain.relax()
    for count, *progress in _slices(iterations, Budget()):
        hot, cold = (temperature(iterations / len(chain.stops), share) for share in progress)
        chain.anneal(count, hot, cold)


def temperature(iterations_per_stop: float, progress: float) -> float:
    hottest = min(max(iterations_per_stop / ITERATIONS_PER_DEGREE, MIN_HOT), HOT)
    return float(hottest * (COLD / hottest) ** min(progress, 1))


def _advance(
    chains: list[Chain], costs: Costs, num_parts: int, run: Callable[[list[Chain]], Iterator[None]]
) -> None:
    """One slice of every chain, each cut afresh into parts that can run side by side."""
    if num_parts == 1:
        list(run(chains))
        return
    splits = [
        chain.split(route_groups(chain.tour, costs, num_parts, chain.rng)) for chain in chains
    ]
    list(run([part for parts in splits for part in parts]))
    for chain, parts in zip(chains, splits, strict=True):
        chain.join(parts)


def _planned_iterations(num_stops: int, budget: Budget, workers: int) -> float:
    if budget.deadline is not None:
        return ITERATIONS_PER_SECOND * budget.seconds_left() * workers
    return budget.effort * max(
        min(min(70 * num_stops, 4000) * num_stops, 4e6 + 500 * num_stops), MIN_RUN
    )


def _layout(
    instance: Instance, num_routes: int, iterations: float, threads: int | None
) -> tuple[int, int]:
    """The number of chains, and of the parts of each: with `threads`, so that all have work."""
    num_stops = len(instance.loads) - 1
    wanted = min(max(int(iterations / max(RUN_LENGTH * num_stops**4, MIN_RUN)), 1), MAX_CHAINS)
    most = min(num_stops // PART_STOPS, num_routes // PART_ROUTES)
    if wanted > 1 or instance.max_distance < NO_LIMIT:  # that limit ties all routes together
        most = 1
    if threads is None:
        return wanted, max(min(most, num_stops // COUNTED_PART_STOPS, MAX_COUNTED_PARTS), 1)
    parts = max(count for count in range(1, max(most, 1) + 1) if threads % count == 0)
    side_by_side = threads // parts
    return side_by_side * math.ceil(wanted / side_by_side), parts


def _slices(iterations: int, budget: Budget) -> Iterator[tuple[int, float, float]]:
    """Each slice's iterations, and the share of the run that is done before and after it.

    By the clock, slices shrink towards the deadline, so that none runs far past it.
    """
    if budget.deadline is None:
        size = min(SLICE_ITERATIONS, iterations // 8 + 2000)
        for done in range(0, iterations, size):
            count = min(size, iterations - done)
            if budget.seconds_left():
                yield count, done / iterations, (done + count) / iterations
        return
    began = now = time.perf_counter()
    count, expected, span = MIN_SLICE_ITERATIONS, 0.0, budget.deadline - began
    while budget.seconds_left():
        yield count, (now - began) / span, (now + expected - began) / span
        before, now = now, time.perf_counter()
        speed = count / max(now - before, 1e-6)
        seconds = min(budget.deadline - now, 0.2)
        count = max(min(int(speed * seconds), SLICE_ITERATIONS), MIN_SLICE_ITERATIONS)
        expected = count / speed
