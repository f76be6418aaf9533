"""Routes as linked lists that can be changed one stop at a time, and changed back.

Each route is a ring through a depot node of its own, numbered after the stops. Routes may break
the limits: the objective charges a price for each unit of excess.
"""

from typing import Any, NamedTuple

import numpy as np

from hybrid_vrp.geometry import Floats, Ints
from hybrid_vrp.problem import CAPACITY_UNITS
from hybrid_vrp.search.compiled import inlined, inner
from hybrid_vrp.search.instance import Instance

# The limits, as indices of `State.prices` and of what `excess` returns.
LOAD, LENGTH, DISTANCE, FLEET = range(4)
NUM_LIMITS = 4

NOWHERE = 2**31 - 1  # the route of a stop that is on none, and any other missing node

# Unsigned, so that Numba drops its check for negative indices. `arc` is the cost to `next`.
NODE = np.dtype([("prev", "u4"), ("next", "u4"), ("route", "u4"), ("arc", "i4")])
ROUTE = np.dtype([("size", "i8"), ("load", "i8"), ("length", "i8"), ("ruined_in", "i8")])
TOTALS = np.dtype(
    [
        ("cost", "i8"),
        ("distance", "i8"),
        ("overload", "i8"),
        ("overlength", "i8"),
        ("num_routes", "i8"),
        ("routes_end", "i8"),  # no route from this one on has ever had a stop
        ("num_pending", "i8"),
        ("num_logged", "i8"),
        ("iteration", "i8"),
        ("best_cost", "i8"),
        ("random", "u8"),
    ]
)
NO_COST = 2**62  # `best_cost` until a feasible plan is found


class State(NamedTuple):
    """Everything that one thread's search changes."""

    nodes: Any  # NODE records: the problem's nodes, then each route's depot
    routes: Any  # ROUTE records
    totals: Any  # one TOTALS record
    prices: Floats  # of one unit of excess, for each limit
    base_prices: Floats
    pending: Ints  # stops that wait to be inserted
    sort_keys: Floats  # of the pending stops
    least_detour: Ints  # for each stop, the most negative cost that its insertion has had
    log: Ints  # since the last `commit`: a stop, and the node it followed (NOWHERE if none)
    best_next: Ints  # each node's successor in the best feasible plan


@inlined
def uniform(state: State) -> float:
    """A random number in [0, 1), from the high bits of Knuth's 64-bit congruential generator."""
    totals = state.totals
    totals.random = totals.random * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)
    return np.int64(totals.random >> np.uint64(11)) * 2.0**-53


@inlined
def below(state: State, count: int) -> int:
    return int(uniform(state) * count)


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
    return len(instance.loads) + route


@inlined
def is_stop(instance: Instance, node: int) -> bool:
    return node < len(instance.loads)


@inlined
def site(instance: Instance, node: int) -> int:
    """The node's row in the matrices."""
    return node if node < len(instance.loads) else 0


@inlined
def arc_cost(instance: Instance, source: int, target: int) -> int:
    return instance.costs[site(instance, source), site(instance, target)] + 0


@inlined
def extra_distance(instance: Instance, left: int, stop: int, right: int) -> int:
    distances, left, right = instance.distances, site(instance, left), site(instance, right)
    return distances[left, stop] + distances[stop, right] - distances[left, right]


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


@inner
def empty_route(state: State) -> int:
    """The first route without stops, or NOWHERE."""
    for route in range(len(state.routes)):
        if state.routes[route].size == 0:
            return route
    return NOWHERE


@inlined
def _link(instance: Instance, state: State, source: int, target: int) -> None:
    cost = arc_cost(instance, source, target)
    state.totals.cost += cost - state.nodes[source].arc
    state.nodes[source].arc = cost
    state.nodes[source].next = target
    state.nodes[target].prev = source


@inlined
def _place(instance: Instance, state: State, stop: int, left: int) -> None:
    """Put a stop that is on no route after `left`, or take it off its route if that is NOWHERE."""
    totals, node = state.totals, state.nodes[stop]
    if left == NOWHERE:
        sign, left, right = -1, before(state, stop), after(state, stop)
        _link(instance, state, left, right)
        totals.cost -= node.arc
        node.arc, node.route = 0, NOWHERE
    else:
        sign, right = 1, after(state, left)
        _link(instance, state, left, stop)
        _link(instance, state, stop, right)
        node.route = route_of(state, left)
    route, load = state.routes[route_of(state, left)], sign * instance.loads[stop]
    totals.num_routes += sign * (left == right)
    totals.routes_end = max(totals.routes_end, route_of(state, left) + 1)
    totals.overload += extra_excess(route.load, load, CAPACITY_UNITS)
    route.size += sign
    route.load += load
    if len(instance.distances):
        distance = sign * extra_distance(instance, left, stop, right)
        length = distance + sign * instance.service[stop]
        totals.distance += distance
        totals.overlength += extra_excess(route.length, length, instance.max_length)
        route.length += length


@inlined
def _record(state: State, stop: int, left: int) -> None:
    state.log[state.totals.num_logged, 0] = stop
    state.log[state.totals.num_logged, 1] = left
    state.totals.num_logged += 1


@inlined
def insert(instance: Instance, state: State, stop: int, left: int) -> None:
    _record(state, stop, NOWHERE + 0)
    _place(instance, state, stop, left)


@inlined
def remove(instance: Instance, state: State, stop: int) -> None:
    _record(state, stop, before(state, stop))
    _place(instance, state, stop, NOWHERE + 0)


@inlined
def commit(state: State) -> None:
    state.totals.num_logged = 0


@inner
def undo(instance: Instance, state: State) -> None:
    """Take back every change since the last `commit`."""
    for change in range(state.totals.num_logged - 1, -1, -1):
        _place(instance, state, state.log[change, 0], state.log[change, 1])
    commit(state)
