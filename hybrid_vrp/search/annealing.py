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

HOT, COLD = 1.0, 0.02  # temperatures, in `Instance.scale`
SLICE_ITERATIONS = 10_000  # some hundredths of a second, after which Ctrl-C is heard
FIRST_SLICE_ITERATIONS = 100  # measures the speed when there is a deadline
ITERATIONS_PER_SECOND = 400_000  # a rough figure, used only to choose the number of restarts


def default_iterations(num_stops: int) -> float:
    return min(40 * num_stops**2, 2000 * num_stops)


def search(
    instance: Instance,
    starts: Sequence[NodeRoutes],
    budget: Budget,
    rng: np.random.Generator,
    workers: int,
) -> list[list[int]] | None:
    """The best feasible routes met while annealing from `starts`, the first of them first."""
    num_stops = len(instance.loads) - 1
    iterations = budget.effort * default_iterations(num_stops)
    if budget.deadline is not None:
        iterations = ITERATIONS_PER_SECOND * budget.seconds_left()
    rounds = max(int(iterations / max(0.3 * num_stops**3, 1000)), 1)
    best = None
    for number in range(rounds):
        deadline = budget.share(1 / (rounds - number)).deadline
        chains = [Chain(instance, starts[number % len(starts)], rng) for _ in range(workers)]
        cool(chains, int(iterations / rounds), deadline)
        best = min([best, *chains] if best else chains, key=lambda chain: chain.best_cost)
        if not budget.seconds_left():
            break
    assert best is not None
    return best.best_routes()


def cool(chains: Sequence[Chain], iterations: int, deadline: float | None = None) -> None:
    """Anneal each chain from hot to cold, by the deadline if there is one."""
    slices = _counted_slices(iterations) if deadline is None else _timed_slices(deadline)
    for chain in chains:
        chain.relax()
    with ThreadPoolExecutor(len(chains)) as pool:
        for count, *progress in slices:
            hot, cold = (HOT * (COLD / HOT) ** share for share in progress)
            step = methodcaller("anneal", count, hot, cold)
            others = [pool.submit(step, chain) for chain in chains[1:]]
            step(chains[0])
            for other in others:
                other.result()


def _counted_slices(iterations: int) -> Iterator[tuple[int, float, float]]:
    """Each slice's iterations, and the share of the run that is done before and after it."""
    for done in range(0, iterations, SLICE_ITERATIONS):
        count = min(SLICE_ITERATIONS, iterations - done)
        yield count, done / iterations, (done + count) / iterations


def _timed_slices(deadline: float) -> Iterator[tuple[int, float, float]]:
    began = now = time.perf_counter()
    count, expected = FIRST_SLICE_ITERATIONS, 0.0
    while now < deadline:
        span = deadline - began
        yield count, (now - began) / span, (now + expected - began) / span
        before, now = now, time.perf_counter()
        speed = count / max(now - before, 1e-6)
        count = max(min(int(speed * (deadline - now) / 2), SLICE_ITERATIONS), 20)
        expected = count / speed
