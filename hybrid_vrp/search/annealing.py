"""Runs the compiled loop: chains, temperatures, threads and the clock."""

import itertools
import math
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from operator import attrgetter

import numpy as np

from hybrid_vrp.geometry import Ints
from hybrid_vrp.plan import NodeRoutes
from hybrid_vrp.search.breeding import EXCHANGE, RENEWAL, Trial, breed
from hybrid_vrp.search.budget import Budget
from hybrid_vrp.search.chain import Chain
from hybrid_vrp.search.costs import Costs
from hybrid_vrp.search.instance import NO_LIMIT, Instance
from hybrid_vrp.search.regions import route_groups
from hybrid_vrp.search.state import NO_COST

# Temperatures, in `Instance.scale`. A run with few iterations for its size has no time to recover
# from great heat, so it starts cooler.
MIN_HOT, MAX_HOT, COLD = 0.05, 2.0, 0.03
HEAT = 0.45  # times the root of the iterations for each pair of stops, among at most HEATED_STOPS
HEATED_STOPS = 1000
POLISH_HOT = 0.15

# Beyond this many iterations for each stop, a run gains less than several shorter ones that are
# then bred. Small problems get there sooner: at RUN_LENGTH times the square of the stops.
RUN_PER_STOP, RUN_LENGTH, MIN_RUN = 3500, 0.04, 1000
MIN_CHAINS, MAX_CHAINS = 4, 32
FIRMNESS_FACTORS = (1.0, 8.0, 0.3, 3.0)  # for the chains in turn, since problems differ in this
MIN_BRED_STOPS, MIN_BRED_ROUTES = 25, 4
ANNEALING_SHARE, BREEDING_SHARE = 0.5, 0.85  # each of what is left; the rest polishes the best
RENEWAL_RATE = 0.08
TRIALS_PER_THREAD = 4  # at least, in a round, so that the threads wait little for one another
TRIAL_OVERHEAD = 700  # the time that it takes to choose a region, in iterations

PART_STOPS, PART_ROUTES = 120, 3  # the least that a thread's share of a plan should have
SHARED_RUN_STOPS = 250  # with this many each, threads gain more from one run than from a few bred
COUNTED_PART_STOPS, MAX_COUNTED_PARTS = 250, 8  # without a deadline, whatever the workers

SLICE_ITERATIONS = 20_000  # a hundredth of a second, after which Ctrl-C is heard
MIN_SLICE_ITERATIONS = 100  # under a deadline, the first slice and the last ones
MAX_SLICE_SECONDS = 0.2
ITERATIONS_PER_SECOND = 1_600_000  # a rough figure, used only to plan runs under a deadline

best_cost = attrgetter("best_cost")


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
    pool = ThreadPoolExecutor(workers)
    try:
        threads = None if budget.deadline is None else workers
        run = _Run(instance, costs, rng, threads, pool.map if workers > 1 else map)
        return run.search(starts, budget)
    finally:
        pool.shutdown(cancel_futures=True)


def cool(chain: Chain, iterations: int) -> None:
    """One whole run of one chain."""
    chain.relax()
    hottest = _hottest(iterations, len(chain.stops))
    for count, *progress in _slices(iterations, Budget(), SLICE_ITERATIONS):
        hot, cold = (_temperature(hottest, share) for share in progress)
        chain.anneal(count, hot, cold)


@dataclass
class _Run:
    """One search. Without a deadline `threads` is None: nothing may then depend on the workers."""

    instance: Instance
    costs: Costs
    rng: np.random.Generator
    threads: int | None
    map: Callable[..., Iterator]
    reported: int = NO_COST

    @property
    def num_stops(self) -> int:
        return len(self.costs) - 1

    def search(self, starts: Sequence[NodeRoutes], budget: Budget) -> list[list[int]] | None:
        num_routes = len(starts[0])
        breeds = self.num_stops >= MIN_BRED_STOPS and num_routes >= MIN_BRED_ROUTES
        breeds &= self.instance.max_distance == NO_LIMIT  # that limit ties all routes together
        num_chains = self._num_chains(budget.share(ANNEALING_SHARE if breeds else 1), breeds)
        origins = [Chain(self.instance, start, self.rng) for start in starts[:num_chains]]
        chains = [origins[index % len(origins)].fork() for index in range(num_chains)]
        for chain, factor in zip(chains, itertools.cycle(FIRMNESS_FACTORS)):
            chain.instance = self.instance._replace(firmness=factor * self.instance.firmness)
        if num_chains == 1 or not breeds:
            return self._anneal(chains, budget).best_routes()
        self._anneal(chains, budget.share(ANNEALING_SHARE))
        budget = budget.rest(ANNEALING_SHARE)
        feasible = [chain for chain in chains if chain.best_cost < NO_COST]
        if not feasible:
            return self._anneal(chains[:1], budget).best_routes()
        best = min(self._breed(feasible, budget.share(BREEDING_SHARE)), key=best_cost)
        best.tour = best.best_tour
        return self._anneal([best], budget.rest(BREEDING_SHARE), POLISH_HOT).best_routes()

    def _iterations(self, budget: Budget) -> float:
        if self.threads:
            return ITERATIONS_PER_SECOND * budget.seconds_left() * self.threads
        # About 0.06 s for 30 stops, 0.6 s for 150 and 3 s for 1,000, on one core.
        stops = self.num_stops
        return budget.effort * max(min(100 * stops**2, 5500 * stops, 4e6 + 800 * stops), MIN_RUN)

    def _num_chains(self, budget: Budget, breeds: bool) -> int:
        per_stop = min(RUN_LENGTH * self.num_stops**2, RUN_PER_STOP if breeds else math.inf)
        count = min(self._iterations(budget) / max(per_stop * self.num_stops, MIN_RUN), MAX_CHAINS)
        threads = self.threads or 1
        sharing = min(threads, max(self.num_stops // SHARED_RUN_STOPS, 1))
        if count < (MIN_CHAINS * sharing if breeds else 2):
            return 1
        return max(round(count / threads), 1) * threads

    def _layout(self, chains: list[Chain]) -> tuple[list[Chain], int]:
        """Chains for all threads, and into how many parts each is cut."""
        num_routes = int(np.count_nonzero(chains[0].tour == 0)) - 1
        most = max(min(self.num_stops // PART_STOPS, num_routes // PART_ROUTES), 1)
        if len(chains) > 1 or self.instance.max_distance < NO_LIMIT:
            most = 1
        if self.threads is None:
            parts = min(most, self.num_stops // COUNTED_PART_STOPS, MAX_COUNTED_PARTS)
            return chains, max(parts, 1)
        parts = min(most, self.threads)
        return chains + [chains[0].fork() for _ in range(len(chains), self.threads // parts)], parts

    def _anneal(self, chains: list[Chain], budget: Budget, hottest: float | None = None) -> Chain:
        """Cool all chains together, and return the best."""
        chains, num_parts = self._layout(chains)
        iterations = self._iterations(budget) / len(chains)
        hottest = hottest or _hottest(iterations, self.num_stops)
        for chain in chains:
            chain.relax()
        longest = max(SLICE_ITERATIONS, 2 * self.num_stops)  # each slice first links up the routes
        for count, *progress in _slices(int(iterations / num_parts), budget, longest):
            hot, cold = (_temperature(hottest, share) for share in progress)
            step = partial(Chain.anneal, iterations=count, hot=hot, cold=cold)
            if num_parts == 1:
                list(self.map(step, chains))
            else:
                cuts = [c.split(route_groups(c.tour, self.costs, num_parts, c.rng)) for c in chains]
                list(self.map(step, [part for parts in cuts for part in parts]))
                for chain, parts in zip(chains, cuts, strict=True):
                    chain.join(parts)
            self._report(chains, budget)
        return min(chains, key=best_cost)

    def _breed(self, chains: list[Chain], budget: Budget) -> list[Chain]:
        """Let the chains trade routes, while ever fewer of them stay."""
        planned, spent, first = self._iterations(budget), 0, len(chains)
        threads = self.threads or 1
        while budget.seconds_left() and (self.threads or spent < planned):
            left = self._iterations(budget) if self.threads else planned - spent
            kept = max(round(first * (left / planned + 0.2)), 2)
            chains = sorted(chains, key=best_cost)[: threads * math.ceil(kept / threads)]
            renews = len(chains) == 1 or self.rng.random() < RENEWAL_RATE
            shifts = [0 if renews else self.rng.integers(1, len(chains)) for _ in chains]
            donors = [chains[index - shift].best_tour for index, shift in enumerate(shifts)]
            count = math.ceil(TRIALS_PER_THREAD * threads / len(chains))
            step = partial(self._try, [RENEWAL if renews else EXCHANGE] * count, budget)
            spent += sum(self.map(step, chains, donors))
            self._report(chains, budget)
        return chains

    def _try(self, trials: list[Trial], budget: Budget, chain: Chain, donor: Ints) -> int:
        timely = (trial for trial in trials if budget.seconds_left())
        return sum(breed(chain, donor, self.costs, trial) + TRIAL_OVERHEAD for trial in timely)

    def _report(self, chains: list[Chain], budget: Budget) -> None:
        best = min(chains, key=best_cost)
        if best.best_cost < self.reported and (routes := best.best_routes()):
            self.reported = best.best_cost
            budget.report(routes)


def _hottest(iterations: float, num_stops: int) -> float:
    per_pair = iterations / num_stops / min(num_stops, HEATED_STOPS)
    return min(max(HEAT * math.sqrt(per_pair), MIN_HOT), MAX_HOT)


def _temperature(hottest: float, progress: float) -> float:
    return float(hottest * min(COLD / hottest, 0.15) ** min(progress, 1))


def _slices(iterations: int, budget: Budget, longest: int) -> Iterator[tuple[int, float, float]]:
    """Each slice's iterations, and the share of the run that is done before and after it.

    By the clock, slices shrink towards the deadline, so that none runs far past it.
    """
    if budget.deadline is None:
        for done in range(0, iterations, longest):
            count = min(longest, iterations - done)
            if budget.seconds_left():
                yield count, done / iterations, (done + count) / iterations
        return
    began = now = time.perf_counter()
    count, expected, span = MIN_SLICE_ITERATIONS, 0.0, budget.deadline - began
    while budget.seconds_left():
        yield count, (now - began) / span, (now + expected - began) / span
        before, now = now, time.perf_counter()
        speed = count / max(now - before, 1e-6)
        seconds = min(0.8 * (budget.deadline - now), MAX_SLICE_SECONDS)
        count = max(min(int(speed * seconds), longest), MIN_SLICE_ITERATIONS)
        expected = count / speed
