"""The ruin step: remove strings of stops from routes that pass near one another.

After Christiaens and Vanden Berghe, "Slack Induction by String Removals" (2020).
"""

from hybrid_vrp.search.compiled import inlined
from hybrid_vrp.search.instance import Instance
from hybrid_vrp.search.state import (
    MAX_REMOVED,
    NO_ROUTE,
    State,
    after,
    before,
    below,
    depot_of,
    is_stop,
    remove,
    route_of,
    uniform,
)

MEAN_REMOVED = 11  # more finds larger changes, but each iteration takes longer and fails more often
MAX_STRING = 14
SPLIT_RATE = 0.5  # how often a string leaves some stops in its middle in place
MAX_KEPT = 30


@inlined
def ruin(instance: Instance, state: State, centre: int) -> None:
    """Move some stops near `centre` from the routes to `state.pending`."""
    own, num_routes = state.counters, state.totals.num_routes
    max_string = min(MAX_STRING, len(state.stops) / num_routes)
    num_strings = 1 + int(uniform(state) * (4 * MEAN_REMOVED / (1 + max_string) - 1))
    own.num_pending = own.num_cuts = 0
    for rank in range(instance.neighbours.shape[1] + 1):
        stop = instance.neighbours[centre, rank - 1].stop + 0 if rank else centre
        route = route_of(state, stop)
        size = state.routes[route].size
        is_cut = size < state.saved_routes[route].size
        # With fewer routes than strings, a route has to give several.
        if route == NO_ROUTE or (is_cut and num_strings < num_routes):
            continue
        length = 1 + int(uniform(state) * min(size, max_string))
        if own.num_pending + length > MAX_REMOVED:
            break
        state.cuts[own.num_cuts] = depot_of(instance, route)
        state.cuts[own.num_cuts + 1] = _remove_string(instance, state, stop, length, size)
        own.num_cuts += 2
        num_strings -= 1
        if num_strings == 0:
            break


@inlined
def _remove_string(instance: Instance, state: State, stop: int, length: int, size: int) -> int:
    """Remove up to `length` stops in a row around `stop`, and return the node after the gap."""
    kept, head = 0, length
    if 1 < length < size and uniform(state) < SPLIT_RATE:
        kept, head = min(1 + below(state, MAX_KEPT), size - length), 1 + below(state, length - 1)
    node = stop
    for _ in range(below(state, length + kept)):
        node = before(state, node) if is_stop(instance, before(state, node)) else node
    node = remove(instance, state, node, head)
    if kept:
        for _ in range(kept):
            node = after(state, node) if is_stop(instance, node) else node
        node = remove(instance, state, node, length - head)
    return node
