"""The recreate step: put each pending stop where it adds least to the objective, or nowhere."""

from hybrid_vrp.search.compiled import inlined, inner
from hybrid_vrp.search.pieces import Piece
from hybrid_vrp.search.rich.state import (
    DISTANCE,
    LENGTH,
    LOAD,
    NOWHERE,
    TIME,
    State,
    below,
    joined,
    measure,
    objective,
    overlength,
    overtime,
    save,
    span_from,
    span_to,
    totals,
    uniform,
    visit_span,
)

BLINK_RATE = 0.01  # how often a better place is overlooked, so that rebuilds differ

Place = tuple[float, int, int]  # what an insertion adds, its vehicle, and the place that it follows


@inner
def recreate(piece: Piece, state: State, threshold: float) -> bool:
    """Insert the pending stops. Give up, with False, once `threshold` looks out of reach."""
    _sort_pending(piece, state)
    # Without the triangle inequality an insertion can save cost. Allow for as much as it ever has.
    value, count = objective(piece, state), state.counters.num_pending
    for index in range(count):
        value += state.least_detour[state.pending[index]] - piece.omissions[state.pending[index]]
    for index in range(count):
        node = state.pending[index]
        value -= state.least_detour[node]
        most = min(piece.omissions[node], threshold - value)
        added, vehicle, place = _cheapest_place(piece, state, node, most)
        if vehicle != NOWHERE:
            state.least_detour[node] = min(state.least_detour[node], added)
            insert(piece, state, node, vehicle, place)
        elif most < piece.omissions[node]:
            return False
        value += added
    return True


@inner
def insert(piece: Piece, state: State, node: int, vehicle: int, after: int) -> None:
    save(state, vehicle)
    for place in range(state.routes[vehicle].size, after, -1):
        state.tours[vehicle, place + 1] = state.tours[vehicle, place]
    state.tours[vehicle, after + 1] = node
    state.routes[vehicle].size += 1
    measure(piece, state, vehicle)


@inlined
def _sort_pending(piece: Piece, state: State) -> None:
    """Shuffle the pending stops, or put first the heaviest, farthest, nearest or most urgent."""
    pending, keys, order = state.pending, state.sort_keys, below(state, 13)
    for index in range(state.counters.num_pending):
        node, key = pending[index], uniform(state)
        if order < 4 and piece.loads.shape[1]:
            key -= piece.loads[node, order % piece.loads.shape[1]]
        elif 4 <= order < 7:
            key += (piece.costs[0, node] + piece.costs[node, 0]) * (1 if order == 4 else -1)
        elif 7 <= order < 9 and len(piece.times):
            key = 1e-6 * key + piece.windows[node, 1] - piece.windows[node, 0]
        slot = index
        while slot and keys[slot - 1] > key:
            pending[slot], keys[slot] = pending[slot - 1], keys[slot - 1]
            slot -= 1
        pending[slot], keys[slot] = node, key


@inlined
def _cheapest_place(piece: Piece, state: State, node: int, most: float) -> Place:
    best = (most, NOWHERE + 0, NOWHERE + 0)
    spare = piece.max_distance
    if spare < 1e300:
        spare -= totals(piece, state)[1]
    state.counters.insertions += 1
    for vehicle in range(len(state.routes)):
        route, own = state.routes[vehicle], piece.vehicles[vehicle]
        base, overload = piece.visits[vehicle, node], -route.overload
        if route.size == 0:
            if state.routes[own.twin].tried_in == state.counters.insertions:
                continue
            state.routes[own.twin].tried_in = state.counters.insertions
            base += own.fixed_cost - piece.idle_price
        for kind in range(piece.loads.shape[1]):
            load = state.loads[vehicle, kind] + piece.loads[node, kind]
            overload += max(load - piece.capacities[vehicle, kind], 0)
        base += state.prices[LOAD] * overload
        if base + state.least_detour[node] < best[0]:
            best = _scan(piece, state, node, vehicle, base, spare, best)
    return best


@inlined
def _scan(
    piece: Piece, state: State, node: int, vehicle: int, base: float, spare: float, best: Place
) -> Place:
    """The cheapest place on one route if it beats `best`, else `best`."""
    route, own, tours = state.routes[vehicle], piece.vehicles[vehicle], state.tours
    for place in range(route.size + 1):
        left = tours[vehicle, place]
        right = tours[vehicle, place + 1] if route.size else own.last_node
        added = base + state.costs_into[node, left] + piece.costs[node, right]
        added -= state.arcs[vehicle, place]
        if own.surcharge:
            added += own.surcharge * (piece.distances[left, node] + piece.distances[node, right])
        if added >= best[0]:
            continue
        if len(piece.times):
            whole = span_to(piece, state, vehicle, place)
            whole = joined(whole, piece.times[left, node], visit_span(piece, node))
            tail = span_from(piece, state, vehicle, place + 1)
            whole = joined(whole, piece.times[node, right], tail)
            added += state.prices[TIME] * max(overtime(piece, vehicle, whole) - route.overtime, 0.0)
        if min(own.max_length, spare) < 1e300:
            more = piece.distances[left, node] + piece.distances[node, right]
            more -= piece.distances[left, right]
            longer = overlength(piece, state, vehicle, more + piece.service_lengths[node])
            added += state.prices[LENGTH] * max(longer - overlength(piece, state, vehicle, 0.0), 0)
            added += state.prices[DISTANCE] * max(more - max(spare, 0.0), 0.0)
        if added < best[0] and uniform(state) >= BLINK_RATE:
            best = added, vehicle, place
    return best
