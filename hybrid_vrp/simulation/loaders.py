"""Planners who put the day's stops in order by a rule, and load one vehicle after another."""

from collections.abc import Callable, Iterator

import numpy as np
from numpy.random import Generator

from hybrid_vrp.geometry import Ints
from hybrid_vrp.history import Day
from hybrid_vrp.problem import Problem
from hybrid_vrp.simulation.firm import Firm, draw_firm
from hybrid_vrp.simulation.maps import log_uniform
from hybrid_vrp.simulation.planners import one_tour
from hybrid_vrp.simulation.tastes import hidden_costs


def _cut(problem: Problem, order: Ints) -> list[list[int]]:
    """Fill vehicles with the stops in `order`, one after the other."""
    routes: list[list[int]] = []
    room = -1.0
    for node in order.tolist():
        if problem.demands[node] > room:
            routes.append([])
            room = problem.fleet.capacity or np.inf
        routes[-1].append(node)
        room -= problem.demands[node]
    return routes


def _by_rule(
    rule: Callable[[Generator, Firm], Callable[[Ints], Ints]],
) -> Callable[[Generator, int, int], Iterator[Day]]:
    def planner(rng: Generator, stops_per_day: int, num_days: int) -> Iterator[Day]:
        firm = draw_firm(rng, stops_per_day, steady=False)
        order = rule(rng, firm)
        for problem, customers in firm.orders(rng, num_days):
            yield Day(problem, _cut(problem, order(customers)))

    return planner


@_by_rule
def list_keeper(rng: Generator, firm: Firm) -> Callable[[Ints], Ints]:
    """Works down one list of all customers, with a slip here and there."""
    costs = hidden_costs(rng, firm)
    costs *= rng.lognormal(0, log_uniform(rng, 0.1, 2), costs.shape)
    place, slips = np.argsort(one_tour(rng, firm.points, costs)), log_uniform(rng, 0.05, 1)
    return lambda customers: 1 + np.argsort(rng.normal(place[customers[1:] - 1], slips))


@_by_rule
def sweeper(rng: Generator, firm: Firm) -> Callable[[Ints], Ints]:
    """Takes the stops by their bearing from the depot."""
    east, north = (firm.points - firm.points[0]).T
    bearing = (np.arctan2(north, east) + rng.uniform(0, 2 * np.pi)) % (2 * np.pi)
    return lambda customers: 1 + np.argsort(bearing[customers[1:]])


@_by_rule
def nearest_first(rng: Generator, firm: Firm) -> Callable[[Ints], Ints]:
    """Always takes the stop that seems nearest."""
    costs = hidden_costs(rng, firm)

    def order(customers: Ints) -> Ints:
        left, path = costs[np.ix_(customers, customers)], [0]
        for _ in customers[1:]:
            left[:, path[-1]] = np.inf
            path.append(int(left[path[-1]].argmin()))
        return np.array(path[1:])

    return order
