"""The compiled annealing loop, and the way into its state."""

import math

from hybrid_vrp.geometry import Ints
from hybrid_vrp.search.compiled import entry, inlined, inner
from hybrid_vrp.search.pieces import Piece
from hybrid_vrp.search.rich.moves import MEAN_RECALLED, change_vehicle, recall, reconnect, ruin
from hybrid_vrp.search.rich.recreate import insert, recreate
from hybrid_vrp.search.rich.state import (
    NOWHERE,
    NUM_LIMITS,
    State,
    below,
    commit,
    measure,
    objective,
    overlength,
    totals,
    undo,
    uniform,
)

# A limit's price rises while it is broken and falls while it is kept, so the search stays near the
# border and can cross it. These are the changes over as many iterations as there are stops.
PRICE_RISE, PRICE_FALL = 0.08, 0.04
MIN_PRICE, MAX_PRICE = 0.01, 1e9  # times the base price

# Shares of the iterations that begin with a change of vehicle, or with a reconnection. The former
# and some of the latter go on to ruin and recreate if they do not gain as they are.
VEHICLE_RATE, RECONNECT_RATE, MENDED_RATE = 0.1, 0.5, 0.06


@entry
def load(piece: Piece, state: State, given: Ints) -> None:
    """Take the tours `given`, less the stops that make one break a limit."""
    for vehicle in range(len(state.routes)):
        route = state.routes[vehicle]
        size = route.size
        measure(piece, state, vehicle)
        if not _fits(piece, state, vehicle):
            route.size = 0
            for place in range(1, size + 1):
                node = given[vehicle, place]
                insert(piece, state, node, vehicle, route.size)
                if not _fits(piece, state, vehicle):
                    state.places[node, 0], route.size = NOWHERE, route.size - 1
            measure(piece, state, vehicle)
    _settle(piece, state, math.inf)


@entry
def fill(piece: Piece, state: State) -> None:
    """Insert the stops that are on no route."""
    state.counters.num_pending = 0
    recall(state, len(state.places))
    recreate(piece, state, math.inf)
    _settle(piece, state, math.inf)


@entry
def anneal(piece: Piece, state: State, iterations: int, temperature: float, strict: bool) -> None:
    """Search on at one temperature. If `strict`, the limits' prices stay as they are."""
    num_stops = len(state.places) - 2
    rise, fall = math.exp(PRICE_RISE / num_stops), math.exp(-PRICE_FALL / num_stops)
    for _ in range(iterations):
        # The threshold is drawn first, so that a hopeless change can be dropped half way.
        threshold = objective(piece, state) - temperature * math.log(1 - uniform(state))
        state.counters.num_pending = 0
        if _count_served(state) < num_stops:
            recall(state, MEAN_RECALLED)
        if _change(piece, state, threshold):
            _settle(piece, state, threshold)
        else:
            undo(piece, state)
        if not strict:
            _adjust_prices(piece, state, rise, fall)


@inlined
def _change(piece: Piece, state: State, threshold: float) -> bool:
    """Make one iteration's changes. False if they cannot come in below `threshold`."""
    centre, draw = state.movable[below(state, len(state.movable))], uniform(state)
    if state.counters.num_pending and below(state, 2):
        centre = state.pending[below(state, state.counters.num_pending)]
    elif len(state.movable) == len(state.places) - 2 and state.places[centre, 0] != NOWHERE:
        if draw < VEHICLE_RATE:
            change_vehicle(piece, state, centre)
        elif draw < VEHICLE_RATE + RECONNECT_RATE:
            reconnect(piece, state, centre)
        if state.counters.num_changed and objective(piece, state) < threshold:
            return True
        if state.counters.num_changed and draw > VEHICLE_RATE + MENDED_RATE:
            return False
    ruin(piece, state, centre)
    return recreate(piece, state, threshold)


@inlined
def _count_served(state: State) -> int:
    count = 0
    for route in state.routes:
        count += route.size
    return count


@inlined
def _fits(piece: Piece, state: State, vehicle: int) -> bool:
    route = state.routes[vehicle]
    excess = route.overload + route.overtime + overlength(piece, state, vehicle, 0.0)
    return excess == 0 and route.cost < math.inf


@inner
def _settle(piece: Piece, state: State, threshold: float) -> None:
    """Note the routes if they are the best feasible ones yet; keep them if below `threshold`."""
    cost, _, excess = totals(piece, state)
    if cost < state.counters.best_cost and excess == (0.0, 0.0, 0.0, 0.0):
        state.counters.best_cost = cost
        for vehicle in range(len(state.routes)):
            state.best_tours[vehicle, 0] = size = state.routes[vehicle].size
            for place in range(1, size + 1):
                state.best_tours[vehicle, place] = state.tours[vehicle, place]
    if objective(piece, state) < threshold:
        commit(state)
    else:
        undo(piece, state)


@inner
def _adjust_prices(piece: Piece, state: State, rise: float, fall: float) -> None:
    excess = totals(piece, state)[2]
    for limit in range(NUM_LIMITS):
        price, base = state.prices[limit], state.base_prices[limit]
        price *= rise if excess[limit] else fall
        state.prices[limit] = min(max(price, MIN_PRICE * base), MAX_PRICE * base)
