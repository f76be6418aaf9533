import datetime

import pytest

from hybrid_vrp.history import Day, History
from hybrid_vrp.problem import Fleet, Problem

MONDAY = datetime.date(2026, 3, 2)
PLACES = {"A": (1, 5), "B": (3, 6), "C": (5, 4), "D": (4, -3), "E": (2, -5), "F": (-2, -4)}


@pytest.fixture
def make_day():
    """A day from routes such as "AB CD", with its stops numbered in the order they were driven."""

    def make(offset, routes, capacity=4, **demands):
        stops = list(dict.fromkeys(routes.replace(" ", "")))
        problem = Problem(
            [(0, 0), *(PLACES[stop] for stop in stops)],
            [0, *(demands.get(stop, 1) for stop in stops)],
            Fleet(capacity),
            ids=["depot", *stops],
            date=MONDAY + datetime.timedelta(offset),
        )
        return Day(problem, [[stops.index(stop) + 1 for stop in route] for route in routes.split()])

    return make


@pytest.fixture
def weekly(make_day):
    """Four weeks in which Mondays and Tuesdays each have their own long-winded routes."""
    habits = ("AEC FBD", "DAF CEB")
    return History(make_day(7 * week + day, habits[day]) for week in range(4) for day in (0, 1))
