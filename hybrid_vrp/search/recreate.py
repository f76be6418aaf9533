"""The recreate step: put each pending stop where it adds least to the objective.

A place is one integer: what the insertion adds in its high bits, and the node that the stop would
follow in its low bits. The best is then a plain minimum, which needs no branch.
"""

from typing import NamedTuple

from hybrid_vrp.search.arcs import arc_cost, cost_into, is_dense
from hybrid_vrp.search.compiled import inlined, inner
from hybrid_vrp.search.instance import Instance
from hybrid_vrp.search.state import (
    DISTANCE,
    FLEET,
    LENGTH,
    LOAD,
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

# A stop is tried beside its neighbours in turn, until they lie farther off than its best detour.
MIN_TRIED, MAX_TRIED = 6, 20
NUM_SCANNED = 64  # routes, in the search for one with room

# Cumulative shares of the orders of insertion. The rest go nearest to the depot first.
SHUFFLED, HEAVIEST_FIRST, FARTHEST_FIRST = 4 / 11, 8 / 11, 10 / 11

NODE_BITS = 20
NODE_MASK = 2**NODE_BITS - 1
MAX_TOLL = 2.0**41  # for one limit, so that a place fits an int64
NOWHERE = int(MAX_TOLL) << NODE_BITS


class Guest(NamedTuple):
    """The stop that is being placed."""

    stop: int
    site: int
    load: float
    is_plain: bool  # whether the costs are a matrix and no length is limited


@inlined
def sort_pending(instance: Instance, state: State) -> None:
    """Put the pending stops in one of four orders, drawn at random."""
    keys, num_pending, order = state.sort_keys, state.counters.num_pending + 0, uniform(state)
    by_load = -1 if SHUFFLED <= order < HEAVIEST_FIRST else 0
    by_depot = 0 if order < HEAVIEST_FIRST else -1 if order < FARTHEST_FIRST else 1
    for index in range(num_pending):
        stop = state.pending[index] + 0
        key = by_load * (instance.loads[stop] >> 10)
        key += by_depot * arc_cost(instance, 0, site(state, stop))
        keys[index] = (key << 8 | random_bits(state) >> 23) << NODE_BITS | stop
    for index in range(num_pending):  # counting the smaller keys needs no branch either
        key, rank = keys[index], 0
        for other in range(num_pending):
            rank += keys[other] < key
        state.pending[rank] = key & NODE_MASK


@inner
def recreate(instance: Instance, state: State, threshold: float, scan: bool) -> bool:
    """Insert the pending stops. Give up, with False, once `threshold` looks out of reach."""
    num_pending, least_detour = state.counters.num_pending + 0, state.least_detour
    allowance = threshold - objective(instance, state)
    allowance += state.prices[FLEET] * excess(instance, state)[FLEET]
    # Without the triangle inequality an insertion can save cost. Allow for as much as it ever has.
    for index in range(num_pending):
        allowance -= least_detour[state.pending[index]]
    for index in range(num_pending):
        stop = state.pending[index] + 0
        row, load = site(state, stop), float(instance.loads[stop])
        # With a constant here, the compiler makes a copy of the search that tests for neither.
        if is_dense(instance) and not instance.limits_length:
            place = _cheapest_place(instance, state, Guest(stop, row, load, True), scan)
        else:
            place = _cheapest_place(instance, state, Guest(stop, row, load, False), scan)
        added, left = place >> NODE_BITS, place & NODE_MASK
        allowance += least_detour[stop] - added
        if allowance <= 0:
            return False
        if added < least_detour[stop]:
            least_detour[stop] = min(max(added, -state.nodes[left].arc), least_detour[stop])
        insert(instance, state, stop, left)
    return True


@inlined
def _cheapest_place(instance: Instance, state: State, guest: Guest, scan: bool) -> int:
    best, near = NOWHERE, instance.neighbours[guest.stop]
    nearest = min(near[0].into, near[0].onward) if len(near) else 0
    for rank in range(min(MAX_TRIED, len(near))):
        other = near[rank]
        if rank >= MIN_TRIED and min(other.into, other.onward) - nearest > best >> NODE_BITS:
            break
        best = min(best, _beside(instance, state, guest, other.stop + 0, other.into, other.onward))
    # A long arc passes stops that are near neither of its ends: so try the ruined routes' own.
    for index in range(state.counters.num_cuts):
        best = min(best, _beside_any(instance, state, guest, state.cuts[index] + 0))
    if scan and state.routes[route_of(state, best & NODE_MASK)].room < guest.load:
        best = min(best, _scan_routes(instance, state, guest))
    if state.totals.num_routes < instance.max_routes:
        wanted = state.totals.num_routes < instance.min_routes
        round_trip = arc_cost(instance, 0, guest.site) + cost_into(instance, 0, guest.site)
        if wanted or round_trip < best >> NODE_BITS:
            best = _try_new_route(instance, state, guest, best)
    if route_of(state, best & NODE_MASK) == NO_ROUTE:
        return NOWHERE | depot_of(instance, 1)
    return best


@inner
def _scan_routes(instance: Instance, state: State, guest: Guest) -> int:
    """The best place at either end of a route that has room."""
    best, end = NOWHERE, state.counters.routes_end + 0
    first = 1 + below(state, max(end - NUM_SCANNED, 0))
    for route in range(first, min(first + NUM_SCANNED, end)):
        if state.routes[route].room >= guest.load and state.routes[route].size:
            best = min(best, _beside_any(instance, state, guest, depot_of(instance, route)))
    return best


@inner
def _try_new_route(instance: Instance, state: State, guest: Guest, best: int) -> int:
    alone = _beside_any(instance, state, guest, empty_depot(instance, state))
    reward = state.prices[FLEET] if state.totals.num_routes < instance.min_routes else 0.0
    return alone if (alone >> NODE_BITS) - reward < best >> NODE_BITS else best


@inlined
def _beside_any(instance: Instance, state: State, guest: Guest, anchor: int) -> int:
    into = cost_into(instance, guest.site, site(state, anchor))
    onward = arc_cost(instance, guest.site, site(state, anchor))
    return _beside(instance, state, guest, anchor, into, onward)


@inlined
def _beside(
    instance: Instance, state: State, guest: Guest, anchor: int, into: int, onward: int
) -> int:
    """The better of the places on either side of `anchor`, whose arcs with the guest are given."""
    node = state.nodes[anchor]
    overload = guest.load - state.routes[node.route].room
    toll = state.prices[LOAD] * (overload if overload > 0 else 0.0)
    behind = into + arc_cost(instance, guest.site, node.next_site + 0) - node.arc
    ahead = onward + cost_into(instance, guest.site, node.prev_site + 0) - node.arc_in
    if not guest.is_plain and instance.limits_length and node.route != NO_ROUTE:
        behind += _length_toll(instance, state, guest.stop, anchor)
        ahead += _length_toll(instance, state, guest.stop, node.prev + 0)
    place = min(behind << NODE_BITS | anchor, ahead << NODE_BITS | node.prev)
    return place + (int(toll if toll < MAX_TOLL else MAX_TOLL) << NODE_BITS)


@inner
def _length_toll(instance: Instance, state: State, stop: int, left: int) -> int:
    distance = extra_distance(instance, state, left, stop, after(state, left))
    length = state.routes[route_of(state, left)].length
    overlength = extra_excess(length, distance + instance.service[stop], instance.max_length)
    overdistance = extra_excess(state.totals.distance, distance, instance.max_distance)
    toll = state.prices[LENGTH] * overlength + state.prices[DISTANCE] * overdistance
    return int(max(min(toll, MAX_TOLL / 2), -MAX_TOLL / 2))
