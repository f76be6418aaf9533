"""Seeded properties of a solve."""

import math
from dataclasses import replace
from itertools import product

import numpy as np
import pytest
from sites import keeps_limits, random_problem

from hybrid_vrp import Day, Fleet, History, InfeasibleError, Problem, Solver, arc_difference
from hybrid_vrp.simulation import simulate


def can_be_packed(demands, capacity, vehicles):
    return any(
        np.bincount(choice, demands).max() <= capacity
        for choice in product(range(vehicles), repeat=len(demands))
    )


@pytest.mark.parametrize("seed", range(40))
def test_a_valid_problem_gets_a_feasible_plan_unless_there_is_none(seed):
    rng = np.random.default_rng(seed)
    size, vehicles = int(rng.integers(1, 8)), int(rng.integers(1, 4))
    # On a coarse grid, so that addresses repeat, the depot's too; in any unit.
    points = rng.integers(0, 3, (size + 1, 2)) * 10.0 ** rng.integers(-6, 7)
    demands = rng.integers(0, 6, size)
    capacity = max(math.ceil(demands.sum() / vehicles) + int(rng.integers(-1, 2)), 1)
    fleet = Fleet(capacity, vehicles, use_all_vehicles=bool(rng.integers(2)))
    problem = Problem(points, [0, *demands], fleet)
    enough_stops = size >= vehicles or not fleet.use_all_vehicles
    if enough_stops and can_be_packed(demands, capacity, vehicles):
        assert keeps_limits(problem, Solver().solve(problem, workers=1).nodes)
    else:
        with pytest.raises(InfeasibleError):
            Solver().solve(problem, workers=1)


def retold(problem, seed, length=1.0, load=1.0):
    """The same problem in other rows, ids and units, and the new number of each old node."""
    order = np.append(0, 1 + np.random.default_rng(seed).permutation(problem.num_stops))
    shuffled = problem.select(order)
    return replace(
        shuffled,
        coordinates=shuffled.coordinates * length,
        demands=shuffled.demands * load,
        fleet=Fleet(problem.fleet.capacity and problem.fleet.capacity * load),
        ids=[f"{stop[::-1]}é" for stop in shuffled.ids],
    ), np.argsort(order)


@pytest.mark.parametrize("mode", ["hybrid", "neural"])
@pytest.mark.parametrize(
    ("seed", "length", "load"), [(0, 1, 1), (1, 1609.344, 0.001), (2, 1e-3, 7)]
)
def test_rows_ids_and_units_do_not_change_the_distance(mode, seed, length, load):
    problem = random_problem(20, seed, Fleet(15))
    plan = Solver().solve(problem, mode=mode, workers=1)
    other = Solver().solve(retold(problem, seed, length, load)[0], mode=mode, workers=1)
    assert other.distance / length == pytest.approx(plan.distance, rel=0.005)


@pytest.mark.parametrize(
    ("seed", "length", "load"), [(0, 1, 1), (1, 1609.344, 0.001), (2, 1e-3, 7)]
)
def test_nor_do_they_change_what_is_learned_from_a_history(seed, length, load):
    history = simulate("templates", 20, 15, seed)
    days = []
    for day in history.days:
        problem, number = retold(day.problem, seed, length, load)
        days.append(Day(problem, [number[list(route)] for route in day.routes]))
    plan = Solver(history=history).solve(history.days[-1].problem, compare=False, workers=1)
    other = Solver(history=History(days)).solve(days[-1].problem, compare=False, workers=1)
    renamed_back = [[stop[-2::-1] for stop in route.stops] for route in other.routes]
    assert arc_difference(renamed_back, [route.stops for route in plan.routes]) < 0.1
