"""Runs OR-Tools over a plan in short calls, since it holds the interpreter and ignores Ctrl-C."""

import itertools
import math
import multiprocessing
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from functools import partial

import numpy as np

from hybrid_vrp.interrupts import ignore_ctrl_c, starting_workers
from hybrid_vrp.search import routing
from hybrid_vrp.search.budget import Budget
from hybrid_vrp.search.draft import Draft
from hybrid_vrp.search.pieces import Cut
from hybrid_vrp.search.sweep import Job, Sweep, count_lanes, cuts

DESCENT_STOPS = 150  # a descent on this many takes about DESCENT_SECONDS
CONSTRAINED_DESCENT_STOPS = 60  # and so does one on this many with times or vehicles that differ
DESCENT_SECONDS = 0.04
SETUP_SECONDS = 0.01  # to build a piece's model, which its time limit does not count

PIECE_STOPS = 50
PIECE_ITERATIONS = 400  # on a piece of up to SMALL_PIECE nodes: about PIECE_SECONDS
PIECE_SECONDS, MAX_PIECE_SECONDS = 0.15, 0.5
SMALL_PIECE = 40  # an iteration slows with the square of the nodes, so larger pieces get fewer
# Without a descent after each rebuild, iterations are quicker, which pays on plain problems.
QUICK_ITERATIONS, QUICK_PIECES = 1000, 3  # the latter for each piece with descents
STOPS_PER_PIECE = 15  # at the default effort: every stop is in about three pieces
MIN_PIECES = 3
STARTUP_SECONDS = 1.5  # of a process, which a shorter search does without


def descend(draft: Draft, budget: Budget, rng: np.random.Generator, all_over: bool) -> None:
    """One descent on the plan, or on one piece of a large plan, or `all_over` it."""
    problem = draft.problem
    plain = problem.plain and draft.objective.bonuses is None
    size = DESCENT_STOPS if plain else CONSTRAINED_DESCENT_STOPS

    def jobs() -> Iterator[tuple[Cut, Job]]:
        parts = cuts(draft, size, 1, rng)
        for _ in range(math.ceil(problem.num_stops / size) if all_over else 1):
            if budget.seconds_left() > SETUP_SECONDS:
                part = next(parts)
                seconds = budget.seconds_left() - SETUP_SECONDS
                yield part, partial(routing.descend, part.piece, part.start, seconds)

    Sweep(draft, budget, lanes=1).run(jobs(), _run_here)


def search(draft: Draft, budget: Budget, rng: np.random.Generator, workers: int) -> None:
    """OR-Tools' iterated local search on piece after piece, in up to `workers` processes."""
    num_stops, counted = draft.problem.num_stops, budget.deadline is None
    work = budget.effort * max(num_stops / STOPS_PER_PIECE, MIN_PIECES)
    num_pieces = max(math.ceil(work), 1)

    def jobs() -> Iterator[tuple[Cut, Job]]:
        parts = cuts(draft, PIECE_STOPS, 1, rng)
        for done, part in enumerate(itertools.islice(parts, num_pieces if counted else None)):
            descends = not draft.problem.plain or done % (QUICK_PIECES + 1) == 0
            slowness = max(len(part.stretches) / SMALL_PIECE, 1) ** 2
            iterations: float = PIECE_ITERATIONS if descends else QUICK_ITERATIONS
            iterations *= (work / num_pieces if counted else 1) / slowness
            seconds = min(budget.seconds_left() - SETUP_SECONDS, MAX_PIECE_SECONDS)
            count = max(int(iterations), 2)  # the start counts as one
            limit = math.inf if counted else seconds
            yield part, partial(routing.iterate, part.piece, part.start, count, limit, descends)

    lanes = count_lanes(num_stops, PIECE_STOPS, budget, workers)
    is_long = (work * PIECE_SECONDS if counted else budget.seconds_left()) > STARTUP_SECONDS
    with _processes(min(lanes, workers) if is_long else 1) as submit:
        Sweep(draft, budget, lanes).run(jobs(), submit)


def _run_here(job: Job) -> Future:
    future: Future = Future()
    future.set_result(job())
    return future


@contextmanager
def _processes(count: int) -> Iterator[Callable[[Job], Future]]:
    """A way to submit jobs. They run here until one of the processes has started.

    Loky's processes import only what a job needs: neither the user's script nor torch.
    """
    if count == 1 or multiprocessing.current_process().daemon:  # which may have no children
        yield _run_here
        return
    from loky import ProcessPoolExecutor  # few solves need it

    pool = ProcessPoolExecutor(count, initializer=ignore_ctrl_c)
    try:
        with starting_workers():
            started = pool.submit(int)
        yield lambda job: pool.submit(job) if started.done() else _run_here(job)
    finally:
        pool.shutdown(wait=False)
