"""Arc probabilities and distances, turned into the integer costs that the search minimises."""

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from hybrid_vrp.geometry import Floats
from hybrid_vrp.problem import Problem
from hybrid_vrp.settings import LEAST_PROBABILITY, CostSettings

TYPICAL_COST = 30_000
MAX_COST = 2**28  # a few of these still add up within an int32
HEADROOM = 16  # only a cost of this many times the farthest stop's is ever cut
# Beside penalties, which are at most 1, a distance counts in this many typical arcs. At beta 0.5
# an arc that is surely familiar is then worth a detour of that many.
ARCS_PER_PENALTY = 2.0


def typical_arc(costs: Floats) -> float:
    """The usual cost of a short arc: the median over nodes of the mean of their cheapest three."""
    apart = np.where(costs > 0, costs, costs.max() or 1.0)
    count = min(3, len(costs))
    return float(np.median(np.partition(apart, count - 1)[:, :count].mean(axis=1)))


def integer_costs(costs: Floats) -> NDArray[np.int32]:
    """Scale non-negative costs to integers, as finely as their range allows.

    A few costs far beyond the rest, such as a matrix's mark for "no road", are cut to the most.
    """
    depot_arcs = np.minimum(costs[0], costs[:, 0])
    usual_most = max(np.quantile(costs[:: len(costs) // 200 + 1], 0.5), depot_arcs.max()) or 1.0
    scale = min(TYPICAL_COST / typical_arc(costs), MAX_COST / (HEADROOM * usual_most))
    scaled = np.rint(np.minimum(costs * scale, MAX_COST)).astype(np.int32, order="C")
    np.fill_diagonal(scaled, 0)
    return scaled


def distance_costs(problem: Problem) -> NDArray[np.int32]:
    return integer_costs(problem.distance_matrix())


def preference_costs(
    problem: Problem, probabilities: csr_array, settings: CostSettings
) -> NDArray[np.int32]:
    """`(1 - beta) * distance + beta * penalty`, where a penalty is at most 1.

    An arc that `probabilities` leaves out has the least probability, and stays legal.
    """
    if settings.beta == 0:
        return distance_costs(problem)
    listed = probabilities.tocoo()
    penalties = np.ones((problem.num_nodes, problem.num_nodes))
    penalties[listed.row, listed.col] = _penalty(listed.data, settings.shape)
    if not problem.fleet.use_all_vehicles:
        # Each route adds an arc, so a sum of penalties favours fewer routes. Charging the arcs
        # between stops makes one more arc worth having just when it is more likely than not.
        penalties[1:, 1:] += _penalty(np.array(0.5), settings.shape)
    distances = problem.distance_matrix()
    distances /= ARCS_PER_PENALTY * typical_arc(distances)
    return integer_costs((1 - settings.beta) * distances + settings.beta * penalties)


def _penalty(probabilities: np.ndarray, shape: float) -> Floats:
    """`(1 - p**shape) / shape`, scaled so that the least likely arc has 1."""
    chances = probabilities.astype(np.float64).clip(LEAST_PROBABILITY, 1)
    return (1 - chances**shape) / (1 - LEAST_PROBABILITY**shape)
