import pytest
from search.routing_cases import (
    all_plans,
    arcs,
    distance_costs,
    is_feasible,
    random_costs,
    random_problem,
)

from hybrid_vrp.problem import Fleet, Problem
from hybrid_vrp.search import repair


def test_an_overloaded_start_comes_back_feasible_with_its_other_arcs():
    points = random_problem(30).coordinates
    problem = Problem(points, [0] + [1] * 30, Fleet(capacity=8, vehicles=4))
    start = [list(range(1, 10)), list(range(10, 18)), list(range(18, 26)), list(range(26, 31))]
    routes = repair(problem, distance_costs(problem), start)
    assert is_feasible(problem, routes)
    assert start[1] in routes
    assert start[2] in routes
    assert len(arcs(start) - arcs(routes)) == 2  # the two long ends change places


def test_a_feasible_start_keeps_every_arc_however_dear():
    problem = random_problem(12, Fleet(capacity=30))
    start = [[1, 2, 3, 4, 5], [6], [7, 8, 9, 10, 11, 12]]
    assert sorted(repair(problem, distance_costs(problem), start)) == start


@pytest.mark.parametrize(
    ("fleet", "start"),
    [
        (Fleet(capacity=8), [[1, 2, 3, 4], [5, 6]]),
        (Fleet(vehicles=2), [[1, 2], [3], [4], [5, 6]]),
        (Fleet(vehicles=3, use_all_vehicles=True), [[1, 2, 3, 4, 5, 6]]),
        (Fleet(max_route_length=200), [[1, 2, 3, 4, 5, 6]]),
        (Fleet(capacity=12), [[1, 2], [5, 6]]),
    ],
    ids=["overloaded", "too many routes", "too few routes", "too long", "missing stops"],
)
def test_makes_as_few_new_arcs_as_brute_force(fleet, start):
    problem = random_problem(6, fleet)
    assert not is_feasible(problem, start)
    routes = repair(problem, random_costs(problem), start)
    assert is_feasible(problem, routes)
    plans = [plan for plan in all_plans(6) if is_feasible(problem, plan)]
    assert len(arcs(routes) - arcs(start)) == min(len(arcs(plan) - arcs(start)) for plan in plans)


def test_gives_none_when_nothing_fits():
    problem = Problem([(0, 0), (1, 0), (2, 0), (3, 0)], [0, 6, 6, 6], Fleet(10, 2))
    assert repair(problem, distance_costs(problem), [[1, 2], [3]]) is None
