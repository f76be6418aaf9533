"""Moves that keep long stretches of a route whole, which stop-by-stop insertion cannot do.

Each move makes one new arc, from `source` to `target`, and is made only if it adds less than
`allowance` to the cost and the price of the loads. A small overload is let pass, since a
rebuild may mend it. The caller judges the result.
"""

import numpy as np

from hybrid_vrp.problem import CAPACITY_UNITS
from hybrid_vrp.search.compiled import inlined, inner
from hybrid_vrp.search.instance import Instance
from hybrid_vrp.search.state import (
    LOAD,
    NO_ROUTE,
    State,
    after,
    before,
    below,
    depot_of,
    empty_depot,
    extra_excess,
    insert,
    is_stop,
    link_cost,
    remove,
    route_of,
    uniform,
)

NUM_SOURCES = 8  # a new arc comes from one of this many neighbours,
DEPOT_RATE = 0.1  # or, this often, from the depot
MAX_STRETCH = 250  # so that an iteration takes no longer on a route of thousands of stops


@inner
def reconnect(instance: Instance, state: State, target: int, allowance: float) -> bool:
    """Draw a promising arc into `target` and a move that makes it. Say whether it was made."""
    source = _draw_source(instance, state, target)
    if source == before(state, target) or route_of(state, source) == NO_ROUTE:
        return False
    if uniform(state) < 0.5:
        return _move_stretch(instance, state, source, target, allowance)
    if route_of(state, source) == route_of(state, target):
        return _reverse_stretch(instance, state, source, target, allowance)
    return _swap_tails(instance, state, source, target, allowance)


@inlined
def _draw_source(instance: Instance, state: State, target: int) -> int:
    count = min(NUM_SOURCES, instance.neighbours.shape[1])
    if count and uniform(state) >= DEPOT_RATE:
        return instance.neighbours[target, below(state, count)].stop + 0
    if state.totals.num_routes < instance.max_routes and uniform(state) < 0.5:
        return empty_depot(instance, state)
    return depot_of(instance, route_of(state, target))


@inlined
def _move_stretch(
    instance: Instance, state: State, source: int, target: int, allowance: float
) -> bool:
    """Move the best stretch that begins at `target` to just after `source`."""
    left, right = before(state, target), after(state, source)
    opening = (
        link_cost(instance, state, source, target) - state.nodes[source].arc - state.nodes[left].arc
    )
    best, node, load = 0, target, 0
    for count in range(1, MAX_STRETCH + 1):
        if node == source or not is_stop(instance, node):
            break
        load += instance.loads[node]
        toll = _load_toll(instance, state, target, source, load)
        if toll > 0 and toll + opening > allowance + state.nodes[node].arc:
            break
        closing = link_cost(instance, state, node, right) + link_cost(
            instance, state, left, after(state, node)
        )
        added = opening + closing - state.nodes[node].arc + toll
        if added < allowance:
            best, allowance = count, added
        node = after(state, node)
    if best:
        _transfer(instance, state, target, best, source, np.bool_(False))
    return best > 0


@inlined
def _swap_tails(
    instance: Instance, state: State, source: int, target: int, allowance: float
) -> bool:
    """Let two routes trade what follows `source` for what begins at `target`."""
    left, right = before(state, target), after(state, source)
    added = link_cost(instance, state, source, target) + link_cost(instance, state, left, right)
    added -= state.nodes[source].arc + state.nodes[left].arc
    if added >= allowance + state.prices[LOAD] * state.totals.overload:
        return False
    (count, load), (other_count, other_load) = (
        _tail(instance, state, target),
        _tail(instance, state, right),
    )
    if added + _load_toll(instance, state, target, source, load - other_load) >= allowance:
        return False
    _transfer(instance, state, target, count, source, np.bool_(False))
    _transfer(instance, state, right, other_count, left, np.bool_(False))
    return True


@inlined
def _reverse_stretch(
    instance: Instance, state: State, source: int, target: int, allowance: float
) -> bool:
    """Reverse the stops after `source` up to `target`, if `target` comes later on their route."""
    first, right = after(state, source), after(state, target)
    added = link_cost(instance, state, source, target) + link_cost(instance, state, first, right)
    added -= state.nodes[source].arc + state.nodes[target].arc
    node, count = first, 1
    while node != target:
        if count == MAX_STRETCH or not is_stop(instance, node):
            return False
        added += link_cost(instance, state, after(state, node), node) - state.nodes[node].arc
        node, count = after(state, node), count + 1
    if added < allowance:
        _transfer(instance, state, first, count, source, np.bool_(True))
    return added < allowance


@inlined
def _tail(instance: Instance, state: State, node: int) -> tuple[int, int]:
    """The number and the load of the stops from `node` to the end of its route."""
    count = load = 0
    while is_stop(instance, node):
        count, load, node = count + 1, load + instance.loads[node], after(state, node)
    return count, load


@inlined
def _load_toll(instance: Instance, state: State, giver: int, taker: int, load: int) -> float:
    """The price of moving `load` from one node's route to another's, with `leeway` for free."""
    if route_of(state, giver) == route_of(state, taker):
        return 0.0
    change = extra_excess(state.routes[route_of(state, giver)].load, -load, CAPACITY_UNITS)
    change += extra_excess(state.routes[route_of(state, taker)].load, load, CAPACITY_UNITS)
    return state.prices[LOAD] * (0 if 0 < change <= instance.leeway else change)


@inner
def _transfer(
    instance: Instance, state: State, first: int, count: int, left: int, backwards: np.bool_
) -> None:
    """Move `count` stops from `first` on to just after `left`. A plain bool would compile twice."""
    state.counters.num_pending = 0
    remove(instance, state, first, count)
    for index in range(count):
        stop = state.pending[index] + 0
        insert(instance, state, stop, left)
        left = left if backwards else stop
