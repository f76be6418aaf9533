"""The compiled annealing loop, and the ways in and out of its state."""

import math

import numpy as np
from hybrid_vrp.problem import CAPACITY_UNITS

from hybrid_vrp.geometry import Ints
from hybrid_vrp.search.compiled import entry, inlined, inner
from hybrid_vrp.search.instance import Instance
from hybrid_vrp.search.reconnect import reconnect
from hybrid_vrp.search.recreate import recreate, sort_pending
from hybrid_vrp.search.ruin import ruin
from hybrid_vrp.search.state import (
    DISTANCE,
    NUM_LIMITS,
    State,
    after,
    below,
    commit,
    depot_of,
    empty_depot,
    excess,
    insert,
    objective,
    route_of,
    undo,
    uniform,
)

MIN_PRICE, MAX_PRICE = 0.1, 1e7  # times the base price


@entry
def anneal(
    instance: Instance,
    state: State,
    tour: Ints,
    iterations: int,
    hot: float,
    cold: float,
    goal: int,
) -> None:
    """Search from a giant tour while the temperature falls from `hot` to `cold`, or until `goal`."""
    _build(instance, state, tour)
    num_stops, pace = len(state.stops), len(state.stops) / max(iterations, 1)
    position, temperature = uniform(state) * num_stops, hot
    for iteration in range(iterations):
        if iteration % 32 == 0:
            if state.counters.best_cost <= goal:
                break
            temperature = hot * (cold / hot) ** (iteration / iterations)
            _adjust_prices(instance, state, temperature, 32 / num_stops)
        centre = _draw_centre(instance, state, position + pace * iteration)
        # The threshold is drawn first, so that a hopeless change can be dropped half way.
        slack = -temperature * instance.scale * math.log(1 - uniform(state))
        threshold = objective(instance, state) + slack
        if uniform(state) < state.knobs[14]:
            if not reconnect(instance, state, centre, slack):
                continue
            if not state.knobs[25] or state.totals.overload <= state.saved_totals.overload or objective(instance, state) < threshold:
                _settle(instance, state, threshold)
                continue
            state.knobs[30] += 1
            if state.knobs[24] < uniform(state):
                centre = _overloaded_stop(instance, state)
            mark = True
        else:
            mark = False
        ruin(instance, state, centre, mark)
        sort_pending(instance, state)
        if recreate(instance, state, threshold, uniform(state) < state.knobs[11]):
            if mark and objective(instance, state) < threshold and state.totals.cost != state.saved_totals.cost:
                state.knobs[31] += 1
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
def _draw_centre(instance: Instance, state: State, position: float) -> int:
    if state.totals.overload and uniform(state) < state.knobs[20]:
        return _overloaded_stop(instance, state)
    index = int(position) + below(state, int(state.knobs[16]))
    return state.stops[np.uint32(index) % np.uint32(len(state.stops))] + 0


@inner
def _overloaded_stop(instance: Instance, state: State) -> int:
    end = state.counters.routes_end + 0
    route = below(state, end)
    while state.routes[route].load <= CAPACITY_UNITS:
        route = route + 1 if route + 1 < end else 0
    node = depot_of(instance, route)
    for _ in range(1 + below(state, state.routes[route].size)):
        node = after(state, node)
    return node


@inlined
def _build(instance: Instance, state: State, tour: Ints) -> None:
    """Fill an empty state with the routes of a giant tour, then insert its pending stops."""
    left = route = 0
    for node in tour:
        if node:
            insert(instance, state, node, left)
            left = node
        else:
            route += 1
            left = depot_of(instance, route)
    state.counters.routes_end = route
    recreate(instance, state, math.inf, len(tour) > 0)
    state.counters.num_logged = 0
    for node in range(depot_of(instance, state.counters.routes_end + 0)):
        state.log[node] = node
        state.counters.num_logged += 1
    _settle(instance, state, math.inf)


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
    for limit in range(NUM_LIMITS):
        base = instance.base_prices[limit]
        least = state.knobs[26] / temperature if limit < DISTANCE else MIN_PRICE
        price = state.prices[limit] * math.exp(sweeps * (state.knobs[17] if amounts[limit] else -state.knobs[18]))
        state.prices[limit] = min(max(price, least * base), MAX_PRICE * base)
