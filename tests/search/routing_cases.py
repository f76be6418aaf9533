"""Small problems for the search, and checks that share no code with it."""

import math
from collections import Counter
from itertools import pairwise, permutations, product

import numpy as np

from hybrid_vrp.problem import Problem

SEARCHES = ["auto", "ortools"]


def random_problem(num_stops, fleet=None, seed=0, service=0):
    rng = np.random.default_rng(seed)
    demands = [0, *rng.integers(1, 6, num_stops)]
    points = rng.uniform(0, 100, (num_stops + 1, 2))
    return Problem(points, demands, fleet, service_times=[0] + [service] * num_stops)


def distance_costs(problem):
    return (1000 * problem.distance_matrix()).astype(np.int32)


def random_costs(problem, seed=0):
    """Asymmetric, and far from the triangle inequality."""
    costs = np.random.default_rng(seed).integers(0, 50_000, (problem.num_nodes,) * 2, np.int32)
    np.fill_diagonal(costs, 0)
    return costs


def planted_costs(problem, routes):
    """Like learned costs: the arcs of `routes` are cheap and all others cost about the same."""
    costs = distance_costs(problem) // 50 + 30_000
    for arc in arcs(routes):
        costs[arc] -= 30_000
    np.fill_diagonal(costs, 0)
    return costs


def arcs(routes):
    return {arc for route in routes for arc in pairwise([0, *route, 0])}


def cost(costs, routes):
    return sum(int(costs[arc]) for arc in arcs(routes))


def distance(problem, routes):
    points = problem.coordinates.tolist()
    return sum(math.dist(points[source], points[target]) for source, target in arcs(routes))


def is_feasible(problem, routes, max_distance=None):
    fleet = problem.fleet
    if Counter(stop for route in routes for stop in route) != Counter(range(1, problem.num_nodes)):
        return False
    if fleet.vehicles and len(routes) > fleet.vehicles:
        return False
    if fleet.use_all_vehicles and len(routes) < fleet.vehicles:
        return False
    for route in routes:
        if not route or problem.demands[route].sum() > (fleet.capacity or math.inf) + 1e-12:
            return False
        if fleet.max_route_length:
            length = distance(problem, [route]) + problem.service_times[route].sum()
            if length > fleet.max_route_length + 1e-6:
                return False
    return max_distance is None or distance(problem, routes) <= max_distance + 1e-6


def all_plans(num_stops):
    """Every way to put the stops on routes, each once."""
    for order in permutations(range(1, num_stops + 1)):
        for breaks in product([False, True], repeat=num_stops - 1):
            routes = [[order[0]]]
            for stop, is_first in zip(order[1:], breaks, strict=True):
                if is_first:
                    routes.append([])
                routes[-1].append(stop)
            if routes == sorted(routes):
                yield routes


def optimum(problem, costs, max_distance=None):
    """The cheapest feasible plan, by brute force."""
    plans = sorted(all_plans(problem.num_stops), key=lambda routes: cost(costs, routes))
    return next(routes for routes in plans if is_feasible(problem, routes, max_distance))
