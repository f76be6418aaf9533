"""An order of the stops that depends on neither the rows of a file nor how ids sort."""

import numpy as np

from hybrid_vrp.geometry import Ints
from hybrid_vrp.problem import Problem


def canonical_order(problem: Problem, tie_break: np.ndarray | None = None) -> Ints:
    """Node numbers for `problem.select`: the depot, then the stops by place and demand.

    `tie_break` holds a number a node that tells apart stops at one address. Ids decide only
    between stops that are alike in everything, where either order gives the same routes.
    """
    keys: list[np.ndarray] = []
    if problem.coordinates is not None:
        keys += list(problem.coordinates.T)
    if problem.matrix is not None:
        keys += [problem.matrix[0], problem.matrix[:, 0], np.sort(problem.matrix).sum(axis=1)]
    keys += [problem.demands, problem.service_times]
    keys += [problem.other_demands[name] for name in sorted(problem.other_demands)]
    if problem.windows is not None:
        keys += list(problem.windows.T)
    if tie_break is not None:
        keys.append(tie_break)
    if problem.zones is not None:
        keys.append(np.array(problem.zones))
    keys.append(np.array(problem.ids))
    return np.append(0, 1 + np.lexsort([key[1:] for key in reversed(keys)]))
