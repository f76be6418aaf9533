"""Plain ways to plan a day, each as arc costs from the problem and the earlier days."""

from collections.abc import Callable, Sequence

import numpy as np

from hybrid_vrp.geometry import Floats
from hybrid_vrp.history import Day, History
from hybrid_vrp.plan import NodeRoutes, giant_tour
from hybrid_vrp.problem import Problem
from hybrid_vrp.search.costs import Costs, distance_costs, integer_costs
from hybrid_vrp.search.feasible import NEW_ARC_COST, change_costs

ArcCosts = Callable[[Problem, History], Costs]

# Canoy and Guns (2019), with the settings of Mandi et al. (2021).
LATEST_DAY_WEIGHT = 0.7
SMOOTHING = 0.1

# Addresses repeat, so the inverse of a distance needs a floor: this share of the mean distance.
LEAST_DISTANCE = 1e-3


def shortest(problem: Problem, earlier: History) -> Costs:
    return distance_costs(problem)


def markov(problem: Problem, earlier: History) -> Costs:
    return surprise(transition_probabilities(problem, earlier.days))


def markov_weekday(problem: Problem, earlier: History) -> Costs:
    return surprise(transition_probabilities(problem, _same_weekday(problem, earlier)))


def markov_distance(problem: Problem, earlier: History) -> Costs:
    """Markov's probabilities, mixed half and half with ones that follow inverse distance."""
    distances = problem.distance_matrix()
    nearness = rows_of_one(1 / np.maximum(distances, LEAST_DISTANCE * distances.mean() or 1.0))
    return surprise((transition_probabilities(problem, earlier.days) + nearness) / 2)


def last_same_weekday(problem: Problem, earlier: History) -> Costs:
    """Repeat the latest day of this weekday, or else the latest day, less the absent stops."""
    days = _same_weekday(problem, earlier) or earlier.days
    if not days:
        return shortest(problem, earlier)
    nodes = _nodes_in(problem, days[-1])
    routes = [[nodes[stop] for stop in route if nodes[stop] > 0] for route in days[-1].routes]
    return keeping_arcs(problem, routes)


BASELINES: dict[str, ArcCosts] = {
    "shortest": shortest,
    "markov": markov,
    "markov-weekday": markov_weekday,
    "markov-distance": markov_distance,
    "last-same-weekday": last_same_weekday,
}


def keeping_arcs(problem: Problem, routes: NodeRoutes) -> Costs:
    """Costs under which the best plan keeps the most arcs of `routes`; distance breaks ties."""
    costs = np.asarray(change_costs(distance_costs(problem), routes))
    if not problem.fleet.use_all_vehicles:
        # One more route is one more arc, but one fewer between stops: so it costs nothing.
        costs[1:, 1:] += NEW_ARC_COST
        np.fill_diagonal(costs, 0)
    return costs


def transition_probabilities(problem: Problem, days: Sequence[Day]) -> Floats:
    """How likely each node is to follow each other, from a stop's latest days above all."""
    counts = np.full((problem.num_nodes, problem.num_nodes), SMOOTHING)
    weights = np.full(problem.num_nodes, LATEST_DAY_WEIGHT)
    for day in reversed(days):
        nodes = _nodes_in(problem, day)
        tour = nodes[giant_tour(day.routes)]
        both_today = (tour[:-1] >= 0) & (tour[1:] >= 0)
        sources, targets = tour[:-1][both_today], tour[1:][both_today]
        counts[sources, targets] += weights[sources]
        weights[nodes[nodes >= 0]] *= 1 - LATEST_DAY_WEIGHT
    return rows_of_one(counts)


def _nodes_in(problem: Problem, day: Day) -> np.ndarray:
    """The number in `problem` of each node of `day`, or -1 where the stop is absent."""
    node_of = {stop: node for node, stop in enumerate(problem.ids) if node}
    return np.array([0, *(node_of.get(stop, -1) for stop in day.problem.ids[1:])])


def _same_weekday(problem: Problem, earlier: History) -> Sequence[Day]:
    weekday = problem.date and problem.date.weekday()
    return [day for day in earlier.days if day.date.weekday() == weekday]


def rows_of_one(weights: Floats) -> Floats:
    weights = np.where(np.eye(len(weights), dtype=bool), 0.0, weights)
    return weights / weights.sum(axis=1, keepdims=True)


def surprise(probabilities: Floats) -> Costs:
    return integer_costs(-np.log(probabilities + np.eye(len(probabilities))))
