"""A problem and its arc costs as the arrays that the compiled loop reads."""

import math
from typing import Any, NamedTuple, get_args

import numpy as np
from numpy.typing import NDArray

from hybrid_vrp.errors import InputError
from hybrid_vrp.geometry import Floats, Ints, Rounding
from hybrid_vrp.problem import CAPACITY_UNITS, LENGTH_TOLERANCE, Problem
from hybrid_vrp.search.costs import Costs, SparseCosts
from hybrid_vrp.search.neighbours import cost_scale, neighbours, positions, row_blocks
from hybrid_vrp.search.regions import local_order

NUM_NEIGHBOURS = 64  # enough to reach a few other routes from the middle of a long one
NUM_SPARSE_NEIGHBOURS = 40  # finding them is most of a large problem's set-up
LEEWAY = 3  # in typical stops: an overload that one rebuild has a fair chance to mend

# The least price of each limit, in base prices, times the temperature. A cold search cannot make up
# for what it costs to come back from across the border, so it had better not cross.
# The more routes are full, the likelier that one crosses, so it grows with their number.
MIN_FIRMNESS, MAX_FIRMNESS, FIRM_ROUTES = 0.05, 30.0, 15  # 1 at that many routes

# Lengths are integers, so that they can be added and taken back without drift. With this many
# units to the limit, rounding 50,000 arcs up uses less than LENGTH_TOLERANCE, and sums fit int64.
LENGTH_UNITS = 2**46
NO_LIMIT = 2**62

# Unsigned, so that Numba drops its check for negative indices.
NEIGHBOUR = np.dtype([("stop", "u4"), ("into", "i4"), ("onward", "i4")])
SITE = np.dtype([("x", "f8"), ("y", "f8"), ("z", "f8"), ("first_arc", "u4"), ("end_arc", "u4")])
LISTED_ARC = np.dtype([("target", "u4"), ("cost", "i4")])
FORMULA = np.dtype(
    [
        ("per_distance", "f8"),
        ("at_depot", "f8"),
        ("between_stops", "f8"),
        ("length_unit", "f8"),
        ("metric", "i8"),
    ]
)
METRICS = (*get_args(Rounding), "globe")


class Instance(NamedTuple):
    """Everything that stays the same during a search. Node 0 is the depot."""

    site_of: NDArray[np.uint32]  # each node's number in the tables of arcs: near nodes lie together
    costs: NDArray[np.int32]  # empty if the costs are sparse: the next three then give them
    sites: Any  # SITE records: each node's position, and the range of its listed arcs
    listed: Any  # LISTED_ARC records
    formula: Any  # one FORMULA record
    costs_into: NDArray[np.int32]  # the transpose, so that the arcs into a node lie together
    neighbours: Any  # NEIGHBOUR records: a row for each node, with the costs into it and onward
    loads: Ints
    limits_length: bool  # whether a route's length or the plan's distance is limited
    distances: Ints  # empty unless it is and the costs are dense
    service: Ints
    max_length: int
    max_distance: int
    min_routes: int
    max_routes: int
    scale: float  # what a typical change of one arc costs; the unit of temperatures
    leeway: int
    base_prices: Floats  # for each limit, about what one more unit of it would save
    firmness: Floats


def prepare(problem: Problem, costs: Costs, max_distance: float | None = None) -> Instance:
    """The instance of a problem that has at least one stop."""
    nodes, fleet = np.arange(problem.num_nodes), problem.fleet
    if costs.shape != (len(nodes),) * 2:
        raise InputError(f"costs must have shape {(len(nodes),) * 2}, not {costs.shape}.")
    unit, max_length, max_total = _length_limits(problem, max_distance)
    limits_length = min(max_length, max_total) < NO_LIMIT

    def units(lengths: np.ndarray) -> Ints:
        return np.ceil(np.minimum(lengths / unit, 2 * LENGTH_UNITS)).astype(np.int64)

    formula = np.zeros(1, FORMULA)[0]
    formula["length_unit"] = unit
    matrix = costs_into = np.zeros((0, 0), np.int32)
    sites, listed, distances = np.zeros(0, SITE), np.zeros(0, LISTED_ARC), np.zeros((0, 0), int)
    order = np.append(0, local_order(costs))
    site_of = order.argsort()
    if isinstance(costs, SparseCosts):
        sites, listed = _sparse_tables(costs, site_of, formula)
    else:
        costs = _checked(costs)
        matrix = costs[order[:, None], order]
        costs_into = matrix if np.array_equal(matrix, matrix.T) else np.ascontiguousarray(matrix.T)
        if limits_length:
            distances = np.empty((len(nodes), len(nodes)), dtype=np.int64)
            for rows in row_blocks(len(nodes)):
                distances[rows] = units(problem.distances(order[rows, None], order))

    near = neighbours(problem, costs, NUM_NEIGHBOURS if len(matrix) else NUM_SPARSE_NEIGHBOURS)
    table = np.empty(near.shape, NEIGHBOUR)
    table["stop"], table["onward"] = near, costs[nodes[:, None], near]
    table["into"] = costs[near, nodes[:, None]] if len(matrix) or len(listed) else table["onward"]

    scale, service = cost_scale(costs, near), units(problem.service_times)
    arc = units(problem.distances(nodes[:, None], near[:, :5] if near.size else 0)).mean()
    typical_stop = [problem.load_units.mean(), arc + service.mean(), arc, 1]
    round_trip = costs[0, nodes].mean() + costs[nodes, 0].mean()
    limits = np.array([CAPACITY_UNITS, max(max_length, 1), np.inf, 1], dtype=float)
    full_routes = problem.num_stops * np.array(typical_stop) / limits
    firmness = np.clip((full_routes / FIRM_ROUTES) ** 2, MIN_FIRMNESS, MAX_FIRMNESS)
    max_routes = min(int(fleet.vehicles or len(nodes)), problem.num_stops)
    return Instance(
        site_of=site_of.astype(np.uint32),
        costs=matrix,
        sites=sites,
        listed=listed,
        formula=formula,
        costs_into=costs_into,
        neighbours=table,
        loads=problem.load_units.copy(),
        limits_length=limits_length,
        distances=distances,
        service=service,
        max_length=max_length,
        max_distance=max_total,
        min_routes=max_routes if fleet.use_all_vehicles else 0,
        max_routes=max_routes,
        scale=scale,
        base_prices=scale / np.maximum(typical_stop, 1) + round_trip / limits,
        firmness=firmness * (1, 1, 0, 0),
        leeway=int(LEEWAY * problem.load_units.mean()),
    )


def _checked(costs: np.ndarray) -> NDArray[np.int32]:
    least, most, ceiling = costs.min(), costs.max(), np.iinfo(np.int32).max
    if not 0 <= least <= most <= ceiling:
        raise InputError(f"costs must be from 0 to {ceiling}, not from {least} to {most}.")
    if costs.diagonal().any():
        raise InputError("the cost from a node to itself must be 0.")
    return np.asarray(costs, np.int32)


def _sparse_tables(
    costs: SparseCosts, site_of: Ints, formula: Any
) -> tuple[np.ndarray, np.ndarray]:
    """The sites and the listed arcs. Also fills in `formula`."""
    problem = costs.problem
    for name in ("per_distance", "at_depot", "between_stops"):
        formula[name] = getattr(costs, name)
    formula["metric"] = METRICS.index("globe" if problem.geographic else problem.rounding)
    sites, listed = np.empty(len(costs), SITE), np.empty(costs.listed.shape[1], LISTED_ARC)
    sites["x"][site_of], sites["y"][site_of], sites["z"][site_of] = positions(problem).T
    arcs = np.vstack([site_of[costs.listed[:2]], costs.listed[2]])
    sources, listed["target"], listed["cost"] = arcs[:, np.argsort(arcs[0] << 32 | arcs[1])]
    bounds = sources.searchsorted(np.arange(len(costs) + 1))
    sites["first_arc"], sites["end_arc"] = bounds[:-1], bounds[1:]
    return sites, listed


def _length_limits(problem: Problem, max_distance: float | None) -> tuple[float, int, int]:
    """The unit of lengths, and in it the limits on a route's length and on the plan's distance."""
    cap = math.inf if max_distance is None else max_distance * (1 + LENGTH_TOLERANCE)
    limit = problem.length_limit
    if limit >= cap + problem.service_times.sum():
        limit = math.inf
    unit = (max((x for x in (limit, cap) if x < math.inf), default=0) or 1.0) / LENGTH_UNITS
    return unit, int(min(limit / unit, NO_LIMIT)), int(min(cap / unit, NO_LIMIT))
