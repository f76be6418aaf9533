"""Runs the compiled loop over a plan: first until it serves every stop, then for its cost."""

import itertools
import math
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from threading import Event

import numpy as np

from hybrid_vrp.geometry import Ints
from hybrid_vrp.search.budget import Budget
from hybrid_vrp.search.draft import MISSING, Draft
from hybrid_vrp.search.pieces import Cut, around, cut
from hybrid_vrp.search.rich.chain import Chain
from hybrid_vrp.search.sweep import Job, Sweep, count_lanes, cuts

WHOLE_STOPS = 400  # up to here a plan is one piece; an insertion's time grows with the piece
PIECE_STOPS = 200
SPARES = 4
PASSES = 2  # over a plan that is cut into pieces, at the least

# Temperatures, in `Piece.scale`. A run with few iterations for each stop starts cooler.
HOT, MIN_HOT, COLD = 3.0, 0.5, 0.05
ITERATIONS_PER_DEGREE = 100  # for each stop
FIRST_PRICE = 30.0  # of the limits; from a lower one, a short run never gets back within them
RUN_LENGTH, MIN_RUN, MAX_RUN = 25, 2000, 600_000  # the first times the square of the stops
ITERATIONS_PER_SECOND = 150_000  # a rough figure, used only to plan runs under a deadline

# Attempts to serve the missing stops: the temperature, and the first price of the limits. The
# cold one stays near the plan; the hottest ignores costs and only packs.
ATTEMPTS = ((0.05, 10.0), (1.0, 1.0), (1.0, 100.0), (100.0, 1e4), (3.0, 1.0), (1.0, 1e4))
ATTEMPT_ITERATIONS = 400  # for each stop of the piece
GRACE_ITERATIONS = 3000  # spent even after the deadline: a plan a little late beats none


def trim(draft: Draft, rng: np.random.Generator) -> None:
    """Take stops off the routes that break a limit."""
    for vehicle in np.flatnonzero(draft.sizes).tolist():
        if not draft.fits(vehicle, draft.routes[vehicle]):
            draft.put({vehicle: draft.routes[vehicle][: 2 * WHOLE_STOPS]})
            part = cut(draft, np.array(draft.routes[vehicle]), 0, rng)
            kept = part.in_plan(Chain(part.piece, part.start, 0).best_routes())
            draft.put({vehicle: kept[vehicle]})


def fill(draft: Draft, rng: np.random.Generator) -> None:
    """Put each missing stop where it costs least, if it fits anywhere near."""
    untried = np.arange(draft.problem.num_nodes) > 0
    while len(missing := np.flatnonzero(untried & (draft.vehicle_of == MISSING))):
        free = around(draft, int(rng.choice(missing)), _piece_size(draft), rng)
        untried[free] = False
        part = cut(draft, free, SPARES, rng)
        chain = Chain(part.piece, part.start, _seed(rng))
        chain.fill()
        draft.offer(part.in_plan(chain.best_routes()))


def complete(
    draft: Draft, budget: Budget, rng: np.random.Generator, movable: Ints | None = None
) -> None:
    """Search until every stop is served and every vehicle that must be is used, or give up."""
    failures, in_grace = 0, True
    while not draft.complete and (budget.deadline is not None or failures < len(ATTEMPTS)):
        if not (budget.seconds_left() or in_grace):
            break
        centre = rng.choice(draft.missing if len(draft.missing) else draft.problem.num_stops) or 1
        part = cut(draft, around(draft, int(centre), _piece_size(draft), rng), SPARES, rng)
        chain = Chain(part.piece, part.start, _seed(rng), _anchored(part, movable))
        heat, price = ATTEMPTS[failures % len(ATTEMPTS)]
        chain.relax(price)
        chain.fill()
        if in_grace:
            chain.cool(GRACE_ITERATIONS, heat, heat, Budget(), until_complete=True)
        iterations = int(min(budget.effort, 1) * ATTEMPT_ITERATIONS * len(part.stretches))
        chain.cool(iterations, heat, min(heat, 4 * COLD), budget, until_complete=True)
        lacking = draft.lacking
        if draft.offer(part.in_plan(chain.best_routes())):
            draft.report(budget)
        failures, in_grace = 0 if draft.lacking < lacking else failures + 1, False


def search(
    draft: Draft,
    budget: Budget,
    rng: np.random.Generator,
    workers: int,
    *,
    movable: Ints | None = None,
    centres: Ints | None = None,
    hottest: float = HOT,
) -> None:
    """Anneal piece after piece in threads. Only `movable` stops move; pieces lie at `centres`."""
    centres = movable if centres is None else centres
    num_stops, size, halt = draft.problem.num_stops, _piece_size(draft), Event()
    active = num_stops if centres is None else min(num_stops, 10 * len(centres))
    if not active:
        return
    lanes = count_lanes(num_stops, size, budget, workers)
    iterations, num_runs = _plan_runs(active, size, budget, lanes)

    def jobs() -> Iterator[tuple[Cut, Job]]:
        parts = itertools.islice(cuts(draft, size, SPARES, rng, centres), num_runs)
        for run, part in enumerate(parts):
            hot = iterations / min(active, size) / ITERATIONS_PER_DEGREE
            seconds = budget.seconds_left() / math.ceil((num_runs - run) / lanes)
            own = Budget(time.perf_counter() + seconds if seconds < math.inf else None, stop=halt)
            chain = partial(Chain, part.piece, part.start, _seed(rng), _anchored(part, movable))
            count = iterations if own.deadline is None else 2**62
            yield part, partial(_anneal, chain, count, min(max(hot, MIN_HOT), hottest), own)

    sweep, pool = Sweep(draft, budget, lanes), ThreadPoolExecutor(workers)
    try:
        sweep.run(jobs(), pool.submit)
    finally:  # also after Ctrl-C, the runs hand in their best routes
        halt.set()
        pool.shutdown()
        sweep.collect()


def _anneal(
    start: "partial[Chain]", iterations: int, hot: float, budget: Budget
) -> list[list[int]]:
    chain = start()
    if chain.complete:  # or else the prices of the limits would have to climb to that of a stop
        chain.relax(FIRST_PRICE)
    chain.cool(iterations, hot, COLD, budget)
    return chain.best_routes()


def _plan_runs(num_stops: int, size: int, budget: Budget, lanes: int) -> tuple[int, int]:
    """The iterations of a run, and the number of runs."""
    if budget.deadline is None:
        total = budget.effort * max(min(20 * num_stops, 600) * num_stops, MIN_RUN)
    else:
        total = ITERATIONS_PER_SECOND * budget.seconds_left() * lanes
    longest = min(max(RUN_LENGTH * min(num_stops, size) ** 2, MIN_RUN), MAX_RUN)
    least = PASSES * num_stops / size if size < num_stops else 1
    num_runs = lanes * math.ceil(max(total // longest, least) / lanes)
    return int(total / num_runs), num_runs


def _piece_size(draft: Draft) -> int:
    return WHOLE_STOPS if draft.problem.num_stops <= WHOLE_STOPS else PIECE_STOPS


def _anchored(part: Cut, movable: Ints | None) -> list[int]:
    if movable is None:
        return []
    loose = set(movable.tolist())
    return [node for node, stops in enumerate(part.stretches) if not loose.issuperset(stops)]


def _seed(rng: np.random.Generator) -> int:
    return int(rng.integers(2**63))
