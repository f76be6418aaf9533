"""Runs OR-Tools over a plan, one piece at a time, so that no call holds the interpreter long."""

import itertools
import math

import numpy as np

from hybrid_vrp.plan import plan_cost
from hybrid_vrp.search import routing
from hybrid_vrp.search.budget import Budget
from hybrid_vrp.search.chain import Chain
from hybrid_vrp.search.instance import Instance
from hybrid_vrp.search.pieces import Piece, cut

DESCENT_STOPS = 150  # a descent on this many takes about DESCENT_SECONDS
DESCENT_SECONDS = 0.04
PIECE_STOPS = 50
PIECE_ITERATIONS = 400  # on a piece of up to SMALL_PIECE nodes: 0.1 to 0.2 s
SMALL_PIECE = 40  # an iteration slows with the square of the nodes, so larger pieces get fewer
STOPS_PER_PIECE = 15  # at the default effort: every stop is in about three pieces
MIN_PIECES = 3


def descend(
    instance: Instance, routes: list[list[int]], budget: Budget, rng: np.random.Generator
) -> list[list[int]]:
    """Feasible routes after one descent: on all of them, or on one piece of a large plan."""
    piece = cut(instance, routes, int(rng.integers(1, len(instance.loads))), DESCENT_STOPS)
    return _better_plan(instance, piece, routing.descend(piece, budget.seconds_left()), rng)


def search(
    instance: Instance, routes: list[list[int]], budget: Budget, rng: np.random.Generator
) -> list[list[int]]:
    """Feasible routes after OR-Tools' iterated local search on piece after piece."""
    num_stops = len(instance.loads) - 1
    work = budget.effort * max(num_stops / STOPS_PER_PIECE, MIN_PIECES)
    num_pieces = max(math.ceil(work), 1)
    share = work / num_pieces if budget.deadline is None else 1
    visits = np.zeros(num_stops + 1)
    for done in itertools.count(1):
        # OR-Tools has no seed, but a new order of the routes changes its random choices.
        routes = [routes[index] for index in rng.permutation(len(routes))]
        centre = 1 + int((visits[1:] + rng.random(num_stops)).argmin())
        piece = cut(instance, routes, centre, PIECE_STOPS)
        visits[[stops[0] for stops in piece.stretches if len(stops) == 1]] += 1
        slowness = max(len(piece.stretches) / SMALL_PIECE, 1) ** 2
        iterations = max(int(share * PIECE_ITERATIONS / slowness), 2)  # the start counts as one
        found = routing.iterate(piece, iterations, instance.scale, budget.seconds_left())
        routes = _better_plan(instance, piece, found, rng)
        if done == num_pieces if budget.deadline is None else not budget.seconds_left():
            break
    return routes


def _better_plan(
    instance: Instance, piece: Piece, found: list[list[int]], rng: np.random.Generator
) -> list[list[int]]:
    """The plan with the routes `found` if they gain and keep the limits, else as it was."""
    if plan_cost(piece.costs, found) < plan_cost(piece.costs, piece.start):
        return Chain(instance, piece.plan(found), rng).best_routes() or piece.plan(piece.start)
    return piece.plan(piece.start)
