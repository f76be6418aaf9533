"""Routes as linked lists that can be changed, and changed back.

Each route is a ring through a depot node of its own, numbered after the stops. Routes may break
the limits: the objective charges a price for each unit of excess.
"""

from typing import Any, NamedTuple

import numpy as np

from hybrid_vrp.geometry import Floats, Ints
from hybrid_vrp.problem import CAPACITY_UNITS
from hybrid_vrp.search.arcs import arc_cost, arc_length
from hybrid_vrp.search.compiled import inlined
from hybrid_vrp.search.instance import Instance

# The limits, as indices of `State.prices` and of what `excess` returns.
LOAD, LENGTH, DISTANCE, FLEET = range(4)
NUM_LIMITS = 4

# The route of a stop that is on none. Its room is minus infinity, so that a place beside such a
# stop is ruled out by its price, without a branch that the CPU could not predict.
NO_ROUTE = 0
NO_COST = 2**62  # `best_cost` until a feasible plan is found
MAX_REMOVED = 48  # in one iteration

# A site is a node's number in the tables of arcs: 0 for every depot. `arc` is the cost to `next`.
_LINKS = [(name, "u4") for name in ("prev", "next", "prev_site", "next_site", "route", "site")]
NODE = np.dtype([*_LINKS, ("arc", "i4"), ("arc_in", "i4")])
ROUTE = np.dtype([("size", "i8"), ("load", "i8"), ("length", "i8"), ("room", "f8")])
TOTALS = np.dtype([(n, "i8") for n in ("cost", "distance", "overload", "overlength", "num_routes")])
COUNTERS = np.dtype(
    [
        ("routes_end", "u4"),  # no route from this one on has ever had a stop
        ("num_pending", "u4"),
        ("num_cuts", "u4"),
        ("num_logged", "u4"),
        ("num_committed", "u4"),
        ("log_is_whole", "u4"),  # whether the log has every change since the best plan
        ("best_cost", "i8"),
        ("random", "u8"),
    ]
)


class State(NamedTuple):
    """Everything that one thread's search changes. Each `saved_` is as of the last `commit`."""

    stops: Ints  # those that this search may move; the others are on no route
    nodes: Any  # NODE records: the problem's nodes, then each route's depot
    routes: Any  # ROUTE records
    totals: Any  # one TOTALS record
    saved_nodes: Any
    saved_routes: Any
    saved_totals: Any
    counters: Any  # one COUNTERS record
    prices: Floats  # of one unit of excess, for each limit
    pending: Any  # stops that wait to be inserted
    cuts: Any  # the depots of the ruined routes, and the nodes after their gaps
    sort_keys: Any  # of the pending stops
    least_detour: Ints  # for each stop, the most negative cost that its insertion has had
    log: Any  # the nodes that have changed
    best_next: Ints  # each node's successor in the best feasible plan


@inlined
def random_bits(state: State) -> int:
    """31 random bits, from the top of Knuth's 64-bit congruential generator."""
    own = state.counters
    own.random = own.random * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)
    return np.int64(own.random >> np.uint64(33))  # type: ignore[return-value]


@inlined
def uniform(state: State) -> float:
    return random_bits(state) * 2.0**-31


@inlined
def below(state: State, count: int) -> int:
    return random_bits(state) * count >> 31


@inlined
def after(state: State, node: int) -> int:
    return state.nodes[node].next + 0  # the sum is an int64, so callers compile for one type


@inlined
def before(state: State, node: int) -> int:
    return state.nodes[node].prev + 0


@inlined
def route_of(state: State, node: int) -> int:
    return state.nodes[node].route + 0


@inlined
def depot_of(instance: Instance, route: int) -> int:
    return np.uint32(len(instance.loads) + route) + 0  # type: ignore[return-value]


@inlined
def is_stop(instance: Instance, node: int) -> bool:
    return node < len(instance.loads)


@inlined
def site(state: State, node: int) -> int:
    return state.nodes[node].site + 0


@inlined
def link_cost(instance: Instance, state: State, source: int, target: int) -> int:
    return arc_cost(instance, site(state, source), site(state, target))


@inlined
def extra_distance(instance: Instance, state: State, left: int, stop: int, right: int) -> int:
    left, stop, right = site(state, left), site(state, stop), site(state, right)
    through = arc_length(instance, left, stop) + arc_length(instance, stop, right)
    return through - arc_length(instance, left, right)


@inlined
def extra_excess(amount: int, change: int, limit: int) -> int:
    return max(amount + change - limit, 0) - max(amount - limit, 0)


@inlined
def excess(instance: Instance, state: State) -> tuple[int, int, int, int]:
    """By how much the routes break each limit."""
    totals = state.totals
    return (
        totals.overload,
        totals.overlength,
        max(totals.distance - instance.max_distance, 0),
        max(instance.min_routes - totals.num_routes, 0),
    )


@inlined
def objective(instance: Instance, state: State) -> float:
    amounts, value = excess(instance, state), float(state.totals.cost)
    for limit in range(NUM_LIMITS):
        value += state.prices[limit] * amounts[limit]
    return value


@inlined
def empty_depot(instance: Instance, state: State) -> int:
    """The depot of the first route without stops. There must be one."""
    route = 1
    while state.routes[route].size:
        route += 1
    state.counters.routes_end = max(state.counters.routes_end + 0, route + 1)
    return depot_of(instance, route)


@inlined
def _log(state: State, node: int) -> None:
    state.log[state.counters.num_logged] = node
    state.counters.num_logged += 1


@inlined
def _link(instance: Instance, state: State, source: int, target: int) -> int:
    """Make the arc and return its cost."""
    cost, tail, head = (
        link_cost(instance, state, source, target),
        state.nodes[source],
        state.nodes[target],
    )
    tail.next, tail.next_site, tail.arc = target, site(state, target), cost
    head.prev, head.prev_site, head.arc_in = source, site(state, source), cost
    return cost


@inlined
def _add_load(state: State, number: int, size: int, load: int) -> None:
    route = state.routes[number]
    state.totals.num_routes += (route.size == 0) - (route.size + size == 0)
    state.totals.overload += extra_excess(route.load, load, CAPACITY_UNITS)
    route.size += size
    route.load += load
    route.room = max(CAPACITY_UNITS - route.load, 0)


@inlined
def _add_length(instance: Instance, state: State, route: Any, distance: int, service: int) -> None:
    state.totals.distance += distance
    state.totals.overlength += extra_excess(route.length, distance + service, instance.max_length)
    route.length += distance + service


@inlined
def insert(instance: Instance, state: State, stop: int, left: int) -> None:
    """Put a stop that `remove` has taken off its route after `left`."""
    right, number, old = after(state, left), route_of(state, left), state.nodes[left].arc
    _log(state, left)
    _log(state, right)
    new = _link(instance, state, left, stop) + _link(instance, state, stop, right)
    state.totals.cost += new - old
    state.nodes[stop].route = number
    _add_load(state, number, 1, instance.loads[stop])
    if instance.limits_length:
        distance = extra_distance(instance, state, left, stop, right)
        _add_length(instance, state, state.routes[number], distance, instance.service[stop])


@inlined
def remove(instance: Instance, state: State, first: int, most: int) -> int:
    """Make `most` stops from `first` on pending, or as many as there are before the depot.

    Returns the node that followed them.
    """
    left, route = before(state, first), state.routes[route_of(state, first)]
    node, count, load, old = first, 0, 0, state.nodes[left].arc + 0
    start = state.counters.num_pending + 0
    while count < most and is_stop(instance, node):
        following = after(state, node)
        if instance.limits_length:
            distance = extra_distance(instance, state, left, node, following)
            _add_length(instance, state, route, -distance, -instance.service[node])
        _log(state, node)
        state.pending[start + count] = node
        state.nodes[node].route = NO_ROUTE
        load += instance.loads[node]
        old += state.nodes[node].arc
        node, count = following, count + 1
    state.counters.num_pending = start + count
    _log(state, left)
    _log(state, node)
    state.totals.cost += _link(instance, state, left, node) - old
    _add_load(state, route_of(state, left), -count, -load)
    return node


@inlined
def commit(state: State) -> None:
    """Keep every change so far."""
    own = state.counters
    _copy_changes(state, state.nodes, state.routes, state.saved_nodes, state.saved_routes)
    _copy_totals(state.totals, state.saved_totals)
    if own.num_logged > len(state.nodes):
        own.num_logged = own.log_is_whole = 0
    own.num_committed = own.num_logged


@inlined
def undo(state: State) -> None:
    """Take back every change since the last `commit`."""
    _copy_changes(state, state.saved_nodes, state.saved_routes, state.nodes, state.routes)
    _copy_totals(state.saved_totals, state.totals)
    state.counters.num_logged = state.counters.num_committed


@inlined
def _copy_changes(state: State, nodes: Any, routes: Any, to_nodes: Any, to_routes: Any) -> None:
    """Copy the logged nodes and their routes. Numba would copy a whole record byte by byte."""
    for index in range(state.counters.num_committed, state.counters.num_logged):
        a, b = nodes[state.log[index]], to_nodes[state.log[index]]
        c, d = routes[a.route], to_routes[a.route]
        b.prev, b.next, b.prev_site, b.next_site, b.route, b.site, b.arc, b.arc_in = (
            a.prev, a.next, a.prev_site, a.next_site, a.route, a.site, a.arc, a.arc_in,
        )  # fmt: skip
        d.size, d.load, d.length, d.room = c.size, c.load, c.length, c.room


@inlined
def _copy_totals(a: Any, b: Any) -> None:
    b.cost, b.distance, b.overload, b.overlength = a.cost, a.distance, a.overload, a.overlength
    b.num_routes = a.num_routes
