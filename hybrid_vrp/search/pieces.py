"""A part of a plan as a small problem of its own, in dense arrays and with every limit."""

import math
from typing import Any, NamedTuple

import numpy as np

from hybrid_vrp.geometry import Floats, Ints
from hybrid_vrp.problem import LENGTH_TOLERANCE, Problem
from hybrid_vrp.search.draft import MISSING, Draft

# Limits are widened by this share of the check's tolerance, so what fits here is feasible there.
MARGIN = 0.25
OMISSION_PRICE = 100  # for a stop, times the most that an arc, a visit and a vehicle can cost
SCALE_RANK = 6  # in the plane, this neighbour lies about one typical arc beyond the nearest
FAR_ROUTES = 3  # taken whole into the piece of a missing stop, in case the near ones are full
MOST_NAMED_SPARES = 24

VEHICLE = np.dtype(
    [
        ("fixed_cost", "f8"),
        ("surcharge", "f8"),  # on each unit of distance
        ("start", "f8"),
        ("end", "f8"),
        ("max_duration", "f8"),
        ("max_length", "f8"),
        ("last_node", "i8"),  # the depot, or the open end
        ("twin", "i8"),  # the first vehicle that is the same in everything
    ]
)


class Piece(NamedTuple):
    """Node 0 is the depot, and the last node is where open routes end, at no distance.

    Each node between is a stretch of stops that stays whole. The distance and the time within a
    stretch, service included, are part of the arcs that leave it.
    """

    costs: Floats  # [nodes, nodes]
    distances: Floats  # [nodes, nodes]
    times: Floats  # [nodes, nodes], or empty if time limits nothing
    windows: Floats  # [nodes, 2]
    service_lengths: Floats  # [nodes]
    loads: Ints  # [nodes, kinds of load]
    omissions: Floats  # [nodes]: the price of leaving each out
    vehicles: Any  # VEHICLE records
    capacities: Ints  # [vehicles, kinds of load]
    visits: Floats  # [vehicles, nodes]: added to the arcs' costs; infinite where barred
    idle_price: float  # of a vehicle that stays home
    max_distance: float
    scale: float  # what a typical change of one arc costs; the unit of temperatures


class Cut(NamedTuple):
    """A piece, and where it lies in the plan."""

    piece: Piece
    start: list[list[int]]  # each vehicle's route, as nodes of the piece
    stretches: list[list[int]]  # the stops of each node
    vehicles: list[int]  # in the draft

    def in_plan(self, routes: list[list[int]]) -> dict[int, list[int]]:
        stops = ([stop for node in route for stop in self.stretches[node]] for route in routes)
        return dict(zip(self.vehicles, stops, strict=True))


def around(draft: Draft, centre: int, size: int, rng: np.random.Generator) -> Ints:
    """The `size` stops nearest to `centre`, and for a missing one also a few whole routes."""
    stops, costs = np.arange(1, draft.problem.num_nodes), draft.objective.costs
    if size >= len(stops):
        return stops
    centres = np.full_like(stops, centre)
    nearness = np.minimum(costs[centres, stops], costs[stops, centres])
    free = np.union1d(stops[np.argpartition(nearness, size)[:size]], centre)
    if draft.vehicle_of[centre] == MISSING:
        used = np.flatnonzero(draft.sizes)
        able = used[draft.problem.allowed[draft.objective.kinds(used), centre]]
        far = [draft.routes[vehicle][:size] for vehicle in rng.permutation(able)[:FAR_ROUTES]]
        free = np.unique(np.concatenate([free, *far]))
    return free


def cut(draft: Draft, free: Ints, spares: int, rng: np.random.Generator) -> Cut:
    """The `free` stops, the routes through them with their other stops tied, and empty vehicles.

    The empty vehicles are `spares` and one more for each free stop that is missing.
    """
    loose, owners = set(free.tolist()), draft.vehicle_of[free]
    missing = free[owners == MISSING]
    vehicles = np.append(np.unique(owners[owners != MISSING]), _empty(draft, missing, spares, rng))
    # OR-Tools has no seed, but a new order of the routes changes its random choices.
    vehicles = rng.permutation(vehicles)
    stretches, start = [[0]], []
    for route in (draft.routes[vehicle] for vehicle in vehicles):
        first = len(stretches)
        for position, stop in enumerate(route):
            if position == 0 or stop in loose or route[position - 1] in loose:
                stretches.append([])
            stretches[-1].append(stop)
        start.append(list(range(first, len(stretches))))
    stretches += [[stop] for stop in missing.tolist()]
    return Cut(_piece(draft, [*stretches, [0]], vehicles), start, stretches, vehicles.tolist())


def _empty(draft: Draft, missing: Ints, spares: int, rng: np.random.Generator) -> Ints:
    empty, problem = np.flatnonzero(draft.sizes == 0), draft.problem
    if not problem.fleet.named:
        return empty[: spares + len(missing)]
    allowed = problem.allowed[np.ix_(empty, missing)]
    need = (allowed / np.maximum(allowed.sum(axis=0), 1)).max(axis=1, initial=0)
    order = np.lexsort([rng.random(len(empty)), -need])
    return empty[order[: max(spares, MOST_NAMED_SPARES) + len(missing)]]


def _piece(draft: Draft, stretches: list[list[int]], vehicles: Ints) -> Piece:
    problem, objective = draft.problem, draft.objective
    stops, kinds = np.concatenate(stretches), objective.kinds(vehicles)
    counts = np.array([len(stretch) for stretch in stretches])
    begins = counts.cumsum() - counts
    firsts, lasts = stops[begins], stops[begins + counts - 1]
    arcs = tuple(np.broadcast_arrays(lasts[:, None], firsts))

    def sums(values: np.ndarray) -> np.ndarray:
        return np.add.reduceat(values, begins, axis=-1)

    def leaving(table: Floats, within: Floats) -> Floats:
        table[:, -1] = 0
        return table + within[:, None]

    costs = np.array(objective.costs[arcs], dtype=np.float64)
    costs[1:-1, -1] = objective.endings(lasts[1:-1])
    steps = problem.distances(stops, np.roll(stops, -1))
    steps[begins + counts - 1] = 0
    distances = leaving(problem.distances(*arcs), sums(steps))
    times, windows = np.zeros((0, 0)), np.zeros((len(stretches), 2))
    if problem.time_limited:
        spans = np.array([_span(problem, stretch) for stretch in stretches])
        times, windows = leaving(problem.travel_times(*arcs), spans[:, 0]), spans[:, 1:].copy()

    loads = np.zeros((len(stretches), len(problem.loads)), dtype=np.int64)
    capacities = np.zeros((len(vehicles), len(problem.loads)), dtype=np.int64)
    for column, load in enumerate(problem.loads):
        loads[:, column], capacities[:, column] = sums(load.units[stops]), load.limits[kinds]
    visits = sums(objective.visits(vehicles[:, None], stops))
    records = _vehicles(draft, kinds, len(stretches) - 1)
    dearest = costs.max() + records["surcharge"].max(initial=0) * distances.max()
    price = OMISSION_PRICE * (1 + dearest + visits.max() + records["fixed_cost"].max())
    visits[sums(~problem.allowed[np.ix_(kinds, stops)]) > 0] = np.inf
    seen: dict[bytes, int] = {}
    for vehicle, traits in enumerate(zip(records, capacities, visits, strict=True)):
        key = b"".join(trait.tobytes() for trait in traits)
        records["twin"][vehicle] = seen.setdefault(key, vehicle)
    max_distance = draft.spare_distance()
    if max_distance < math.inf:
        max_distance += objective.measure({v: draft.routes[v] for v in vehicles.tolist()})[1]
        max_distance -= MARGIN * LENGTH_TOLERANCE * draft.max_distance
    return Piece(
        costs,
        distances,
        times,
        windows,
        sums(problem.service_lengths[stops]),
        loads,
        price * counts,
        records,
        capacities,
        np.ascontiguousarray(visits),
        idle_price=float(2 * price * problem.fleet.use_all_vehicles),
        max_distance=max_distance,
        scale=_scale(costs),
    )


def _span(problem: Problem, stretch: list[int]) -> tuple[float, float, float]:
    """A stretch's least duration, and the window for its beginning in which it takes no longer."""
    windows = (problem.time_windows[stretch] + (0, MARGIN * problem.time_slack)).tolist()
    services = problem.service_times[stretch].tolist()
    legs = problem.travel_times(stretch[:-1], stretch[1:]).tolist() if stretch[1:] else []
    duration, (earliest, latest) = services[0], windows[0]
    for leg, (opens, closes), service in zip(legs, windows[1:], services[1:], strict=True):
        arrival = duration + leg
        wait = max(opens - arrival - latest, 0)
        earliest, latest = max(earliest, opens - arrival) - wait, min(latest, closes - arrival)
        duration = arrival + wait + service
    return duration, earliest, max(earliest, latest)


def _vehicles(draft: Draft, kinds: Ints, open_end: int) -> np.ndarray:
    problem, slack = draft.problem, MARGIN * draft.problem.time_slack
    records = np.zeros(len(kinds), VEHICLE)
    for kind in np.unique(kinds):
        vehicle = problem.fleet.kinds[kind]
        start, end = problem.shift(vehicle)
        records[kinds == kind] = (
            *draft.objective.tariffs[kind],
            start,
            end + slack,
            (vehicle.max_duration or math.inf) + slack,
            (vehicle.max_route_length or math.inf) * (1 + MARGIN * LENGTH_TOLERANCE),
            0 if vehicle.returns else open_end,
            0,
        )
    return records


def _scale(costs: Floats) -> float:
    """A difference between arcs, since a constant added to every cost changes no choice."""
    between = np.minimum(costs, costs.T)[1:-1, 1:-1].copy()
    np.fill_diagonal(between, np.inf)
    rank = min(SCALE_RANK, len(between) - 2)
    near = np.partition(between, (0, rank)) if rank > 0 else np.zeros((1, 1))
    # Where many stops share each address, the spread is 0 and the depot's arcs set the scale.
    return float(max((near[:, max(rank, 0)] - near[:, 0]).mean(), 0.005 * costs[0].mean(), 1))
