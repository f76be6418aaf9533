"""The recreate step: put each pending stop where it adds least to the objective.

A place is one integer: what the insertion adds in its high bits, and the node that the stop would
follow in its low bits. The best is then a plain minimum, which needs no branch.
"""

import numpy as np

from hybrid_vrp.search.arcs import arc_cost, cost_into, limited
from hybrid_vrp.search.compiled import inlined, inner
from hybrid_vrp.search.instance import Instance
from hybrid_vrp.search.state import (
    DISTANCE,
    FLEET,
    LENGTH,
    LOAD,
    MAX_REMOVED,
    NO_ROUTE,
    State,
    after,
    below,
    depot_of,
    empty_depot,
    excess,
    extra_distance,
    extra_excess,
    insert,
    objective,
    random_bits,
    route_of,
    site,
    uniform,
)

NODE_BITS = 20
NODE_MASK = 2**NODE_BITS - 1
MAX_PRICE = 2.0**39  # of one insertion's excess over one limit, so that a place fits an int64
RULED_OUT = 2**41
NOWHERE = RULED_OUT << NODE_BITS
NUM_SCANNED = 64

# Cumulative shares of the orders of insertion. The rest go nearest to the depot first.
SHUFFLED, HEAVIEST_FIRST, FARTHEST_FIRST = 4 / 11, 8 / 11, 10 / 11


@inlined
def sort_pending(instance: Instance, state: State) -> None:
    """Put the pending stops in one of four orders, drawn at random."""
    keys, count, order = state.sort_keys, state.counters.num_pending + 0, uniform(state)
    by_load = -1 if state.knobs[5] <= order < state.knobs[6] else 0
    by_depot = 0 if order < state.knobs[6] else -1 if order < state.knobs[7] else 1
    for index in range(count):
        stop = state.pending[index] + 0
        key = by_load * (instance.loads[stop] >> 10) + by_depot * arc_cost(instance, 0, site(state, stop))
        keys[index] = (key << 8 | random_bits(state) >> 23) << NODE_BITS | stop
    for index in range(count):  # counting the smaller keys needs no branch either
        key, rank = keys[index], 0
        for other in range(count):
            rank += keys[other] < key
        state.pending[rank] = key & NODE_MASK


@inner
def recreate(instance: Instance, state: State, threshold: float, thorough: bool) -> bool:
    """Insert the pending stops. Give up, with False, once `threshold` looks out of reach."""
    count, least_detour = state.counters.num_pending + 0, state.least_detour
    # Without the triangle inequality an insertion can save cost. Allow for as much as it ever has.
    allowance = threshold - objective(instance, state)
    allowance += state.prices[FLEET] * excess(instance, state)[FLEET]
    for index in range(count):
        allowance -= least_detour[state.pending[index]]
    margin = state.knobs[12] * instance.scale
    for index in range(count):
        stop = state.pending[index] + 0
        place = _cheapest_place(instance, state, stop, thorough)
        added = place >> NODE_BITS
        allowance += least_detour[stop] - added
        if allowance <= margin * (count - 1 - index):
            return False
        if added < least_detour[stop]:
            least_detour[stop] = max(added, -state.nodes[place & NODE_MASK].arc)
        insert(instance, state, stop, place & NODE_MASK)
    return True


@inlined
def _cheapest_place(instance: Instance, state: State, stop: int, thorough: bool) -> int:
    best, near = NOWHERE, instance.neighbours[stop]
    load, price = float(instance.loads[stop]), state.prices[LOAD]
    least, alpha = int(state.knobs[8]), int(state.knobs[19] * 2**NODE_BITS)
    for rank in range(min(int(state.knobs[13]), len(near))):
        n = near[rank]
        if rank >= least and (n.into - near[0].into) * alpha > best:
            break
        best = min(best, _beside(instance, state, stop, n.stop + 0, n.into, n.onward, load, price))
    out, back = arc_cost(instance, 0, site(state, stop)), cost_into(instance, 0, site(state, stop))
    if (best >> NODE_BITS) >= state.knobs[9] * instance.scale:
        for index in range(0, state.counters.num_cuts, 2):
            best = min(
                best, _beside(instance, state, stop, state.cuts[index] + 0, out, back, load, price)
            )
            if state.knobs[10]:
                gap = state.cuts[index + 1] + 0
                row = site(state, gap)
                into, onward = cost_into(instance, site(state, stop), row), arc_cost(instance, site(state, stop), row)
                best = min(best, _beside(instance, state, stop, gap, into, onward, load, price))
        if thorough and state.routes[route_of(state, best & NODE_MASK)].room < load:
            best = min(best, _scan_routes(instance, state, stop))
    if state.totals.num_routes < instance.max_routes:
        wanted = state.totals.num_routes < instance.min_routes
        if wanted or out + back < best >> NODE_BITS:
            depot = empty_depot(instance, state)
            alone = _beside(instance, state, stop, depot, out, back, load, price)
            if alone - (int(min(wanted * state.prices[FLEET], MAX_PRICE)) << NODE_BITS) < best:
                best = alone
    if route_of(state, best & NODE_MASK) == NO_ROUTE:
        return best & ~NODE_MASK | depot_of(instance, 1)
    return best


@inner
def _scan_routes(instance: Instance, state: State, stop: int) -> int:
    """The best place at either end of a route that has room."""
    best, load, end = NOWHERE, float(instance.loads[stop]), state.counters.routes_end + 0
    out, back = arc_cost(instance, 0, site(state, stop)), cost_into(instance, 0, site(state, stop))
    first = 1 + below(state, max(end - NUM_SCANNED, 0))
    for route in range(first, min(first + NUM_SCANNED, end)):
        if state.routes[route].room >= load and state.routes[route].size:
            best = min(
                best,
                _beside(instance, state, stop, depot_of(instance, route), out, back, load, 0.0),
            )
    return best


@inlined
def _beside(
    instance: Instance,
    state: State,
    stop: int,
    anchor: int,
    into: int,
    onward: int,
    load: float,
    price: float,
) -> int:
    """The better of the places on either side of `anchor`, whose arcs with `stop` are given."""
    node = state.nodes[anchor]
    overload = load - state.routes[node.route].room
    toll = price * (overload if overload > 0 else 0.0)
    surcharge = int(toll if toll < 2.0**41 else 2.0**41)
    behind = into + arc_cost(instance, site(state, stop), node.next_site + 0) - node.arc
    ahead = onward + cost_into(instance, site(state, stop), node.prev_site + 0) - node.arc_in
    if limited(instance) and node.route != NO_ROUTE:
        behind += _length_price(instance, state, stop, anchor)
        ahead += _length_price(instance, state, stop, node.prev + 0)
    return min(behind << NODE_BITS | anchor, ahead << NODE_BITS | node.prev) + (
        surcharge << NODE_BITS
    )


@inlined
def _length_price(instance: Instance, state: State, stop: int, left: int) -> int:
    distance = extra_distance(instance, state, left, stop, after(state, left))
    length = state.routes[route_of(state, left)].length
    overlength = extra_excess(length, distance + instance.service[stop], instance.max_length)
    overdistance = extra_excess(state.totals.distance, distance, instance.max_distance)
    price = state.prices[LENGTH] * overlength + state.prices[DISTANCE] * overdistance
    return int(max(min(price, MAX_PRICE), -MAX_PRICE))
