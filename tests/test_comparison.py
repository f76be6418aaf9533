import pytest
from sites import history_of, orders

from hybrid_vrp import Fleet, Solver, Vehicle
from hybrid_vrp.solving.task import Task

TRUCK = Vehicle("truck", 3, fixed_cost=200, distance_cost=2)
VANS = [Vehicle(f"van {number}", 1, distance_cost=0.5) for number in range(3)]


def task_of(fleet, allow_unserved=False):
    archive = Solver(history=history_of(["abc"]))._archive
    return Task.of(orders("abc", 1, fleet), archive, allow_unserved)


def test_a_plan_is_compared_with_the_cheapest_even_if_that_is_longer():
    plan = task_of(Fleet.of([TRUCK, *VANS])).plan([[1, 2, 3], [], [], []], [[], [1], [2], [3]])
    assert [route.vehicle for route in plan.shortest_routes] == [van.name for van in VANS]
    assert plan.detour < 0


def test_a_partial_plan_is_not_compared_with_one_for_other_stops():
    task = task_of(Fleet(2, 1), allow_unserved=True)
    assert task.plan([[1, 2]], [[2, 3]]).detour is None
    assert task.plan([[1, 2]], [[2, 1]]).detour == pytest.approx(0)
