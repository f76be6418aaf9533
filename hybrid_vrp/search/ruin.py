"""The ruin step: remove strings of stops from routes that pass near one another.

After Christiaens and Vanden Berghe, "Slack Induction by String Removals" (2020).
"""

from hybrid_vrp.search.compiled import inner
from hybrid_vrp.search.instance import Instance
from hybrid_vrp.search.state import (
    NOWHERE,
    State,
    after,
    before,
    below,
    is_stop,
    remove,
    route_of,
    uniform,
)

MEAN_REMOVED = 12  # more finds larger changes, but each iteration takes longer and fails more often
MAX_STRING = 10
SPLIT_RATE = 0.5  # how often a string leaves some stops in its middle in place
KEEP_MORE_RATE = 0.9  # the chance that those are one more, again and again


@inner
def ruin(instance: Instance, state: State) -> None:
    """Move some stops from the routes to `state.pending`."""
    totals, num_stops = state.totals, len(instance.loads) - 1
    max_string = min(MAX_STRING, num_stops / totals.num_routes)
    num_strings = 1 + int(uniform(state) * (4 * MEAN_REMOVED / (1 + max_string) - 1))
    centre = 1 + below(state, num_stops)
    totals.num_pending = 0
    for rank in range(-1, instance.neighbours.shape[1]):
        stop = centre if rank < 0 else instance.neighbours[centre, rank] + 0
        if route_of(state, stop) == NOWHERE:
            continue
        route = state.routes[route_of(state, stop)]
        # With fewer routes than strings, a route has to give several.
        if route.ruined_in == totals.iteration and num_strings < totals.num_routes:
            continue
        route.ruined_in = totals.iteration
        length = 1 + int(uniform(state) * min(route.size, max_string))
        _remove_string(instance, state, stop, length, _num_kept(state, route.size - length))
        num_strings -= 1
        if num_strings == 0:
            break


@inner
def _num_kept(state: State, most: int) -> int:
    if most == 0 or uniform(state) >= SPLIT_RATE:
        return 0
    kept = 1
    while kept < most and uniform(state) < KEEP_MORE_RATE:
        kept += 1
    return kept


@inner
def _remove_string(instance: Instance, state: State, stop: int, length: int, kept: int) -> None:
    """Of `length + kept` stops in a row that include `stop`, remove all but `kept` in a row."""
    span = length + kept
    last, wanted, ahead = stop, below(state, span), 0
    while ahead < wanted and is_stop(instance, after(state, last)):
        last, ahead = after(state, last), ahead + 1
    node = stop
    for _ in range(span - 1 - ahead):
        if is_stop(instance, before(state, node)):
            node = before(state, node)
    kept_from = 1 + below(state, length - 1)
    for position in range(span):
        following = after(state, node)
        if not kept_from <= position < kept_from + kept:
            remove(instance, state, node)
            state.pending[state.totals.num_pending] = node
            state.totals.num_pending += 1
        node = following
