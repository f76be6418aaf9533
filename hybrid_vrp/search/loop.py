"""The compiled annealing loop, and the ways in and out of its state."""

import math

import numpy as np

from hybrid_vrp.geometry import Ints
from hybrid_vrp.problem import CAPACITY_UNITS
from hybrid_vrp.search.compiled import entry, inlined, inner
from hybrid_vrp.search.instance import Instance
from hybrid_vrp.search.reconnect import reconnect
from hybrid_vrp.search.recreate import recreate, sort_pending
from hybrid_vrp.search.ruin import ruin
from hybrid_vrp.search.state import (
    NUM_LIMITS,
    State,
    after,
    below,
    commit,
    depot_of,
    excess,
    insert,
    objective,
    undo,
    uniform,
)

RECONNECT_RATE = 0.3  # of the iterations; the others ruin and recreate, which takes far longer
SCAN_RATE = 0.3  # of those, how many also look for room on routes that pass nowhere near
OVERLOAD_RATE = 0.1  # how often an iteration turns to an overloaded route, if there is one
WINDOW = 64  # changes fall among this many stops in a row, whose costs then stay in the CPU's cache

# A limit's price rises while it is broken and falls while it is kept, so the search stays near the
# border and can cross it. These are the changes over as many iterations as there are stops.
PRICE_RISE, PRICE_FALL = 0.2, 0.03
MIN_PRICE, MAX_PRICE = 0.1, 1e7  # times the base price
PERIOD = 32  # iterations between changes of the prices and the temperature


@entry
def anneal(
    instance: Instance, state: State, tour: Ints, iterations: int, heat: tuple, goal: int
) -> None:
    """Search from a giant tour, cooling from `heat[0]` to `heat[1]`, or until a cost of `goal`."""
    _build(instance, state, tour)
    num_stops, temperature = len(state.stops), heat[0]
    first, pace = uniform(state) * num_stops, num_stops / max(iterations, 1)
    for iteration in range(iterations):
        if iteration % PERIOD == 0:
            if state.counters.best_cost <= goal:
                break
            temperature = heat[0] * (heat[1] / heat[0]) ** (iteration / iterations)
            _adjust_prices(instance, state, temperature, PERIOD / num_stops)
        index = np.uint32(int(first + pace * iteration) + below(state, WINDOW))
        centre = state.stops[index % np.uint32(num_stops)] + 0
        # The threshold is drawn first, so that a hopeless change can be dropped half way.
        slack = -temperature * instance.scale * math.log(1 - uniform(state))
        threshold = objective(instance, state) + slack
        overload_rate = OVERLOAD_RATE
        if uniform(state) < RECONNECT_RATE:
            if not reconnect(instance, state, centre, slack):
                continue
            overloads = state.totals.overload > state.saved_totals.overload
            if not overloads or objective(instance, state) < threshold:
                _settle(instance, state, threshold)
                continue
            overload_rate = 0.5  # a rebuild may yet make room, and both are then judged as one
        if state.totals.overload and uniform(state) < overload_rate:
            centre = _overloaded_stop(instance, state)
        ruin(instance, state, centre)
        sort_pending(instance, state)
        if recreate(instance, state, threshold, uniform(state) < SCAN_RATE):
            _settle(instance, state, threshold)
        else:
            undo(state)


@entry
def read_tour(successors: Ints, num_nodes: int, tour: Ints) -> int:
    """Write the routes that `successors` links into a giant tour of zeros. Return its length."""
    length = 1
    for depot in range(num_nodes, len(successors)):
        node = successors[depot]
        if node < num_nodes:
            while node < num_nodes:
                tour[length] = node
                node, length = successors[node], length + 1
            length += 1
    return length


@inlined
def _build(instance: Instance, state: State, tour: Ints) -> None:
    """Fill an empty state with the routes of a giant tour, then insert its pending stops."""
    own, left = state.counters, tour[0]
    for node in tour:
        if node:
            insert(instance, state, node, left)
            left = node
        else:
            own.routes_end += 1
            left = depot_of(instance, own.routes_end + 0)
    recreate(instance, state, math.inf, own.num_pending > 0)
    own.num_logged = depot_of(instance, own.routes_end + 0)
    for node in range(own.num_logged):
        state.log[node] = node
    _settle(instance, state, math.inf)


@inlined
def _overloaded_stop(instance: Instance, state: State) -> int:
    end = state.counters.routes_end + 0
    route = below(state, end)
    while state.routes[route].load <= CAPACITY_UNITS:
        route = (route + 1) % end
    node = depot_of(instance, route)
    for _ in range(1 + below(state, state.routes[route].size)):
        node = after(state, node)
    return node


@inner
def _settle(instance: Instance, state: State, threshold: float) -> None:
    """Keep the routes if they are below `threshold`, or the best feasible ones yet."""
    own = state.counters
    is_best = state.totals.cost < own.best_cost and excess(instance, state) == (0, 0, 0, 0)
    if not (is_best or objective(instance, state) < threshold):
        undo(state)
        return
    commit(state)
    if is_best:
        own.best_cost = state.totals.cost
        whole = own.log_is_whole
        for index in range(own.num_logged + 0 if whole else depot_of(instance, own.routes_end + 0)):
            node = state.log[index] + 0 if whole else index
            state.best_next[node] = after(state, node)
        own.num_logged, own.num_committed, own.log_is_whole = 0, 0, 1


@inlined
def _adjust_prices(instance: Instance, state: State, temperature: float, sweeps: float) -> None:
    amounts = excess(instance, state)
    rise, fall = math.exp(PRICE_RISE * sweeps), math.exp(-PRICE_FALL * sweeps)
    for limit in range(NUM_LIMITS):
        price, base = state.prices[limit], instance.base_prices[limit]
        least = max(instance.firmness[limit] / temperature, MIN_PRICE)
        price *= rise if amounts[limit] else fall
        state.prices[limit] = min(max(price, least * base), MAX_PRICE * base)
