"""Each node's cheapest arcs, which are the only ones that most moves consider."""

from collections.abc import Iterator

import numpy as np
from scipy.spatial import KDTree

from hybrid_vrp.geometry import Floats, Ints
from hybrid_vrp.problem import Problem
from hybrid_vrp.search.costs import Costs, SparseCosts

BLOCK_CELLS = 2**16  # rows are processed in blocks of this size, which stay in the CPU's cache
NUM_LISTED = 12  # of a node's listed arcs, this many compete with the nearest stops
SCALE_RANK = 6  # in the plane, this neighbour lies about one typical arc beyond the nearest


def neighbours(problem: Problem, costs: Costs, count: int) -> Ints:
    """For each node, the `count` other stops with the cheapest arc either way, cheapest first."""
    count = min(count, problem.num_stops - 1)
    if isinstance(costs, SparseCosts):
        nearest = _nearest(problem, count)
        return _with_listed(costs, nearest) if costs.listed.size else nearest
    nodes = np.arange(problem.num_nodes)
    found = np.empty((len(nodes), count), dtype=np.int64)
    for rows in row_blocks(len(nodes)):
        keys = problem.distances(nodes[rows, None], nodes)
        keys *= 0.5 / (keys.max() or 1)  # below one unit of cost, so that it only breaks ties
        keys += np.minimum(costs[rows], costs[:, rows].T)
        own = np.arange(len(keys))
        keys[:, 0] = keys[own, nodes[rows]] = np.inf
        nearest = keys.argpartition(count)[:, :count]
        found[rows] = nearest[own[:, None], keys[own[:, None], nearest].argsort()]
    return found


def cost_scale(costs: Costs, near: Ints) -> float:
    """What a typical change of one arc costs, given `neighbours`: the unit of temperatures.

    It is a difference between arcs, since a constant added to every cost changes no choice.
    """
    stops, spread = np.arange(1, len(costs))[:, None], 0.0
    if near.size:
        ends = near[1:, [0, min(SCALE_RANK, near.shape[1] - 1)]]
        spread = float(np.diff(np.minimum(costs[stops, ends], costs[ends, stops])).mean())
    # Where many stops share each address, the spread is 0 and the depot's arcs set the scale.
    return max(spread, 0.001 * float(costs[0, stops].mean()), 1.0)


def row_blocks(size: int) -> Iterator[slice]:
    step = max(BLOCK_CELLS // size, 1)
    return (slice(first, first + step) for first in range(0, size, step))


def positions(problem: Problem) -> Floats:
    """Points in space whose straight lines rank like the distances: on the unit ball, or flat."""
    assert problem.coordinates is not None
    if not problem.geographic:
        return np.column_stack([problem.coordinates, np.zeros(problem.num_nodes)])
    lat, lon = np.radians(problem.coordinates).T
    return np.column_stack([np.cos(lat) * np.cos(lon), np.cos(lat) * np.sin(lon), np.sin(lat)])


def _nearest(problem: Problem, count: int) -> Ints:
    points, nodes = positions(problem), np.arange(problem.num_nodes)
    # A tree cannot split stops at one address, so they are moved apart by a hair.
    hair = 1e-9 * (np.ptp(points, axis=0).max() or 1.0)
    points = points - points[0] + hair * np.random.default_rng(0).random(points.shape)
    found = 1 + np.asarray(KDTree(points[1:]).query(points, count + 1)[1]).reshape(len(nodes), -1)
    return np.vstack([found[0, :-1], found[1:, 1:]])


def _with_listed(costs: SparseCosts, nearest: Ints) -> Ints:
    """The cheapest among the nearest stops and the other ends of the cheapest listed arcs."""
    nodes = np.arange(len(costs))[:, None]
    arcs = np.hstack([costs.listed, costs.listed[[1, 0, 2]]])
    own, other, _ = arcs[:, np.argsort(arcs[0] << 32 | arcs[2])]
    rank = np.arange(len(own)) - own.searchsorted(nodes[:, 0])[own]
    ends, kept = np.zeros((len(nodes), NUM_LISTED), dtype=np.int64), rank < NUM_LISTED
    ends[own[kept], rank[kept]] = other[kept]
    found = np.sort(np.hstack([nearest, ends]))
    keys = 1 - 1 / (1 + costs.problem.distances(nodes, found))  # below 1: it only breaks ties
    keys += np.minimum(costs[nodes, found], costs[found, nodes])
    keys[(np.diff(found, prepend=0) == 0) | (found == nodes)] = np.inf  # repeats and the depot
    return found[nodes, keys.argsort()[:, : nearest.shape[1]]]
