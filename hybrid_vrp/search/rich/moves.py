"""The changes that an iteration begins with: strings removed, parts exchanged, vehicles swapped."""

from hybrid_vrp.search.compiled import inlined, inner
from hybrid_vrp.search.pieces import Piece
from hybrid_vrp.search.rich.state import NOWHERE, State, append_saved, below, measure, save, uniform

MEAN_REMOVED = 12
MAX_STRING = 10
SPLIT_RATE = 0.5  # how often a string leaves some stops in its middle in place
UNLOAD_RATE = 0.5  # how often a route that its new vehicle cannot hold loses a string of any length
MEAN_RECALLED = 3  # of the stops that are left out, this many are tried again in an iteration
NUM_PARTNERS = 10  # parts are exchanged so that a stop is followed by one of this many neighbours


@inlined
def _make_pending(state: State, node: int) -> None:
    state.places[node, 0] = NOWHERE
    state.pending[state.counters.num_pending] = node
    state.counters.num_pending += 1


@inner
def recall(state: State, most: int) -> None:
    """Make about `most` of the stops that are on no route pending."""
    count = 0
    for node in state.movable:
        count += state.places[node, 0] == NOWHERE
    for node in state.movable:
        if count and state.places[node, 0] == NOWHERE and below(state, count) < most:
            _make_pending(state, node)


@inner
def ruin(piece: Piece, state: State, centre: int) -> None:
    """Remove strings of stops near `centre`, after Christiaens and Vanden Berghe (2020)."""
    num_routes = 0
    for route in state.routes:
        num_routes += route.size > 0
    max_string = min(MAX_STRING, max((len(state.places) - 2) / max(num_routes, 1), 1))
    num_strings = 1 + int(uniform(state) * (4 * MEAN_REMOVED / (1 + max_string) - 1))
    for rank in range(state.neighbours.shape[1]):
        node = state.neighbours[centre, rank]
        vehicle = state.places[node, 0]
        if vehicle == NOWHERE or state.anchored[node]:
            continue
        route = state.routes[vehicle]
        # With fewer routes than strings, a route has to give several.
        if route.size < route.saved_size and num_strings < num_routes:
            continue
        length = 1 + int(uniform(state) * min(route.size, max_string))
        kept = 0
        if 1 < length < route.size and uniform(state) < SPLIT_RATE:
            kept = 1 + below(state, min(route.size - length, 2 * MAX_STRING))
        first = state.places[node, 1] - below(state, length + kept)
        first = min(max(first, 1), route.size + 1 - length - kept)
        _remove_string(piece, state, vehicle, first, length, kept)
        num_strings -= 1
        if num_strings == 0:
            break


@inner
def _remove_string(
    piece: Piece, state: State, vehicle: int, first: int, length: int, kept: int
) -> None:
    """Of `length + kept` stops from the place `first` on, remove all but `kept` in a row."""
    save(state, vehicle)
    route, size, gap = state.routes[vehicle], first - 1, first + 1 + below(state, length - 1)
    for place in range(first, route.size + 1):
        node = state.tours[vehicle, place]
        if place >= first + length + kept or gap <= place < gap + kept or state.anchored[node]:
            size += 1
            state.tours[vehicle, size] = node
        else:
            _make_pending(state, node)
    route.size = size
    measure(piece, state, vehicle)


@inner
def change_vehicle(piece: Piece, state: State, node: int) -> None:
    """Swap the route of `node` with that of another kind of vehicle, which may be empty."""
    own, other = state.places[node, 0], below(state, len(state.routes))
    if piece.vehicles[own].twin == piece.vehicles[other].twin:
        return
    size, other_size = state.routes[own].size, state.routes[other].size
    _exchange(piece, state, own, 1, size, other, 1, other_size)
    if uniform(state) < UNLOAD_RATE:
        for vehicle in (own, other):
            if state.routes[vehicle].overload > 0:
                length = 1 + below(state, state.routes[vehicle].size)
                first = 1 + below(state, state.routes[vehicle].size + 1 - length)
                _remove_string(piece, state, vehicle, first, length, 0)


@inner
def reconnect(piece: Piece, state: State, node: int) -> None:
    """Let a neighbour follow `node`, by exchanging, moving or reversing a part of a route."""
    partner = state.neighbours[node, below(state, min(NUM_PARTNERS, state.neighbours.shape[1]))]
    own, place = state.places[node, 0], state.places[node, 1]
    other, first = state.places[partner, 0], state.places[partner, 1]
    if other == NOWHERE or partner == node:
        return
    size, other_size, at_ends = state.routes[own].size, state.routes[other].size, below(state, 2)
    if own != other:
        last = other_size if at_ends else first + below(state, other_size - first + 1)
        given = size - place if at_ends else below(state, 2) * below(state, size - place + 1)
        _exchange(piece, state, own, place + 1, place + given, other, first, last)
        return
    save(state, own)
    state.routes[own].size = min(place, first - 1)
    if first < place:
        last = first + below(state, place - first)
        append_saved(state, own, own, last + 1, place, 1)
        append_saved(state, own, own, first, last, 1)
    elif at_ends:
        append_saved(state, own, own, first, place + 1, -1)
    else:
        append_saved(state, own, own, first, first + below(state, size - first + 1), 1)
        append_saved(state, own, own, place + 1, first - 1, 1)
    append_saved(state, own, own, state.routes[own].size + 1, size, 1)
    measure(piece, state, own)


@inner
def _exchange(
    piece: Piece, state: State, a: int, a_first: int, a_last: int, b: int, b_first: int, b_last: int
) -> None:
    """Exchange some places of the route `a` for some of `b`, as an iteration's first change."""
    save(state, a)
    save(state, b)
    state.routes[a].size, state.routes[b].size = a_first - 1, b_first - 1
    append_saved(state, a, b, b_first, b_last, 1)
    append_saved(state, a, a, a_last + 1, state.routes[a].saved_size, 1)
    append_saved(state, b, a, a_first, a_last, 1)
    append_saved(state, b, b, b_last + 1, state.routes[b].saved_size, 1)
    measure(piece, state, a)
    measure(piece, state, b)
