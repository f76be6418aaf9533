"""The compiled annealing loop, and the ways in and out of its state."""

import math

from hybrid_vrp.geometry import Ints
from hybrid_vrp.search.compiled import entry, inlined, inner
from hybrid_vrp.search.instance import Instance
from hybrid_vrp.search.reconnect import reconnect
from hybrid_vrp.search.recreate import recreate, sort_pending
from hybrid_vrp.search.ruin import ruin
from hybrid_vrp.search.state import (
    NO_ROUTE,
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

MIN_PRICE, MAX_PRICE = 0.001, 1e6  # times the base price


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
    num_stops = len(state.stops)
    rise, fall = math.exp(state.knobs[17] / num_stops), math.exp(-state.knobs[18] / num_stops)
    temperature, cooling = hot, (cold / hot) ** (1 / max(iterations, 1))
    centre = 0
    for iteration in range(iterations):
        if state.counters.best_cost <= goal:
            break
        centre = _next_centre(instance, state, centre, iteration)
        # The threshold is drawn first, so that a hopeless change can be dropped half way.
        slack = -temperature * math.log(1 - uniform(state))
        threshold = objective(instance, state) + slack
        if uniform(state) < state.knobs[14]:
            done = reconnect(instance, state, centre, slack)
            if not done:
                continue
        else:
            ruin(instance, state, centre)
            sort_pending(instance, state)
            done = recreate(instance, state, threshold, uniform(state) < state.knobs[11])
        if done:
            _settle(instance, state, threshold)
        else:
            undo(state)
        _adjust_prices(instance, state, rise, fall)
        temperature = (
            hot * math.exp(math.log(cold / hot) * iteration / iterations)
            if iteration % 64 == 0
            else temperature
        )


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
def _next_centre(instance: Instance, state: State, last: int, iteration: int) -> int:
    if iteration % int(state.knobs[16]) and instance.neighbours.shape[1]:
        near = (
            instance.neighbours[last, below(state, min(instance.neighbours.shape[1], 16))].stop + 0
        )
        if route_of(state, near) != NO_ROUTE:
            return near
    return state.stops[below(state, len(state.stops))] + 0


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
def _adjust_prices(instance: Instance, state: State, rise: float, fall: float) -> None:
    amounts = excess(instance, state)
    for limit in range(NUM_LIMITS):
        price, base = state.prices[limit], instance.base_prices[limit]
        price *= rise if amounts[limit] else fall
        state.prices[limit] = min(max(price, MIN_PRICE * base), MAX_PRICE * base)
