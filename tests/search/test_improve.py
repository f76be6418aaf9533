import time

import numpy as np
import pytest
from search.routing_cases import (
    SEARCHES,
    arcs,
    cost,
    distance,
    distance_costs,
    is_feasible,
    optimum,
    planted_costs,
    random_costs,
    random_problem,
)

from hybrid_vrp.errors import InfeasibleError, InputError
from hybrid_vrp.problem import Fleet, Problem
from hybrid_vrp.search import Budget, improve, ruin_and_recreate

both_searches = pytest.mark.parametrize("search", SEARCHES)
QUICK = Budget(effort=0.1)


@both_searches
@pytest.mark.parametrize("seed", [0, 1])
@pytest.mark.parametrize(
    "fleet",
    [
        Fleet(),
        Fleet(capacity=7),
        Fleet(vehicles=1),
        Fleet(capacity=11, vehicles=2),
        Fleet(vehicles=4, use_all_vehicles=True),
        Fleet(capacity=9, vehicles=3, use_all_vehicles=True),
        Fleet(max_route_length=230),
        Fleet(capacity=12, vehicles=3, max_route_length=260),
    ],
    ids=str,
)
def test_matches_brute_force_on_asymmetric_costs(search, seed, fleet):
    problem = random_problem(6, fleet, seed, service=10)
    costs = random_costs(problem, seed)
    routes = improve(problem, costs, [], search=search)
    assert is_feasible(problem, routes)
    assert cost(costs, routes) == cost(costs, optimum(problem, costs))


@both_searches
@pytest.mark.parametrize("detour", [0, 0.1, 0.2])
def test_matches_brute_force_under_a_cap_on_distance(search, detour):
    problem = random_problem(6, Fleet(capacity=11), seed=2)
    costs, shortest = random_costs(problem), optimum(problem, distance_costs(problem))
    cap = (1 + detour) * distance(problem, shortest)
    uncapped = optimum(problem, costs)
    assert distance(problem, uncapped) > cap
    routes = improve(problem, costs, [uncapped, shortest], search=search, max_distance=cap)
    assert is_feasible(problem, routes, cap)
    # OR-Tools cannot cross the cap on its way, so it may stay in the part that it starts in.
    target = optimum(problem, costs, cap) if search == "auto" else shortest
    assert cost(costs, routes) <= cost(costs, target)


@both_searches
@pytest.mark.parametrize("seed", range(3))
def test_fills_a_fleet_that_has_no_room_to_spare(search, seed):
    rng = np.random.default_rng(seed)
    cuts = [np.sort(rng.choice(np.arange(1, 40), 3, replace=False)) for _ in range(6)]
    demands = rng.permutation(np.diff(cuts, prepend=0, append=40).ravel())
    problem = Problem(rng.uniform(0, 100, (25, 2)), [0, *demands], Fleet(40, 6))
    start = [list(range(1, 25))]
    routes = improve(problem, distance_costs(problem), [start], search=search, budget=QUICK)
    assert [problem.demands[route].sum() for route in routes] == [40] * 6


@both_searches
@pytest.mark.parametrize(
    "start",
    [[], [[]], [list(range(1, 13))], [[stop] for stop in range(1, 13)], [[3, 3, 0, 99, -1], [3]]],
)
def test_takes_any_start(search, start):
    problem = random_problem(12, Fleet(14, 4, use_all_vehicles=True, max_route_length=260))
    routes = improve(problem, random_costs(problem), [start], search=search, budget=QUICK)
    assert is_feasible(problem, routes)


@both_searches
def test_follows_planted_arcs(search):
    problem = random_problem(20, Fleet(25, 4, use_all_vehicles=True))
    planted = np.random.default_rng(0).permutation(np.arange(1, 21)).reshape(4, 5).tolist()
    routes = improve(problem, planted_costs(problem, planted), [], search=search)
    assert arcs(routes) == arcs(planted)


def test_puts_the_long_stretches_of_one_route_in_order():
    problem = random_problem(120, Fleet(vehicles=1, use_all_vehicles=True))
    tour = np.random.default_rng(0).permutation(np.arange(1, 121)).tolist()
    start = [tour[60:90] + tour[:30] + tour[90:] + tour[30:60][::-1]]
    costs = planted_costs(problem, [tour])
    assert ruin_and_recreate(problem, costs, start, iterations=10_000, seed=0) == [tour]


@both_searches
@pytest.mark.parametrize("deadline", [None, 0.0], ids=["little effort", "no time"])
def test_is_never_worse_than_the_best_feasible_start(search, deadline):
    problem = random_problem(60, Fleet(capacity=25))
    costs = distance_costs(problem)
    good = ruin_and_recreate(problem, costs, [], iterations=20_000, seed=0)
    starts = [[[stop] for stop in range(1, 61)], [list(range(1, 61))], good]
    routes = improve(problem, costs, starts, search=search, budget=Budget(deadline, effort=0.001))
    assert is_feasible(problem, routes)
    assert cost(costs, routes) <= cost(costs, good)


@both_searches
def test_uses_its_time_to_improve(search):
    problem = random_problem(40, Fleet(capacity=25))
    costs, start = distance_costs(problem), [[stop] for stop in range(1, 41)]
    budget = Budget(deadline=time.perf_counter() + 0.3)
    routes = improve(problem, costs, [start], search=search, budget=budget, workers=2)
    assert is_feasible(problem, routes)
    assert cost(costs, routes) < cost(costs, start)


@pytest.mark.parametrize(("search", "workers"), [("auto", 1), ("auto", 3), ("ortools", 1)])
def test_the_seed_decides_the_plan(search, workers):
    problem = random_problem(70, Fleet(capacity=25))
    costs, budget = random_costs(problem), Budget(effort=0.05)
    first, again, other = (
        improve(problem, costs, [], search=search, budget=budget, seed=seed, workers=workers)
        for seed in (1, 1, 2)
    )
    assert first == again != other


@both_searches
@pytest.mark.parametrize("fleet", [Fleet(60, 12, True, 700), Fleet(vehicles=1)], ids=str)
def test_improves_a_plan_too_large_for_one_piece(search, fleet):
    problem = random_problem(180, fleet, service=5)
    costs = distance_costs(problem)
    start = ruin_and_recreate(problem, costs, [], iterations=0, seed=0)
    cap = distance(problem, start)
    budget = Budget(effort=0.02)
    routes = improve(problem, costs, [start], search=search, budget=budget, max_distance=cap)
    assert is_feasible(problem, routes)
    assert cost(costs, routes) < cost(costs, start)


@both_searches
@pytest.mark.parametrize(
    ("num_stops", "fleet", "expected"),
    [(0, Fleet(), []), (1, Fleet(), [[1]]), (2, Fleet(None, 2, True), [[1], [2]])],
)
def test_tiny_problems(search, num_stops, fleet, expected):
    problem = random_problem(num_stops, fleet)
    assert sorted(improve(problem, distance_costs(problem), [], search=search)) == expected


@both_searches
@pytest.mark.parametrize("depot", [(0, 0), (3, 4)])
def test_all_stops_at_one_address(search, depot):
    problem = Problem([depot] + [(3, 4)] * 12, [0] + [1] * 12, Fleet(capacity=4, vehicles=3))
    routes = improve(problem, distance_costs(problem), [], search=search, budget=QUICK)
    assert is_feasible(problem, routes)


@both_searches
def test_a_load_and_a_length_exactly_at_the_limit_fit(search):
    fleet = Fleet(capacity=0.3, vehicles=1, max_route_length=1.2)
    problem = Problem([(0, 0), (0.3, 0), (0.3, 0.4)], [0, 0.1, 0.2], fleet)
    assert len(improve(problem, distance_costs(problem), [], search=search)) == 1


@both_searches
def test_says_that_it_found_nothing_when_it_cannot_prove_more(search):
    problem = Problem([(0, 0), (1, 0), (2, 0), (3, 0)], [0, 6, 6, 6], Fleet(10, 2))
    with pytest.raises(InfeasibleError, match="no feasible plan was found"):
        improve(problem, distance_costs(problem), [], search=search)


@pytest.mark.parametrize(
    ("costs", "options", "message"),
    [
        (np.zeros((3, 3)), {}, r"shape \(4, 4\)"),
        (np.ones((4, 4)), {}, "to itself"),
        (np.eye(4) - 1, {}, "from 0 to"),
        (np.zeros((4, 4)), {"search": "tabu"}, "tabu"),
        (np.zeros((4, 4)), {"workers": 0}, "workers"),
    ],
)
def test_refuses_bad_arguments(costs, options, message):
    with pytest.raises(InputError, match=message):
        improve(random_problem(3), costs.astype(np.int32), [], **options)
