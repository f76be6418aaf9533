"""A problem and its arc costs as the integer arrays that both searches read."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from hybrid_vrp.errors import InputError
from hybrid_vrp.geometry import Ints
from hybrid_vrp.problem import LENGTH_TOLERANCE, Problem

Costs = NDArray[np.int32]

NUM_NEIGHBOURS = 64  # enough to reach a few other routes from the middle of a long one
SCALE_RANK = 6  # in the plane, this neighbour lies about one typical arc beyond the nearest
BLOCK_CELLS = 2**16  # rows are processed in blocks of this size, which stay in the CPU's cache

# Lengths are integers, so that they can be added and taken back without drift. With this many
# units to the limit, rounding 10,000 arcs up uses less than LENGTH_TOLERANCE, and sums fit int64.
LENGTH_UNITS = 2**46
NO_LIMIT = 2**62


class Instance(NamedTuple):
    """Everything that stays the same during a search. Node 0 is the depot."""

    costs: Costs
    costs_into: Costs  # the transpose, so that the arcs into a node lie together in memory
    neighbours: NDArray[np.uint32]  # for each node, the stops with the cheapest arc either way
    loads: Ints
    distances: Ints  # empty unless a route's length or the plan's distance is limited
    service: Ints
    max_length: int
    max_distance: int
    min_routes: int
    max_routes: int
    scale: float  # what a typical change of one arc costs; the unit of temperatures


def prepare(problem: Problem, costs: Costs, max_distance: float | None = None) -> Instance:
    """The instance of a problem that has at least one stop."""
    size, fleet = problem.num_nodes, problem.fleet
    if costs.shape != (size, size):
        raise InputError(f"costs must have shape {(size, size)}, not {costs.shape}.")
    least, most, ceiling = costs.min(), costs.max(), np.iinfo(np.int32).max
    if not 0 <= least <= most <= ceiling:
        raise InputError(f"costs must be from 0 to {ceiling}, not from {least} to {most}.")
    costs = np.require(costs, np.int32, ["C", "W"])  # another layout would compile the loop anew
    if costs.diagonal().any():
        raise InputError("the cost from a node to itself must be 0.")
    costs_into = costs if np.array_equal(costs, costs.T) else np.ascontiguousarray(costs.T)
    neighbours = _neighbours(problem, costs, costs_into)
    max_routes = min(int(fleet.vehicles or size), problem.num_stops)
    return Instance(
        costs,
        costs_into,
        neighbours,
        problem.load_units.copy(),
        *_lengths(problem, max_distance),
        min_routes=max_routes if fleet.use_all_vehicles else 0,
        max_routes=max_routes,
        scale=_scale(costs, costs_into, neighbours),
    )


def _row_blocks(size: int) -> Iterator[slice]:
    step = max(BLOCK_CELLS // size, 1)
    return (slice(first, first + step) for first in range(0, size, step))


def _neighbours(problem: Problem, costs: Costs, costs_into: Costs) -> NDArray[np.uint32]:
    nodes = np.arange(problem.num_nodes)
    count = min(NUM_NEIGHBOURS, problem.num_stops - 1)
    neighbours = np.empty((len(nodes), count), dtype=np.uint32)
    for rows in _row_blocks(len(nodes)):
        keys = problem.distances(nodes[rows, None], nodes)
        keys *= 0.5 / (keys.max() or 1)  # below one unit of cost, so that it only breaks ties
        keys += np.minimum(costs[rows], costs_into[rows])
        own = np.arange(len(keys))
        keys[:, 0] = keys[own, nodes[rows]] = np.inf
        nearest = keys.argpartition(count)[:, :count]
        neighbours[rows] = nearest[own[:, None], keys[own[:, None], nearest].argsort()]
    return neighbours


def _scale(costs: Costs, costs_into: Costs, neighbours: NDArray[np.uint32]) -> float:
    """A difference between arcs, since a constant added to every cost changes no choice."""
    stops, near = np.arange(1, len(costs))[:, None], neighbours[1:, : SCALE_RANK + 1]
    arcs = np.minimum(costs[stops, near], costs_into[stops, near])
    spread = float((arcs[:, -1] - arcs[:, 0]).mean()) if arcs.size else 0.0
    # Where many stops share each address, the spread is 0 and the depot's arcs set the scale.
    return max(spread, 0.005 * float(costs[0].mean()), 1.0)


def _lengths(problem: Problem, max_distance: float | None) -> tuple[Ints, Ints, int, int]:
    """Distances, service times and their two limits, rounded so that what fits here is feasible."""
    nodes = np.arange(problem.num_nodes)
    cap = math.inf if max_distance is None else max_distance * (1 + LENGTH_TOLERANCE)
    limit = problem.length_limit
    if limit >= cap + problem.service_times.sum():
        limit = math.inf
    finite = [value for value in (limit, cap) if value < math.inf]
    if not finite:
        return np.zeros((0, 0), dtype=np.int64), np.zeros_like(nodes), NO_LIMIT, NO_LIMIT
    unit = (max(finite) or 1.0) / LENGTH_UNITS

    def units(lengths: np.ndarray) -> Ints:
        return np.ceil(np.minimum(lengths / unit, 2 * LENGTH_UNITS)).astype(np.int64)

    distances = np.empty((len(nodes), len(nodes)), dtype=np.int64)
    for rows in _row_blocks(len(nodes)):
        distances[rows] = units(problem.distances(nodes[rows, None], nodes))
    max_length, max_total = (int(min(value / unit, NO_LIMIT)) for value in (limit, cap))
    return distances, units(problem.service_times), max_length, max_total
