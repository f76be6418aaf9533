"""From routes that may break any limit to a draft that keeps them all."""

from collections.abc import Sequence

import numpy as np

from hybrid_vrp.plan import NodeRoutes
from hybrid_vrp.search.assignment import assign
from hybrid_vrp.search.budget import Budget
from hybrid_vrp.search.draft import Draft
from hybrid_vrp.search.objective import Objective
from hybrid_vrp.search.rich.runs import fill, trim

NUM_REPAIRED = 3
PREPARING_SHARE = 0.05  # of the time, after which further starts are only checked, not repaired


def first_draft(
    objective: Objective,
    starts: Sequence[NodeRoutes],
    budget: Budget,
    rng: np.random.Generator,
    max_distance: float | None,
    allow_unserved: bool,
) -> Draft:
    """The best of the starts that keep the limits and of the repairs of the first few."""
    drafts, spare = [], budget.share(PREPARING_SHARE)
    for start in starts:
        draft = Draft(objective, start, max_distance, allow_unserved)
        if draft.spare_distance() >= 0 and all(draft.fits(*pair) for pair in draft.used().items()):
            drafts.append(draft)
    for start in [*starts[:NUM_REPAIRED], []]:
        if drafts and not spare.seconds_left():
            break
        draft = Draft(objective, _by_vehicle(objective, start), max_distance, allow_unserved)
        trim(draft, rng)
        if draft.spare_distance() >= 0:
            fill(draft, rng)
            drafts.append(draft)
    best = min(drafts, key=lambda draft: draft.rank)
    best.report(budget)
    return best


def _by_vehicle(objective: Objective, start: NodeRoutes) -> NodeRoutes:
    fleet, stops = objective.problem.fleet, range(1, objective.problem.num_nodes)
    routes = [[int(node) for node in route if node in stops] for route in start]
    if not fleet.named:
        return sorted(routes, key=len, reverse=True)
    own = assign(objective, routes)
    return [own.get(vehicle, []) for vehicle in range(len(fleet.named))]
