from dataclasses import replace

import pytest

from hybrid_vrp.errors import InfeasibleError
from hybrid_vrp.plan import Plan, Route, giant_tour, split_tour, total_distance, violation
from hybrid_vrp.problem import Fleet, Problem

RECTANGLE = Problem(
    [(0, 0), (3, 0), (3, 4), (0, 4)], [0, 0.1, 0.2, 0.3], ids="DABC", service_times=[0, 1, 1, 1]
)


@pytest.mark.parametrize(
    ("fleet", "routes", "cause"),
    [
        (Fleet(), [[1, 2]], 'stop "C" is visited 0 times'),
        (Fleet(), [[1, 2], [3, 1]], 'stop "A" is visited 2 times'),
        (Fleet(), [[1, 2, 0, 3]], "node 0 is not a stop"),
        (Fleet(), [[1, 2, 3, 4]], "node 4 is not a stop"),
        (Fleet(), [[1, 2, 3], []], "route 2 is empty"),
        (Fleet(0.3), [[2], [1, 3]], "route 2 carries 0.4, but a vehicle holds 0.3"),
        (Fleet(0.5999999), [[1, 2, 3]], "route 1 carries 0.6"),
        (Fleet(max_route_length=16.9), [[1, 2, 3]], "length 17"),
        (Fleet(vehicles=1), [[1, 2], [3]], "2 routes for 1 vehicles"),
        (Fleet(vehicles=3, use_all_vehicles=True), [[1, 2], [3]], "2 routes for 3 vehicles"),
    ],
)
def test_each_broken_limit_is_named(fleet, routes, cause):
    problem = RECTANGLE.with_fleet(fleet)
    assert cause in violation(problem, routes)
    with pytest.raises(InfeasibleError, match=cause):
        Plan.from_nodes(problem, routes)


def test_a_plan_may_meet_every_limit_exactly():
    plan = Plan.from_nodes(RECTANGLE.with_fleet(Fleet(0.3, 2, True, 14)), [[1, 2], [3]])
    assert plan.routes == (Route(("A", "B"), (1, 2), 0.3, 12, 12), Route(("C",), (3,), 0.3, 8, 8))
    assert (plan.distance, plan.unserved, plan.detour) == (20, (), None)
    assert replace(plan, shortest_distance=16).detour == 0.25
    with pytest.raises(InfeasibleError):
        replace(plan, routes=plan.routes[:1])


def test_routes_as_one_walk():
    assert giant_tour([[1, 2], [3]]).tolist() == [0, 1, 2, 0, 3, 0]
    assert split_tour([0, 0, 1, 2, 0, 0, 3]) == [[1, 2], [3]]
    assert total_distance(RECTANGLE, [[1, 2], [3]]) == 20
