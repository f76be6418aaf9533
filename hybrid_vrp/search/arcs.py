"""The cost and the length of an arc between two sites: from a matrix, or else worked out."""

import math
from typing import Any

import numpy as np

from hybrid_vrp.geometry import EARTH_RADIUS_KM
from hybrid_vrp.search.compiled import inlined, inner
from hybrid_vrp.search.costs import MAX_COST
from hybrid_vrp.search.instance import LENGTH_UNITS, METRICS, Instance

NEAREST, DIMACS, GLOBE = map(METRICS.index, ("nearest", "dimacs", "globe"))


@inlined
def is_dense(instance: Instance) -> bool:
    return len(instance.costs) > 0


@inlined
def arc_cost(instance: Instance, source: int, target: int) -> int:
    if is_dense(instance):
        return instance.costs[source, target] + 0
    return _sparse_cost(instance.sites, instance.listed, instance.formula, source, target)


@inlined
def cost_into(instance: Instance, target: int, source: int) -> int:
    """`arc_cost`, for callers that try many sources for one target."""
    if is_dense(instance):
        return instance.costs_into[target, source] + 0
    return _sparse_cost(instance.sites, instance.listed, instance.formula, source, target)


@inlined
def arc_length(instance: Instance, source: int, target: int) -> int:
    """The true distance, rounded up so that what fits here is feasible."""
    if is_dense(instance):
        return instance.distances[source, target]
    distance = _distance(instance.sites[source], instance.sites[target], instance.formula.metric)
    return math.ceil(min(distance / instance.formula.length_unit, 2.0 * LENGTH_UNITS))


@inner
def _sparse_cost(sites: Any, listed: Any, formula: Any, source: int, target: int) -> int:
    if source == target:
        return 0
    first, count = sites[source].first_arc + 0, sites[source].end_arc - sites[source].first_arc
    if count:
        while count > 1:
            half = count >> 1
            first += half * (listed[first + half].target <= target)
            count -= half
        if listed[first].target == target:
            return listed[first].cost + 0
    cost = formula.per_distance * _distance(sites[source], sites[target], formula.metric)
    cost += formula.between_stops if source and target else formula.at_depot
    return int(np.rint(min(cost, MAX_COST)))


@inner
def _distance(a: Any, b: Any, metric: int) -> float:
    straight = math.sqrt((a.x - b.x) ** 2 + (a.y - b.y) ** 2 + (a.z - b.z) ** 2)
    if metric == NEAREST:
        return np.floor(straight + 0.5)
    if metric == DIMACS:
        return np.floor(straight * 10) / 10
    if metric == GLOBE:
        return 2 * EARTH_RADIUS_KM * math.asin(min(straight / 2, 1.0))
    return straight
