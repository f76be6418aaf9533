"""Which vehicle should drive which of some finished routes."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np
from scipy.optimize import linear_sum_assignment

from hybrid_vrp.feasibility import NodeRoutes, route_violation
from hybrid_vrp.search.objective import Objective


def assign(
    objective: Objective, routes: NodeRoutes, taken: Collection[int] = ()
) -> dict[int, list[int]]:
    """Routes by vehicle of a named fleet, other than those `taken`: fitting first, then cheap.

    If there are too many routes, the shortest are left out.
    """
    problem, given = objective.problem, [list(route) for route in routes if len(route)]
    kinds = problem.fleet.kinds
    vehicles = np.array([number for number in range(len(kinds)) if number not in taken], dtype=int)
    twins: dict[str, int] = {}  # vehicles with the same limits need only one check
    twin_of = [twins.setdefault(repr(replace(kinds[v], name="")), v) for v in vehicles.tolist()]
    has_pins = problem.pinned or problem.barred  # which are counted stop by stop below
    unpinned = replace(problem, pinned={}, barred={}) if has_pins else problem
    fixed, surcharge = objective.tariffs[vehicles].T
    costs, kept = np.zeros((2, len(given), len(vehicles)))
    for row, route in enumerate(given):
        costs[row] = fixed + surcharge * problem.route_distance(route)
        costs[row] += objective.visits(vehicles[:, None], np.array(route)).sum(axis=1)
        broken = {twin: bool(route_violation(unpinned, route, twin)) for twin in twins.values()}
        share = 1 / (1 + np.array([broken[twin] for twin in twin_of]) / len(route))
        for load in problem.loads:
            share *= np.minimum(load.limits[vehicles] / max(load.units[route].sum(), 1), 1)
        kept[row] = share * problem.allowed[vehicles[:, None], route].sum(axis=1)
    weight = 100 * (np.abs(costs).max(initial=0) + 1)  # of a stop that can stay on its route
    rows, columns = linear_sum_assignment(costs - weight * kept)
    return {int(vehicles[column]): given[row] for row, column in zip(rows, columns, strict=True)}
