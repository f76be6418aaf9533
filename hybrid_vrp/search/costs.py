"""Arc probabilities and distances, turned into the integer costs that the search minimises."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray
from scipy.sparse import csr_array

from hybrid_vrp.geometry import Floats, Ints
from hybrid_vrp.problem import Problem
from hybrid_vrp.settings import LEAST_PROBABILITY, CostSettings

TYPICAL_COST = 30_000
MAX_COST = 2**28  # a few of these still add up within an int32
HEADROOM = 16  # only a cost of this many times the farthest stop's is ever cut
# Beside penalties, which are at most 1, a distance counts in this many typical arcs. At beta 0.5
# an arc that is surely familiar is then worth a detour of that many.
ARCS_PER_PENALTY = 2.0

MAX_DENSE_STOPS = 1_500  # beyond this, a matrix takes longer to fill than a short search has
SAMPLED_ROWS = 48  # enough to tell the usual size of a cost


@dataclass(frozen=True, eq=False)
class SparseCosts:
    """Costs that take linear memory: a formula on distance, but for some listed arcs.

    Like a matrix, it gives `costs[sources, targets]` for arrays of nodes, with broadcasting.
    """

    problem: Problem
    per_distance: float
    at_depot: float = 0.0  # added to an arc from or to the depot
    between_stops: float = 0.0  # added to any other arc
    listed: Ints = field(default_factory=lambda: np.zeros((3, 0), np.int64))  # source, target, cost

    def __len__(self) -> int:
        return self.problem.num_nodes

    @property
    def shape(self) -> tuple[int, int]:
        return len(self), len(self)

    @cached_property
    def _table(self) -> Ints:
        """A key for each listed arc, in rising order, and the arc's cost."""
        keys = self.listed[0] * len(self) + self.listed[1]
        return np.array([keys, self.listed[2]]).take(keys.argsort(), axis=1)

    def __getitem__(self, arcs: tuple[ArrayLike, ArrayLike]) -> NDArray[np.int32]:
        sources, targets = (np.asarray(nodes, dtype=np.int64) for nodes in arcs)
        costs = self.per_distance * self.problem.distances(sources, targets)
        costs += np.where((sources == 0) | (targets == 0), self.at_depot, self.between_stops)
        costs = np.rint(np.minimum(costs, MAX_COST))
        if self.listed.size:
            (keys, listed), wanted = self._table, sources * len(self) + targets
            at = np.minimum(keys.searchsorted(wanted), len(keys) - 1)
            costs = np.where(keys[at] == wanted, listed[at], costs)
        return np.where(sources == targets, 0, costs).astype(np.int32)

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> np.ndarray:
        nodes = np.arange(len(self))
        return np.array([self[node, nodes] for node in nodes], dtype=dtype)


Costs = NDArray[np.int32] | SparseCosts


def typical_arc(costs: Floats) -> float:
    """The usual cost of a short arc: the median over rows of the mean of their cheapest three."""
    apart = np.where(costs > 0, costs, costs.max() or 1.0)
    count = min(3, len(costs))
    return float(np.median(np.partition(apart, count - 1)[:, :count].mean(axis=1)))


def integer_costs(costs: Floats) -> NDArray[np.int32]:
    """Scale non-negative costs to integers, as finely as their range allows.

    A few costs far beyond the rest, such as a matrix's mark for "no road", are cut to the most.
    """
    return _scaled(costs)[0]


def distance_costs(problem: Problem) -> Costs:
    return costs_and_rate(problem, None, CostSettings(beta=0))[0]


def preference_costs(problem: Problem, probabilities: csr_array, settings: CostSettings) -> Costs:
    """`(1 - beta) * distance + beta * penalty`, where a penalty is at most 1.

    An arc that `probabilities` leaves out has the least probability, and stays legal.
    """
    return costs_and_rate(problem, probabilities, settings)[0]


def costs_and_rate(
    problem: Problem, probabilities: csr_array | None, settings: CostSettings
) -> tuple[Costs, float]:
    """`preference_costs`, or `distance_costs` for None, and the cost of a unit of distance."""
    beta, dense = settings.beta, problem.matrix is not None or problem.num_stops <= MAX_DENSE_STOPS
    rows = problem.distance_matrix() if dense else _sampled_distances(problem)
    if probabilities is None or beta == 0:
        if dense:
            return _scaled(rows)
        scale = _integer_scale(rows, rows[0])
        return SparseCosts(problem, scale), scale
    # Each route adds an arc, so a sum of penalties favours fewer routes. Charging the arcs between
    # stops makes one more arc worth having just when it is more likely than not.
    charge = 0.0 if problem.fleet.use_all_vehicles else float(_penalty(0.5, settings.shape))
    listed = probabilities.tocoo()
    sources, targets = listed.row, listed.col
    penalties = _penalty(listed.data, settings.shape) + charge * ((sources > 0) & (targets > 0))
    per_distance = (1 - beta) / (ARCS_PER_PENALTY * typical_arc(rows))
    listed_costs = per_distance * problem.distances(sources, targets) + beta * penalties
    costs = per_distance * rows + beta
    costs[1:, 1:] += beta * charge
    if dense:
        costs[sources, targets] = listed_costs
        matrix, scale = _scaled(costs)
        return matrix, scale * per_distance
    scale = _integer_scale(costs, costs[0])
    arcs = np.array([sources, targets, np.rint(np.minimum(scale * listed_costs, MAX_COST))], int)
    rate = scale * per_distance
    return SparseCosts(problem, rate, scale * beta, scale * beta * (1 + charge), arcs), rate


def _scaled(costs: Floats) -> tuple[NDArray[np.int32], float]:
    scale = _integer_scale(costs[:: len(costs) // 200 + 1], np.minimum(costs[0], costs[:, 0]))
    scaled = np.rint(np.minimum(costs * scale, MAX_COST)).astype(np.int32, order="C")
    np.fill_diagonal(scaled, 0)
    return scaled, scale


def _sampled_distances(problem: Problem) -> Floats:
    """Some rows of the distance matrix, the depot's first."""
    nodes = np.arange(problem.num_nodes)
    return problem.distances(nodes[:: len(nodes) // SAMPLED_ROWS + 1, None], nodes)


def _integer_scale(rows: Floats, depot_arcs: Floats) -> float:
    usual_most = max(np.median(rows[:, :: rows.shape[1] // 500 + 1]), depot_arcs.max()) or 1.0
    return float(min(TYPICAL_COST / typical_arc(rows), MAX_COST / (HEADROOM * usual_most)))


def _penalty(probabilities: ArrayLike, shape: float) -> Floats:
    """`(1 - p**shape) / shape`, scaled so that the least likely arc has 1."""
    chances = np.asarray(probabilities, dtype=np.float64).clip(LEAST_PROBABILITY, 1)
    return (1 - chances**shape) / (1 - LEAST_PROBABILITY**shape)
