"""Sparse costs, and plans that are cut into parts for several threads."""

import tracemalloc

import numpy as np
import pytest
from scipy.sparse import csr_array
from search.routing_cases import arcs, distance, is_feasible, random_problem

import hybrid_vrp.search.costs
from hybrid_vrp.plan import giant_tour, plan_cost, violation
from hybrid_vrp.problem import Fleet, Problem
from hybrid_vrp.search import Budget, improve, repair, ruin_and_recreate
from hybrid_vrp.search.chain import Chain
from hybrid_vrp.search.costs import SparseCosts, distance_costs, preference_costs
from hybrid_vrp.search.instance import prepare
from hybrid_vrp.search.savings import savings_routes
from hybrid_vrp.settings import CostSettings


@pytest.fixture
def always_sparse(monkeypatch):
    monkeypatch.setattr(hybrid_vrp.search.costs, "MAX_DENSE_STOPS", 0)


def chances_of(routes, size):
    tour = giant_tour(routes)
    return csr_array((np.full(len(tour) - 1, 0.9), (tour[:-1], tour[1:])), (size, size))


@pytest.mark.parametrize("beta", [0, 0.6])
def test_sparse_costs_equal_dense_ones(monkeypatch, beta):
    problem, settings = random_problem(30), CostSettings(beta=beta)
    chances = chances_of([[5, 3, 9], [30, 1]], 31)
    dense = preference_costs(problem, chances, settings)
    monkeypatch.setattr(hybrid_vrp.search.costs, "MAX_DENSE_STOPS", 0)
    sparse = preference_costs(problem, chances, settings)
    assert isinstance(sparse, SparseCosts)
    assert np.asarray(sparse) / sparse[0, 2] == pytest.approx(dense / dense[0, 2], abs=1e-4)


@pytest.mark.usefixtures("always_sparse")
@pytest.mark.parametrize(
    "options", [{}, {"rounding": "nearest"}, {"rounding": "dimacs"}, {"geographic": True}], ids=str
)
def test_the_loop_works_out_the_same_costs_and_lengths(options):
    points = np.random.default_rng(0).uniform(0, 60, (41, 2))
    longest = Problem(points, **options).distances(0, np.arange(41)).max()
    problem = Problem(points, fleet=Fleet(max_route_length=2.5 * longest), **options)
    costs = preference_costs(problem, chances_of([range(1, 41)], 41), CostSettings(beta=0.5))
    chain = Chain(prepare(problem, costs), [], np.random.default_rng(0))
    chain.anneal(3000, 1, 0.1)
    assert violation(problem, chain.best_routes()) is None
    assert chain.best_cost == plan_cost(costs, chain.best_routes())


@pytest.mark.usefixtures("always_sparse")
def test_listed_arcs_are_followed_however_far():
    problem = random_problem(150, Fleet(vehicles=5, use_all_vehicles=True))
    planted = np.random.default_rng(0).permutation(np.arange(1, 151)).reshape(5, 30).tolist()
    costs = preference_costs(problem, chances_of(planted, 151), CostSettings())
    assert arcs(ruin_and_recreate(problem, costs, [], iterations=20_000, seed=0)) == arcs(planted)


@pytest.mark.usefixtures("always_sparse")
def test_repair_on_sparse_costs_keeps_a_feasible_start():
    problem, start = random_problem(8), [[3, 1, 8, 2], [7, 4, 6, 5]]
    assert sorted(repair(problem, distance_costs(problem), start)) == start


@pytest.mark.parametrize("fleet", [Fleet(), Fleet(50), Fleet(max_route_length=400)], ids=str)
def test_memory_is_far_below_a_matrix(fleet):
    problem = random_problem(8000, fleet)
    improve(random_problem(3), distance_costs(random_problem(3)), [])
    tracemalloc.start()
    try:
        routes = improve(problem, distance_costs(problem), [], budget=Budget(effort=0.002))
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert is_feasible(problem, routes)
    assert peak < 8000**2  # a byte an arc


@pytest.mark.parametrize("fleet", [Fleet(60), Fleet(60, 31), Fleet(60, 40, True)], ids=str)
def test_parts_make_one_plan_whatever_the_workers(fleet):
    problem = random_problem(600, fleet)
    costs, budget = distance_costs(problem), Budget(effort=0.03)
    one, three = (improve(problem, costs, [], budget=budget, workers=count) for count in (1, 3))
    assert one == three
    assert is_feasible(problem, one)
    first = ruin_and_recreate(problem, costs, [], iterations=0, seed=0)
    assert distance(problem, one) < 0.98 * distance(problem, first)


def test_savings_by_hand():
    points = [(0, 0), (10, 0), (-10, 0), (11, 1), (-11, 1), (12, 0)]
    problem = Problem(points, [0, 1, 1, 1, 1, 1], Fleet(3))
    costs = distance_costs(problem)
    assert sorted(map(sorted, savings_routes(prepare(problem, costs), costs))) == [
        [1, 3, 5],
        [2, 4],
    ]
