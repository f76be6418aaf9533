"""Planners who optimise hidden costs afresh on every day."""

from collections.abc import Iterator

import numpy as np
from numpy.random import Generator

from hybrid_vrp.geometry import Floats, Ints
from hybrid_vrp.history import Day
from hybrid_vrp.plan import NodeRoutes
from hybrid_vrp.problem import Fleet, Problem
from hybrid_vrp.search import ruin_and_recreate
from hybrid_vrp.search.costs import integer_costs
from hybrid_vrp.simulation.firm import draw_firm
from hybrid_vrp.simulation.maps import log_uniform
from hybrid_vrp.simulation.tastes import hidden_costs

ONE_VAN = Fleet(vehicles=1)
ITERATIONS = 20  # a stop, starting from the day before: planners do not find the optimum either


def overload(rng: Generator) -> float:
    """The share of its capacity to which planners will load a vehicle."""
    return float(rng.choice([1, 1, rng.uniform(0.8, 1), rng.uniform(1, 1.4)]))


def optimise(
    rng: Generator,
    problem: Problem,
    costs: Floats,
    load: float,
    start: NodeRoutes = (),
    care: int = 1,
) -> list[list[int]]:
    capacity = problem.fleet.capacity
    roomy = problem
    if capacity and load != 1:
        roomy = problem.with_fleet(Fleet(max(capacity * load, problem.demands.max())))
    iterations, seed = care * ITERATIONS * problem.num_stops, int(rng.integers(2**31))
    return ruin_and_recreate(roomy, integer_costs(costs), start, iterations=iterations, seed=seed)


def one_tour(rng: Generator, points: Floats, costs: Floats) -> Ints:
    """A cheap order of all points after the first, which is the depot."""
    return np.concatenate(optimise(rng, Problem(points, fleet=ONE_VAN), costs, load=1.0))


def as_nodes(routes: NodeRoutes, customers: Ints) -> list[list[int]]:
    """Routes of customers as routes of a day's nodes, with the absent struck out."""
    node_of = {customer: node for node, customer in enumerate(customers.tolist())}
    kept = ([node_of[stop] for stop in route if stop in node_of] for route in routes)
    return [route for route in kept if route]


def optimiser(rng: Generator, stops_per_day: int, num_days: int) -> Iterator[Day]:
    """Minimises hidden costs, which drift, and leans to the arcs that it has driven before."""
    firm = draw_firm(rng, stops_per_day, steady=rng.random() < 0.4)
    costs, load = hidden_costs(rng, firm), overload(rng)
    whim, habit = log_uniform(rng, 0.01, 0.25), rng.choice([0, 0.2, 0.6])
    familiar = np.zeros_like(costs)
    routes: list[list[int]] = []
    for problem, customers in firm.orders(rng, num_days):
        if rng.random() < 0.004:
            costs = hidden_costs(rng, firm)
        today = np.ix_(customers, customers)
        felt = costs[today] * (1 - habit * familiar[today])
        felt *= 1 + whim * rng.random(felt.shape, dtype=np.float32) * 3
        day = Day(problem, optimise(rng, problem, felt, load, as_nodes(routes, customers)))
        routes = [customers[list(route)].tolist() for route in day.routes]
        familiar[customers] *= 0.7
        for route in routes:
            familiar[[0, *route], [*route, 0]] += 0.3
        yield day
