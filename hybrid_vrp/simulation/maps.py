"""Random maps, demands and plain distance problems."""

import numpy as np
from numpy.random import Generator

from hybrid_vrp.geometry import Floats, Ints, euclidean
from hybrid_vrp.plan import NodeRoutes
from hybrid_vrp.problem import Fleet, Problem
from hybrid_vrp.search import ruin_and_recreate
from hybrid_vrp.search.costs import distance_costs

LABEL_ITERATIONS = 300  # a stop: near the best known, at a cost that training can bear


def log_uniform(rng: Generator, low: float, high: float) -> float:
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


def scatter(rng: Generator, num_stops: int) -> Floats:
    """The depot and the stops: spread evenly, in towns, in both ways, or around one city."""
    points = rng.random((num_stops, 2))
    form = rng.integers(4)
    if form == 3:
        radii = rng.lognormal(-2, rng.uniform(0.5, 1.1), (num_stops, 1))
        points = 0.5 + radii * rng.normal(size=(num_stops, 2))
    elif form:
        towns = rng.random((rng.integers(2, 9), 2))
        spread = rng.gamma(2, log_uniform(rng, 0.015, 0.06), (num_stops, 1))
        angles = rng.uniform(0, 2 * np.pi, num_stops)
        near_town = rng.choice(towns, num_stops) + spread * np.c_[np.cos(angles), np.sin(angles)]
        points = np.where(rng.random((num_stops, 1)) < 1 / form, near_town, points)
    depot = np.array([(0.5, 0.5), rng.integers(2, size=2), rng.random(2)])[rng.integers(3)]
    return np.vstack([depot, points])


def draw_demands(rng: Generator, num_stops: int) -> Floats:
    """Whole demands, 0 for the depot: equal, varied, or many small with a few large."""
    low, high = [(1, 1), (1, 10), (5, 10), (1, 100), (50, 100), (1, 4)][rng.integers(6)]
    demands = rng.integers(low, high + 1, num_stops)
    if high <= 10 and rng.random() < 0.35:
        large = rng.random(num_stops) < rng.uniform(0.03, 0.3)
        demands = np.where(large, rng.integers(2 * high, 10 * high, num_stops), demands)
    return np.append(0.0, demands)


def capacity_for(demands: Floats, stops_per_route: float) -> float:
    return float(max(np.ceil(stops_per_route * demands[1:].mean()), demands.max()))


def cluster(rng: Generator, points: Floats, num_groups: int) -> Ints:
    """Each point's group: the nearest of some points picked at random."""
    centres = rng.choice(points, min(num_groups, len(points)), replace=False)
    return euclidean(points[:, None], centres).argmin(axis=1)


def distance_problem(rng: Generator, num_stops: int) -> tuple[Problem, NodeRoutes]:
    """A problem with no history, and a short plan for it.

    Some are a wedge of a far larger problem, which teaches its proportions at a small price.
    """
    points = scatter(rng, int(num_stops * (1 if rng.random() < 0.45 else rng.uniform(1.5, 8))))
    east, north = (points[1:] - points[0]).T
    bearings = np.arctan2(north, east)
    wedge = np.argsort((bearings - rng.choice(bearings)) % (2 * np.pi))[:num_stops]
    demands = draw_demands(rng, num_stops)
    stops_per_route = log_uniform(rng, 2.8, 28) if rng.random() < 0.93 else num_stops
    fleet = Fleet(capacity_for(demands, stops_per_route))
    problem = Problem(points[np.append(0, wedge + 1)], demands, fleet)
    iterations, seed = LABEL_ITERATIONS * num_stops, int(rng.integers(2**31))
    routes = ruin_and_recreate(
        problem, distance_costs(problem), [], iterations=iterations, seed=seed
    )
    if rng.random() < 0.15:
        problem = problem.with_fleet(Fleet(fleet.capacity, len(routes), rng.random() < 0.5))
    return problem, routes
