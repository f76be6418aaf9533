"""Small sites with known habits, and a check of plans that shares no code with the solver."""

import datetime
import math
from itertools import pairwise

import numpy as np

from hybrid_vrp import Day, Fleet, History, Problem

MONDAY = datetime.date(2026, 1, 5)
PLACES = dict(zip("0abcdefghijkl", np.random.default_rng(7).random((13, 2)) * 10, strict=True))
# Routes that no distance solver would choose.
HABIT = ["agce", "kbih", "dlfj"]
OTHER_HABIT = ["hdak", "jcgb", "eilf"]


def date_of(number):
    return MONDAY + datetime.timedelta(number)


def orders(stops, number=None, fleet=None, places=PLACES, **options):
    ids = ["0", *stops]
    return Problem(
        [places[stop] for stop in ids],
        [0] + [1] * len(stops),
        fleet or Fleet(4),
        ids=ids,
        date=None if number is None else date_of(number),
        **options,
    )


def day(routes, number, **options):
    problem = orders(sorted(set().union(*routes)), number, **options)
    return Day(problem, [[problem.ids.index(stop) for stop in route] for route in routes])


def history_of(*routes_by_day):
    return History(day(routes, number) for number, routes in enumerate(routes_by_day))


def spelled(plan):
    return sorted("".join(route.stops) for route in plan.routes)


def random_problem(num_stops, seed, fleet):
    rng = np.random.default_rng(seed)
    return Problem(rng.random((num_stops + 1, 2)), [0, *rng.integers(1, 6, num_stops)], fleet)


def length(problem, route):
    points = problem.coordinates
    return sum(math.dist(points[a], points[b]) for a, b in pairwise([0, *route, 0]))


def keeps_limits(problem, routes):
    fleet = problem.fleet
    return (
        sorted(node for route in routes for node in route) == list(range(1, len(problem.ids)))
        and all(sum(problem.demands[list(r)]) <= (fleet.capacity or math.inf) for r in routes)
        and all(length(problem, r) <= (fleet.max_route_length or math.inf) for r in routes)
        and len(routes) <= (fleet.vehicles or math.inf)
        and (len(routes) == fleet.vehicles or not fleet.use_all_vehicles)
    )
