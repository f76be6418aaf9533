"""From an earlier plan to a feasible one with as few changes as can be found."""

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from hybrid_vrp.geometry import Floats, Ints
from hybrid_vrp.plan import ArcCosts, NodeRoutes
from hybrid_vrp.search.budget import Budget
from hybrid_vrp.search.draft import MISSING, Draft
from hybrid_vrp.search.objective import Objective
from hybrid_vrp.search.rich import runs

MOVE_PRICE = 3  # of a stop on another vehicle, in new arcs, beside the arcs that it makes new
NEW_ARC_PRICE = 4  # times the dearest trip to one stop, so that costs only break ties
HOTTEST = 0.7  # more would melt the plan
INSERTING_SHARE, CHANGING_SHARE = 0.2, 0.7  # of the time that is left


@dataclass(frozen=True)
class ChangeCosts:
    """Arc costs, and a price for each arc between old stops that the old routes lack.

    An arc bears half that price for each new stop at its ends, so all places for one are alike.
    """

    costs: ArcCosts
    price: float
    before: Ints  # each old stop's predecessor, and MISSING for a new stop
    after: Ints

    def __getitem__(self, arcs: Any) -> Floats:
        sources, targets = arcs
        kept = np.where(sources == 0, self.before[targets] == 0, self.after[sources] == targets)
        new_ends = (self.after[sources] == MISSING) * 0.5 + (self.after[targets] == MISSING) * 0.5
        changes = np.where(new_ends > 0, new_ends, ~kept) * (sources != targets)
        return self.costs[arcs] + self.price * changes


def change_least(
    objective: Objective,
    old: NodeRoutes,
    budget: Budget,
    rng: np.random.Generator,
    workers: int,
    allow_unserved: bool,
) -> Draft:
    """Serve the stops that `old` lacks, and move its other stops only where a limit demands it."""
    draft = Draft(objective, old, allow_unserved=allow_unserved)
    old, new_stops = draft.plan(), draft.missing
    runs.trim(draft, rng)
    if len(draft.missing) == len(new_stops):
        runs.fill(draft, rng)
        runs.complete(draft, budget.share(INSERTING_SHARE), rng, movable=new_stops)
    if not draft.complete:
        changing = Draft(_counting_changes(objective, old), draft.plan(), None, allow_unserved)
        runs.fill(changing, rng)
        runs.complete(changing, budget.share(0.5) if allow_unserved else budget, rng)
        changing.report(budget)
        if changing.complete or allow_unserved:
            changed = _changed(old, changing)
            share = replace(budget.share(CHANGING_SHARE), effort=budget.effort)
            runs.search(changing, share, rng, workers, centres=changed, hottest=HOTTEST)
        draft = Draft(objective, changing.plan(), None, allow_unserved)
    draft.report(budget)
    if draft.complete:
        runs.search(draft, budget, rng, workers, movable=_changed(old, draft))
    return draft


def in_order(old: Sequence[int], new: Sequence[int]) -> set[int]:
    """The most stops of `new` that stand in the order in which `old` has them."""
    place = {stop: index for index, stop in enumerate(old)}
    ends: list[int] = []  # for each length, the least last place of a rising run
    earlier: dict[int, int] = {}
    for index in (place[stop] for stop in new if stop in place):
        length = bisect_left(ends, index)
        earlier[index] = ends[length - 1] if length else -1
        ends[length : length + 1] = [index]
    found, index = set(), ends[-1] if ends else -1
    while index >= 0:
        found.add(old[index])
        index = earlier[index]
    return found


def _changed(old: NodeRoutes, draft: Draft) -> Ints:
    """The stops that are new, missing, moved or out of their old order."""
    kept = [stop for pair in zip(old, draft.routes, strict=False) for stop in in_order(*pair)]
    return np.setdiff1d(np.arange(1, draft.problem.num_nodes), kept)


def _counting_changes(objective: Objective, old: NodeRoutes) -> Objective:
    size = objective.problem.num_nodes
    before, after, home = np.full((3, size), MISSING)
    before[0] = after[0] = 0
    for vehicle, route in enumerate(map(list, old)):
        before[route], after[route] = [0, *route][:-1], [*route, 0][1:]
        home[route] = vehicle
    nodes, depot = np.arange(size), np.zeros(size, dtype=np.int64)
    fixed, surcharge = objective.tariffs.max(axis=0)
    trips = objective.costs[depot, nodes] + objective.costs[nodes, depot].astype(float)
    trips += 2 * surcharge * objective.problem.distances(depot, nodes)
    price = NEW_ARC_PRICE * float(trips.max() + fixed + 1)
    housed = np.flatnonzero(home != MISSING)
    savings = np.full(len(housed), MOVE_PRICE * price)
    bonuses = csr_array((savings, (home[housed], housed)), shape=(max(len(old), 1), size))
    costs = ChangeCosts(objective.costs, price, before, after)
    return replace(objective, costs=costs, bonuses=bonuses)
