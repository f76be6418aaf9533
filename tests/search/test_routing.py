"""OR-Tools' own answers, before the search rechecks them."""

import math

import pytest
from search.routing_cases import cost, distance, distance_costs, is_feasible, random_problem

from hybrid_vrp.problem import Fleet
from hybrid_vrp.search import routing, ruin_and_recreate
from hybrid_vrp.search.instance import prepare
from hybrid_vrp.search.pieces import cut


@pytest.mark.parametrize("size", [12, 40], ids=["a piece", "the whole"])
@pytest.mark.parametrize("iterated", [False, True])
@pytest.mark.parametrize(
    ("fleet", "detour"),
    [
        (Fleet(capacity=20), None),
        (Fleet(capacity=30, vehicles=5), None),
        (Fleet(vehicles=6, use_all_vehicles=True), None),
        (Fleet(max_route_length=330), None),
        (Fleet(capacity=30), 0.2),
    ],
)
def test_gains_and_keeps_the_limits(fleet, detour, iterated, size):
    problem = random_problem(40, fleet, service=10)
    start = ruin_and_recreate(problem, distance_costs(problem), [], iterations=500, seed=0)
    cap = detour and (1 + detour) * distance(problem, start)
    costs = distance_costs(random_problem(40, seed=1))  # another map's, so the limits bind
    instance = prepare(problem, costs, cap)
    piece = cut(instance, start, centre=1, size=size)
    if iterated:
        found = routing.iterate(piece, 100, instance.scale, math.inf)
    else:
        found = routing.descend(piece, math.inf)
    assert is_feasible(problem, piece.plan(found), cap)
    assert cost(costs, piece.plan(found)) < cost(costs, start)
