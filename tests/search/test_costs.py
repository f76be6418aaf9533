import numpy as np
import pytest
from scipy.sparse import csr_array

from hybrid_vrp import Fleet, InputError, Problem
from hybrid_vrp.plan import plan_cost
from hybrid_vrp.search.costs import distance_costs, integer_costs, preference_costs
from hybrid_vrp.settings import CostSettings

POINTS = [[0, 0], [3, 0], [3, 4]]
CHANCES = csr_array([[0, 1, 0], [0.25, 0, 0.75], [1, 0, 0]])


@pytest.mark.parametrize(("shape", "expected"), [(1, 0.75), (0.5, 0.5 / 0.99)])
def test_penalties_by_hand(shape, expected):
    problem = Problem(POINTS, fleet=Fleet(vehicles=1, use_all_vehicles=True))
    costs = preference_costs(problem, CHANCES, CostSettings(beta=1, shape=shape))
    assert costs[0, 1] == 0
    assert costs[1, 0] / costs[0, 2] == pytest.approx(expected, abs=1e-3)


def test_beta_0_is_distance():
    costs = preference_costs(Problem(POINTS), CHANCES, CostSettings(beta=0))
    assert costs / costs[0, 1] * 3 == pytest.approx(Problem(POINTS).distance_matrix(), abs=1e-3)


def test_a_free_fleet_does_not_favour_fewer_routes():
    """Two routes are the likelier plan, though their four arcs have more penalty than three."""
    chances = csr_array([[0, 1, 0.55], [0.55, 0, 0.45], [1, 0, 0]])
    costs = preference_costs(Problem(POINTS), chances, CostSettings(beta=1, shape=1))
    assert plan_cost(costs, [[1], [2]]) < plan_cost(costs, [[1, 2]])


@pytest.mark.parametrize("unit", [1e-9, 1, 1e12])
def test_costs_do_not_depend_on_the_unit(unit):
    scaled = Problem(np.array(POINTS) * unit)
    assert np.array_equal(distance_costs(scaled), distance_costs(Problem(POINTS)))


def test_one_forbidding_distance_does_not_blur_the_others():
    matrix = np.random.default_rng(0).uniform(1, 2, (6, 6))
    matrix[1, 2] = 1e15
    costs = integer_costs(matrix)
    assert costs[1, 2] > 1000 * costs[2, 1] > 0
    assert costs[3, 4] / costs[4, 3] == pytest.approx(matrix[3, 4] / matrix[4, 3], rel=1e-3)


@pytest.mark.parametrize("settings", [{"beta": 1.1}, {"beta": float("nan")}, {"shape": 0}])
def test_settings_out_of_range(settings):
    with pytest.raises(InputError, match="must be"):
        CostSettings(**settings)
