import datetime

import numpy as np
import pytest

from hybrid_vrp.errors import InfeasibleError, InputError
from hybrid_vrp.problem import Fleet, Problem

TRIANGLE = [(0, 0), (3, 0), (3, 4)]


def test_distances_from_coordinates():
    problem = Problem(TRIANGLE)
    assert problem.distance_matrix().tolist() == [[0, 3, 5], [3, 0, 4], [5, 4, 0]]
    assert problem.route_distance([1, 2]) == 12
    assert Problem([(0, 0), (1.5, 2)], rounding="nearest").route_distance([1]) == 6
    assert Problem([(0, 0), (1, 0)], geographic=True).distances(0, 1) == pytest.approx(111.195)


def test_a_matrix_beats_coordinates_and_keeps_its_direction():
    problem = Problem(TRIANGLE, matrix=[[9, 1, 2], [3, 9, 4], [5, 6, 9]])
    assert (problem.route_distance([1, 2]), problem.route_distance([2, 1])) == (10, 11)
    assert problem.distances(1, 1) == 0


def test_a_problem_cannot_change():
    points = np.array(TRIANGLE, dtype=float)
    problem = Problem(points)
    points[1] = 99
    assert problem.distances(0, 1) == 3
    with pytest.raises(ValueError, match="read-only"):
        problem.demands[1] = 1


def test_select_carries_every_attribute():
    problem = Problem(
        TRIANGLE,
        [0, 1, 2],
        ids="DAB",
        zones=["", "n", "s"],
        matrix=[[0, 1, 2], [3, 0, 4], [5, 6, 0]],
        service_times=[0, 7, 8],
        date=datetime.datetime(2026, 3, 2, 8),
    ).select([0, 2])
    assert (problem.ids, problem.zones) == (("D", "B"), ("", "s"))
    assert (problem.demands.tolist(), problem.service_times.tolist()) == ([0, 2], [0, 8])
    assert problem.distance_matrix().tolist() == [[0, 2], [5, 0]]
    assert problem.date == datetime.date(2026, 3, 2)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"coordinates": None}, "needs coordinates or a matrix"),
        ({"coordinates": [(0, 0), (1,)]}, "array of numbers"),
        ({"coordinates": [(0, 0), (np.nan, 1)]}, 'stop "1" must have finite'),
        ({"coordinates": [(0, 0), (91, 1)], "geographic": True}, "not 91"),
        ({"demands": [0, 1]}, r"demands must have shape \(3,\)"),
        ({"demands": [0, 1, -2]}, 'stop "2" .* not -2'),
        ({"demands": [1, 1, 1]}, "depot"),
        ({"ids": "DAA"}, '"A" is listed twice'),
        ({"rounding": "up"}, 'not "up"'),
        ({"date": "2026-03-02"}, "datetime.date"),
    ],
)
def test_bad_problems_are_refused(arguments, cause):
    with pytest.raises(InputError, match=cause):
        Problem(**{"coordinates": TRIANGLE} | arguments)


@pytest.mark.parametrize(
    "limits",
    [
        {"capacity": 0},
        {"capacity": np.nan},
        {"vehicles": 0},
        {"vehicles": 1.5},
        {"max_route_length": -1},
        {"use_all_vehicles": True},
    ],
)
def test_bad_fleets_are_refused(limits):
    with pytest.raises(InputError):
        Fleet(**limits)


@pytest.mark.parametrize(
    ("too_tight", "enough", "cause"),
    [
        (Fleet(5), Fleet(6), 'stop "2" needs 6, but the largest vehicle holds 5'),
        (Fleet(9, 1), Fleet(10, 1), "need 10 in all"),
        (Fleet(None, 3, True), Fleet(None, 2, True), "3 vehicles cannot all be used"),
        (Fleet(max_route_length=9.9), Fleet(max_route_length=10), 'stop "2" alone'),
    ],
)
def test_counts_prove_infeasibility_only_past_the_limit(too_tight, enough, cause):
    Problem(TRIANGLE, [0, 4, 6], enough).check_solvable()
    with pytest.raises(InfeasibleError, match=cause):
        Problem(TRIANGLE, [0, 4, 6], too_tight).check_solvable()
