import time

import numpy as np
import pytest
from search.routing_cases import cost, distance_costs, is_feasible, random_problem

from hybrid_vrp.problem import Fleet
from hybrid_vrp.search import Budget, improve, ruin_and_recreate
from hybrid_vrp.search.breeding import EXCHANGE, breed
from hybrid_vrp.search.chain import Chain
from hybrid_vrp.search.instance import prepare

FLEETS = [Fleet(20), Fleet(20, 13), Fleet(30, 12, True), Fleet(max_route_length=300)]


@pytest.mark.parametrize("fleet", FLEETS, ids=str)
def test_a_poor_plan_gains_from_a_good_ones_routes(fleet):
    problem = random_problem(80, fleet, service=10)
    costs = distance_costs(problem)
    instance, rng = prepare(problem, costs), np.random.default_rng(0)
    other_map = distance_costs(random_problem(80, seed=1))
    poor, good = (
        Chain(instance, ruin_and_recreate(problem, each, [], iterations=20_000, seed=0), rng)
        for each in (other_map, costs)
    )
    gap = poor.best_cost - good.best_cost
    for _ in range(20):
        breed(poor, good.best_tour, costs, EXCHANGE._replace(iterations_per_stop=5))
        assert is_feasible(problem, poor.best_routes())
        assert cost(costs, poor.best_routes()) == poor.best_cost
    assert poor.best_cost - good.best_cost < 0.2 * gap


@pytest.mark.parametrize("fleet", FLEETS, ids=str)
def test_every_report_is_feasible_and_the_workers_change_nothing(fleet):
    problem = random_problem(40, fleet, service=10)
    costs, reports = distance_costs(problem), []
    routes = improve(problem, costs, [], budget=Budget(report=reports.append), workers=3)
    assert all(is_feasible(problem, report) for report in reports)
    assert cost(costs, routes) <= min(cost(costs, report) for report in reports)
    assert routes == improve(problem, costs, [], workers=1)


@pytest.mark.parametrize(("num_stops", "workers"), [(30, 5), (400, 3), (400, 7)])
def test_any_number_of_threads_can_share_a_deadline(num_stops, workers):
    problem = random_problem(num_stops, Fleet(capacity=20))
    costs = distance_costs(problem)
    budget = Budget(deadline=time.perf_counter() + 0.3)
    assert is_feasible(problem, improve(problem, costs, [], budget=budget, workers=workers))
