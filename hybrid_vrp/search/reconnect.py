"""Moves that keep long stretches of a route whole, which stop-by-stop insertion cannot do.

Each move makes one new arc, from `source` to `target`, and is made only if it adds less cost than
`allowance`. The caller judges what it does to the limits.
"""

from hybrid_vrp.search.compiled import inner
from hybrid_vrp.search.instance import Instance
from hybrid_vrp.search.state import (
    NOWHERE,
    State,
    after,
    arc_cost,
    before,
    below,
    depot_of,
    empty_route,
    insert,
    is_stop,
    remove,
    route_of,
    uniform,
)

NUM_SOURCES = 8  # a new arc comes from one of this many neighbours,
DEPOT_RATE = 0.1  # or, this often, from the depot


@inner
def reconnect(instance: Instance, state: State, allowance: float) -> bool:
    """Draw a promising arc and a move that makes it. Return whether the routes changed."""
    target = 1 + below(state, len(instance.loads) - 1)
    source = _draw_source(instance, state, target)
    if source == before(state, target):
        return False
    if uniform(state) < 0.5:
        return _move_stretch(instance, state, source, target, allowance)
    if route_of(state, source) == route_of(state, target):
        return _reverse_stretch(instance, state, source, target, allowance)
    return _swap_tails(instance, state, source, target, allowance)


@inner
def _draw_source(instance: Instance, state: State, target: int) -> int:
    count = min(NUM_SOURCES, instance.neighbours.shape[1])
    if count and uniform(state) >= DEPOT_RATE:
        return instance.neighbours[target, below(state, count)] + 0
    if state.totals.num_routes < instance.max_routes and uniform(state) < 0.5:
        return depot_of(instance, empty_route(state))
    return depot_of(instance, route_of(state, target))


@inner
def _move_stretch(
    instance: Instance, state: State, source: int, target: int, allowance: float
) -> bool:
    """Move the best stretch that begins at `target` to just after `source`."""
    left, right = before(state, target), after(state, source)
    opening = arc_cost(instance, source, target) - state.nodes[source].arc - state.nodes[left].arc
    best, node = NOWHERE + 0, target
    while is_stop(instance, node) and node != source:
        closing = arc_cost(instance, node, right) + arc_cost(instance, left, after(state, node))
        added = opening + closing - state.nodes[node].arc
        if added < allowance:
            best, allowance = node, added
        node = after(state, node)
    if best == NOWHERE:
        return False
    _transfer(instance, state, target, after(state, best), source)
    return True


@inner
def _swap_tails(
    instance: Instance, state: State, source: int, target: int, allowance: float
) -> bool:
    """Let two routes trade what follows `source` for what begins at `target`."""
    left, right = before(state, target), after(state, source)
    added = arc_cost(instance, source, target) + arc_cost(instance, left, right)
    if added - state.nodes[source].arc - state.nodes[left].arc >= allowance:
        return False
    _transfer(instance, state, target, depot_of(instance, route_of(state, target)), source)
    _transfer(instance, state, right, depot_of(instance, route_of(state, source)), left)
    return True


@inner
def _reverse_stretch(
    instance: Instance, state: State, source: int, target: int, allowance: float
) -> bool:
    """Reverse the stops after `source` up to `target`, if `target` comes later on their route."""
    first, right = after(state, source), after(state, target)
    added = arc_cost(instance, source, target) + arc_cost(instance, first, right)
    added -= state.nodes[source].arc + state.nodes[target].arc
    node = first
    while node != target:
        if not is_stop(instance, node):
            return False
        added += arc_cost(instance, after(state, node), node) - state.nodes[node].arc
        node = after(state, node)
    if added >= allowance:
        return False
    while after(state, first) != right:
        node = after(state, first)
        _transfer(instance, state, node, after(state, node), source)
    return True


@inner
def _transfer(instance: Instance, state: State, first: int, end: int, left: int) -> None:
    """Move the stops from `first` up to but without `end` to just after `left`, in order."""
    node = first
    while node != end:
        following = after(state, node)
        remove(instance, state, node)
        insert(instance, state, node, left)
        left, node = node, following
