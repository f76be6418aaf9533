"""The compiled annealing loop, and the ways in and out of its state."""

import math

from hybrid_vrp.geometry import Ints
from hybrid_vrp.search.compiled import entry, inner
from hybrid_vrp.search.instance import Instance
from hybrid_vrp.search.reconnect import reconnect
from hybrid_vrp.search.recreate import recreate, sort_pending
from hybrid_vrp.search.ruin import ruin
from hybrid_vrp.search.state import (
    NUM_LIMITS,
    State,
    after,
    commit,
    depot_of,
    excess,
    insert,
    objective,
    undo,
    uniform,
)

# A limit's price rises while it is broken and falls while it is kept, so the search stays near the
# border and can cross it. These are the changes over as many iterations as there are stops.
PRICE_RISE, PRICE_FALL = 0.2, 0.03
MIN_PRICE, MAX_PRICE = 0.01, 1e6  # times the base price


@entry
def build(instance: Instance, state: State, tour: Ints) -> None:
    """Fill an empty state with the routes of a giant tour, then insert its pending stops."""
    route = left = -1
    for node in tour:
        if node:
            insert(instance, state, node, left)
            left = node
        else:
            route += 1
            left = depot_of(instance, route)
    recreate(instance, state, math.inf)
    _settle(instance, state, math.inf)


@entry
def anneal(instance: Instance, state: State, iterations: int, hot: float, cold: float) -> None:
    """Search on while the temperature falls from `hot` to `cold`."""
    num_stops = len(instance.loads) - 1
    rise, fall = math.exp(PRICE_RISE / num_stops), math.exp(-PRICE_FALL / num_stops)
    temperature, cooling = hot, (cold / hot) ** (1 / iterations)
    for _ in range(iterations):
        state.totals.iteration += 1
        # The threshold is drawn first, so that a hopeless change can be dropped half way.
        threshold = objective(instance, state) - temperature * math.log(1 - uniform(state))
        ruin(instance, state)
        sort_pending(instance, state)
        if recreate(instance, state, threshold):
            _settle(instance, state, threshold)
        else:
            undo(instance, state)

        threshold = objective(instance, state) - temperature * math.log(1 - uniform(state))
        if reconnect(instance, state, threshold - state.totals.cost):
            _settle(instance, state, threshold)

        _adjust_prices(instance, state, rise, fall)
        temperature *= cooling


@inner
def _settle(instance: Instance, state: State, threshold: float) -> None:
    """Note the routes if they are the best feasible ones yet; keep them if below `threshold`."""
    totals = state.totals
    if totals.cost < totals.best_cost and excess(instance, state) == (0, 0, 0, 0):
        totals.best_cost = totals.cost
        for node in range(depot_of(instance, totals.routes_end)):
            state.best_next[node] = after(state, node)
    if objective(instance, state) < threshold:
        commit(state)
    else:
        undo(instance, state)


@inner
def _adjust_prices(instance: Instance, state: State, rise: float, fall: float) -> None:
    amounts = excess(instance, state)
    for limit in range(NUM_LIMITS):
        price, base = state.prices[limit], state.base_prices[limit]
        price *= rise if amounts[limit] else fall
        state.prices[limit] = min(max(price, MIN_PRICE * base), MAX_PRICE * base)
