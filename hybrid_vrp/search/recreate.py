"""The recreate step: put each pending stop where it adds least to the objective."""

import math

from hybrid_vrp.problem import CAPACITY_UNITS
from hybrid_vrp.search.compiled import inlined, inner
from hybrid_vrp.search.instance import Instance
from hybrid_vrp.search.state import (
    DISTANCE,
    FLEET,
    LENGTH,
    LOAD,
    NOWHERE,
    State,
    after,
    before,
    depot_of,
    empty_route,
    excess,
    extra_distance,
    extra_excess,
    insert,
    objective,
    route_of,
    site,
    uniform,
)

NUM_TRIED = 14  # a stop is tried beside this many neighbours; more gains less than it slows
BLINK_RATE = 0.01  # how often a better place is overlooked, so that rebuilds differ

# Cumulative shares of the orders of insertion. The rest go nearest to the depot first.
SHUFFLED, HEAVIEST_FIRST, FARTHEST_FIRST = 4 / 11, 8 / 11, 10 / 11

Place = tuple[float, int]  # what an insertion adds to the objective, and the node that it follows


@inner
def sort_pending(instance: Instance, state: State) -> None:
    """Put the pending stops in one of four orders, drawn at random."""
    pending, keys, order = state.pending, state.sort_keys, uniform(state)
    for index in range(state.totals.num_pending):
        stop, key = pending[index], uniform(state)
        round_trip = instance.costs[0, stop] + instance.costs_into[0, stop]
        if order >= FARTHEST_FIRST:
            key += round_trip
        elif order >= HEAVIEST_FIRST:
            key -= round_trip
        elif order >= SHUFFLED:
            key -= instance.loads[stop]
        slot = index
        while slot and keys[slot - 1] > key:
            pending[slot], keys[slot] = pending[slot - 1], keys[slot - 1]
            slot -= 1
        pending[slot], keys[slot] = stop, key


@inner
def recreate(instance: Instance, state: State, threshold: float) -> bool:
    """Insert the pending stops. Give up, with False, once `threshold` looks out of reach."""
    totals, least_detour = state.totals, state.least_detour
    # Without the triangle inequality an insertion can save cost. Allow for as much as it ever has.
    hope = 0
    for index in range(totals.num_pending):
        hope -= least_detour[state.pending[index]]
    for index in range(totals.num_pending):
        stop = state.pending[index]
        hope += least_detour[stop]
        fleet_price = state.prices[FLEET] * excess(instance, state)[FLEET]
        allowance = threshold + hope + fleet_price - objective(instance, state)
        left = _cheapest_place(instance, state, stop, allowance)
        if left == NOWHERE:
            return False
        least_detour[stop] = min(least_detour[stop], _detour(instance, state, stop, left))
        insert(instance, state, stop, left)
    return True


@inlined
def _cheapest_place(instance: Instance, state: State, stop: int, allowance: float) -> int:
    """The node that `stop` should follow, or NOWHERE if every place adds `allowance` or more."""
    best = (allowance, NOWHERE + 0)
    for rank in range(min(NUM_TRIED, instance.neighbours.shape[1])):
        neighbour = instance.neighbours[stop, rank] + 0
        route = route_of(state, neighbour)
        if route != NOWHERE:
            surcharge = _load_price(instance, state, stop, route)
            if surcharge + state.least_detour[stop] < best[0]:
                best = _better(instance, state, stop, neighbour, surcharge, best)
                best = _better(instance, state, stop, before(state, neighbour), surcharge, best)
    if best[1] == NOWHERE or _load_price(instance, state, stop, route_of(state, best[1])) > 0:
        best = _scan_routes(instance, state, stop, best)
    if state.totals.num_routes < instance.max_routes:
        best = _try_new_route(instance, state, stop, best)
    if best[1] == NOWHERE and allowance == math.inf:
        return depot_of(instance, 0)
    return best[1]


@inlined
def _scan_routes(instance: Instance, state: State, stop: int, best: Place) -> Place:
    """Try every place on the routes that have room."""
    room = CAPACITY_UNITS - instance.loads[stop]
    for route in range(state.totals.routes_end):
        if state.routes[route].load <= room and state.routes[route].size:
            left = depot_of(instance, route)
            places = state.routes[route].size + 1
            for _ in range(places):
                best = _better(instance, state, stop, left, 0.0, best)
                left = after(state, left)
    return best


@inlined
def _try_new_route(instance: Instance, state: State, stop: int, best: Place) -> Place:
    reward = state.prices[FLEET] if state.totals.num_routes < instance.min_routes else 0.0
    if instance.costs[0, stop] + instance.costs_into[0, stop] - reward >= best[0]:
        return best
    return _better(instance, state, stop, depot_of(instance, empty_route(state)), -reward, best)


@inlined
def _better(
    instance: Instance, state: State, stop: int, left: int, surcharge: float, best: Place
) -> Place:
    """The place after `left` if it beats `best`, else `best`."""
    added = surcharge + _detour(instance, state, stop, left)
    if len(instance.distances):
        added += _length_price(instance, state, stop, left)
    if added < best[0] and uniform(state) >= BLINK_RATE:
        return added, left
    return best


@inlined
def _detour(instance: Instance, state: State, stop: int, left: int) -> int:
    into = instance.costs_into[stop, site(instance, left)]
    onward = instance.costs[stop, site(instance, after(state, left))]
    return into + onward - state.nodes[left].arc


@inlined
def _load_price(instance: Instance, state: State, stop: int, route: int) -> float:
    load = instance.loads[stop]
    return state.prices[LOAD] * min(max(state.routes[route].load + load - CAPACITY_UNITS, 0), load)


@inlined
def _length_price(instance: Instance, state: State, stop: int, left: int) -> float:
    distance = extra_distance(instance, left, stop, after(state, left))
    length = state.routes[route_of(state, left)].length
    overlength = extra_excess(length, distance + instance.service[stop], instance.max_length)
    overdistance = extra_excess(state.totals.distance, distance, instance.max_distance)
    return state.prices[LENGTH] * overlength + state.prices[DISTANCE] * overdistance
