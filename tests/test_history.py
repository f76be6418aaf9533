from datetime import date

import pytest

from hybrid_vrp.errors import InputError
from hybrid_vrp.history import Day, History
from hybrid_vrp.problem import Fleet, Problem

TRIANGLE = [(0, 0), (3, 0), (3, 4)]


def day(number, routes=((1, 2),), vehicles=None, **options):
    problem = Problem(TRIANGLE, [0, 4, 6], Fleet(5), date=date(2026, 3, number), **options)
    return Day(problem, routes, vehicles)


def test_a_day_may_overload_and_repeat_a_stop():
    assert day(1, [[1, 2], [1]]).distance == 18


@pytest.mark.parametrize("routes", [[], [[1]], [[1, 2], []], [[1, 2, 3]], [[0, 1, 2]]])
def test_a_day_must_visit_just_its_stops(routes):
    with pytest.raises(InputError, match="must visit nodes 1 to 2"):
        day(1, routes)


def test_a_day_needs_a_date_and_one_vehicle_a_route():
    with pytest.raises(InputError, match="date"):
        Day(Problem(TRIANGLE), [[1, 2]])
    with pytest.raises(InputError, match="names 2 vehicles"):
        day(1, vehicles=("a", "b"))


def test_before_is_strict_and_sorted():
    history = History([day(9), day(2), day(5)])
    assert [past.date.day for past in history.before(date(2026, 3, 9)).days] == [2, 5]
    assert history.count_before(date(2026, 3, 2)) == 0
    assert history.count_before(None) == 3


def test_days_must_fit_together():
    with pytest.raises(InputError, match="2026-03-02 twice"):
        History([day(2), day(2)])
    with pytest.raises(InputError, match="mixes lat, lon with x, y"):
        History([day(2), day(3, geographic=True)])


def test_the_usual_capacity_is_that_of_the_weekday_and_never_a_guess():
    past = [day(number) for number in range(2, 15)]
    history = History(
        Day(d.problem.with_fleet(Fleet(25 if d.date.weekday() == 5 else 13)), d.routes)
        for d in past
    )
    assert history.usual_capacity(date(2026, 3, 16)) == 13
    assert history.usual_capacity(date(2026, 3, 21)) == 25
    with pytest.raises(InputError, match="held from 13 to 25"):
        history.usual_capacity(None)
