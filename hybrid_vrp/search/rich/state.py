"""Routes as arrays that can be changed, measured and changed back.

Routes may break the limits: the objective charges a price for each unit of excess.
"""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from hybrid_vrp.geometry import Floats, Ints
from hybrid_vrp.search import state as plain
from hybrid_vrp.search.compiled import inlined, inner
from hybrid_vrp.search.pieces import Piece

# The plain loop's random numbers, which ask of a state only its `counters.random`.
uniform: Callable[[Any], float] = plain.uniform
below: Callable[[Any, int], int] = plain.below

LOAD, TIME, LENGTH, DISTANCE = range(4)  # the limits, as indices of `State.prices`
NUM_LIMITS = 4
NOWHERE = -1

ROUTE = np.dtype(
    [
        ("size", "i8"),
        ("saved_size", "i8"),  # NOWHERE unless the route has changed since the last `commit`
        ("tried_in", "i8"),  # the last insertion that tried an empty twin of this vehicle
        ("cost", "f8"),  # less the price of leaving its stops out
        ("distance", "f8"),
        ("overload", "f8"),
        ("overtime", "f8"),
        ("length", "f8"),
    ]
)
COUNTERS = np.dtype(
    [
        ("num_pending", "i8"),
        ("num_changed", "i8"),
        ("insertions", "i8"),
        ("best_cost", "f8"),
        ("random", "u8"),
    ]
)

# Part of a route, after Vidal et al. (2013): its least duration, the time by which it must be
# late, and the earliest and the latest beginning that give those.
Span = tuple[float, float, float, float]


class State(NamedTuple):
    """What one thread's search changes, and its tables. A tour is depot, stops and last node."""

    tours: Ints  # [vehicles, nodes]
    saved_tours: Ints
    best_tours: Ints
    arcs: Floats  # [vehicles, nodes]: the cost from each place of a tour to the next
    routes: Any  # ROUTE records
    loads: Ints  # [vehicles, kinds of load]
    places: Ints  # [nodes, 2]: each node's vehicle, or NOWHERE, and its place in the tour
    spans: Floats  # [nodes, 2, 4]: the tour up to each node, and from it
    changed: Ints
    pending: Ints
    sort_keys: Floats
    least_detour: Floats  # for each node, the most negative cost that its insertion has had
    prices: Floats
    base_prices: Floats
    counters: Any  # one COUNTERS record
    costs_into: Floats  # the transpose, so that the arcs into a node lie together in memory
    neighbours: Ints  # for each node: itself, then the nearest
    movable: Ints  # the nodes that may change place
    anchored: Ints  # [nodes]: 1 for the others


@inlined
def joined(first: Span, travel: float, second: Span) -> Span:
    arrival = first[0] - first[1] + travel
    wait = max(second[2] - arrival - first[3], 0.0)
    late = max(first[2] + arrival - second[3], 0.0)
    return (
        first[0] + travel + wait + second[0],
        first[1] + late + second[1],
        max(second[2] - arrival, first[2]) - wait,
        min(second[3] - arrival, first[3]) + late,
    )


@inlined
def visit_span(piece: Piece, node: int) -> Span:
    return 0.0, 0.0, piece.windows[node, 0], piece.windows[node, 1]


@inlined
def span_to(piece: Piece, state: State, vehicle: int, place: int) -> Span:
    """The span of a tour from its start to `place`."""
    if place == 0:
        return 0.0, 0.0, piece.vehicles[vehicle].start, math.inf
    return _stored(state, state.tours[vehicle, place], 0)


@inlined
def span_from(piece: Piece, state: State, vehicle: int, place: int) -> Span:
    if place > state.routes[vehicle].size:
        return 0.0, 0.0, 0.0, piece.vehicles[vehicle].end
    return _stored(state, state.tours[vehicle, place], 1)


@inlined
def _stored(state: State, node: int, side: int) -> Span:
    spans = state.spans
    return spans[node, side, 0], spans[node, side, 1], spans[node, side, 2], spans[node, side, 3]


@inlined
def _store(state: State, node: int, side: int, span: Span) -> None:
    spans = state.spans
    spans[node, side, 0], spans[node, side, 1], spans[node, side, 2], spans[node, side, 3] = span


@inlined
def overtime(piece: Piece, vehicle: int, whole: Span) -> float:
    return whole[1] + max(whole[0] - piece.vehicles[vehicle].max_duration, 0.0)


@inlined
def overlength(piece: Piece, state: State, vehicle: int, more: float) -> float:
    return max(state.routes[vehicle].length + more - piece.vehicles[vehicle].max_length, 0.0)


@inner
def measure(piece: Piece, state: State, vehicle: int) -> None:
    """Bring everything about a route up to date with its stops."""
    route, own, tours = state.routes[vehicle], piece.vehicles[vehicle], state.tours
    tours[vehicle, route.size + 1] = own.last_node if route.size else 0
    cost, distance, service = own.fixed_cost if route.size else piece.idle_price, 0.0, 0.0
    for place in range(route.size + 1):
        node, following = tours[vehicle, place], tours[vehicle, place + 1]
        leg = piece.distances[node, following]
        state.arcs[vehicle, place] = arc = piece.costs[node, following] + own.surcharge * leg
        cost, distance = cost + arc, distance + leg
        if place:
            state.places[node, 0], state.places[node, 1] = vehicle, place
            cost += piece.visits[vehicle, node] - piece.omissions[node]
            service += piece.service_lengths[node]
    route.cost, route.distance, route.length = cost, distance, distance + service
    route.overload = route.overtime = 0.0
    for kind in range(piece.loads.shape[1]):
        load = 0
        for place in range(1, route.size + 1):
            load += piece.loads[tours[vehicle, place], kind]
        state.loads[vehicle, kind] = load
        route.overload += max(load - piece.capacities[vehicle, kind], 0)
    if len(piece.times) and route.size:
        route.overtime = _measure_times(piece, state, vehicle)


@inlined
def _measure_times(piece: Piece, state: State, vehicle: int) -> float:
    tours, size = state.tours, state.routes[vehicle].size
    head, tail = span_to(piece, state, vehicle, 0), span_from(piece, state, vehicle, size + 1)
    start = head
    for place in range(1, size + 1):
        node, back = tours[vehicle, place], tours[vehicle, size + 1 - place]
        head = joined(head, piece.times[tours[vehicle, place - 1], node], visit_span(piece, node))
        onward = piece.times[back, tours[vehicle, size + 2 - place]]
        tail = joined(visit_span(piece, back), onward, tail)
        _store(state, node, 0, head)
        _store(state, back, 1, tail)
    return overtime(piece, vehicle, joined(start, piece.times[0, tours[vehicle, 1]], tail))


@inner
def totals(piece: Piece, state: State) -> tuple[float, float, tuple[float, float, float, float]]:
    """The routes' cost and distance, and by how much they break each limit."""
    cost = distance = load = time = length = 0.0
    for vehicle in range(len(state.routes)):
        route = state.routes[vehicle]
        cost, distance = cost + route.cost, distance + route.distance
        load, time = load + route.overload, time + route.overtime
        length += overlength(piece, state, vehicle, 0.0)
    return cost, distance, (load, time, length, max(distance - piece.max_distance, 0.0))


@inlined
def objective(piece: Piece, state: State) -> float:
    value, _, excess = totals(piece, state)
    for limit in range(NUM_LIMITS):
        value += state.prices[limit] * excess[limit]
    return value


@inner
def save(state: State, vehicle: int) -> None:
    """Call this before a route changes."""
    route = state.routes[vehicle]
    if route.saved_size == NOWHERE:
        route.saved_size = route.size
        for place in range(1, route.size + 1):
            state.saved_tours[vehicle, place] = state.tours[vehicle, place]
        state.changed[state.counters.num_changed] = vehicle
        state.counters.num_changed += 1


@inlined
def append_saved(state: State, vehicle: int, source: int, first: int, last: int, step: int) -> None:
    """Lengthen a route by the places `first` to `last` that the route `source` had when saved."""
    route = state.routes[vehicle]
    for place in range(first, last + step, step):
        route.size += 1
        state.tours[vehicle, route.size] = state.saved_tours[source, place]


@inner
def commit(state: State) -> None:
    for change in range(state.counters.num_changed):
        state.routes[state.changed[change]].saved_size = NOWHERE
    state.counters.num_changed = 0


@inner
def undo(piece: Piece, state: State) -> None:
    """Take back every change since the last `commit`."""
    for index in range(state.counters.num_pending):
        state.places[state.pending[index], 0] = NOWHERE
    for change in range(state.counters.num_changed):
        vehicle = state.changed[change]
        state.routes[vehicle].size = 0
        append_saved(state, vehicle, vehicle, 1, state.routes[vehicle].saved_size, 1)
        measure(piece, state, vehicle)
    commit(state)
