"""For each stop, the few past days that say most about it, and what each of them says.

The policy attends over these days. On a day that did not serve a stop, the nearest place that it
did serve stands in, so that a new address takes on the habits of its street.
"""

from typing import NamedTuple

import numpy as np

from hybrid_vrp.compiling import compiled
from hybrid_vrp.evidence.archive import DEPOT, UNKNOWN, Archive, Visits
from hybrid_vrp.evidence.days import DAY_FEATURES, SAME_WEEKDAY, Days, Trace
from hybrid_vrp.geometry import Floats, Ints
from hybrid_vrp.problem import Problem

RECALLED_DAYS = 16
ALWAYS_RECALLED = 3  # a stop's latest visits, so that a change of routes shows at once
REACH = 4.0  # how far off a stand-in may lie, in units of the stop's spacing
STAND_IN_TRUST = 0.7
FULL = 100  # the int8 that stands for 1 in `Recall.arcs`

STOP_DAY_FEATURES = (
    "trust",  # 0 marks an empty slot
    "served",
    "visits_since",
    "is_latest",
    "weekday_visits_since",
    "is_latest_weekday",
    "same_demand",
    "visited_twice",
    "route_intact",
    "route_load_today",
    "route_size",
    "place_in_route",
    "neighbours_served",
    "successor_votes",
    "successor_as_latest",
    *DAY_FEATURES,
)
ARC_DAY_FEATURES = (
    "both_served",
    "driven",
    "reversed",
    "next_once_struck",
    "previous_once_struck",
    "both_near",
    "same_route",
    "order",
    "soon_after",
    "soon_before",
    "heading",
)
_OWN_FEATURES = len(STOP_DAY_FEATURES) - len(DAY_FEATURES)


class Recall(NamedTuple):
    days: np.ndarray  # [nodes, recalled days, STOP_DAY_FEATURES], float32
    arcs: np.ndarray  # [nodes, recalled days, neighbours, ARC_DAY_FEATURES], int8


class _Today(NamedTuple):
    points: Floats
    spacing: Floats
    demands: Floats
    capacity: float
    neighbours: Ints


class _Past(NamedTuple):
    points: Floats  # of each visit
    stand_in: Ints  # [days, nodes]: the node's own visit, or the nearest, or UNKNOWN
    trust: Floats  # [days, nodes]: 1 for the node's own visit, less the farther a stand-in lies
    served_so_far: Ints  # running count, over visits, of the stops that are served today too
    load_so_far: Floats  # and of their demands today


def blank_recall(neighbours: Ints, num_days: int = 0) -> Recall:
    num_nodes, width = neighbours.shape
    return Recall(
        np.zeros((num_nodes, num_days, len(STOP_DAY_FEATURES)), dtype=np.float32),
        np.zeros((num_nodes, num_days, width, len(ARC_DAY_FEATURES)), dtype=np.int8),
    )


def recall_days(
    archive: Archive, problem: Problem, trace: Trace, days: Days, spacing: Floats, neighbours: Ints
) -> Recall:
    capacity = float(problem.fleet.capacity or np.inf)
    today = _Today(problem.points.copy(), spacing, problem.demands.copy(), capacity, neighbours)
    past = _Past(
        archive.points(problem),
        trace.visit.copy(),
        (trace.visit >= 0).astype(np.float64),
        np.cumsum(trace.node > DEPOT),
        np.cumsum(problem.demands[trace.node.clip(min=DEPOT)]),
    )
    _find_stand_ins(archive.visits, today, past)

    served = trace.visit >= 0
    since = _count_later(served)
    weekday_since = _count_later(served & (days.features[:, SAME_WEEKDAY, None] > 0))
    score = days.relevance[:, None] + 3 * past.trust + 4 * (served & (since < ALWAYS_RECALLED))
    score[past.stand_in == UNKNOWN] = -np.inf
    chosen = np.ascontiguousarray(np.argsort(-score.T, kind="stable")[:, :RECALLED_DAYS])

    recall = blank_recall(neighbours, RECALLED_DAYS)
    _describe_days(archive.visits, trace, today, past, chosen, since, weekday_since, recall.days)
    recall.days[:, : chosen.shape[1], _OWN_FEATURES:] = days.features[chosen]
    _describe_arcs(archive.visits, trace, today, past, chosen, recall.arcs)
    return recall


def _count_later(visited: np.ndarray) -> Ints:
    """For each day and node, its visits on the days after."""
    return np.cumsum(visited[::-1], axis=0)[::-1] - visited


@compiled
def _find_stand_ins(visits: Visits, today: _Today, past: _Past) -> None:
    for day in range(len(past.trust)):
        start, end = visits.day_start[day], visits.day_start[day + 1]
        left = bottom = np.inf
        right = top = -np.inf
        for visit in range(start, end):
            if visits.stop[visit] != DEPOT:
                x, y = past.points[visit, 0], past.points[visit, 1]
                left, right, bottom, top = min(left, x), max(right, x), min(bottom, y), max(top, y)
        for node in range(1, len(today.points)):
            x, y, reach = today.points[node, 0], today.points[node, 1], REACH * today.spacing[node]
            outside = max(left - x, x - right, bottom - y, y - top) > reach
            if outside or past.stand_in[day, node] != UNKNOWN:
                continue
            least, nearest = reach * reach, UNKNOWN
            for visit in range(start, end):
                squared = (past.points[visit, 0] - x) ** 2 + (past.points[visit, 1] - y) ** 2
                if squared < least and visits.stop[visit] != DEPOT:
                    least, nearest = squared, visit
            if nearest != UNKNOWN:
                past.stand_in[day, node] = nearest
                past.trust[day, node] = STAND_IN_TRUST / (1 + 2 * least / today.spacing[node] ** 2)


@compiled
def _describe_days(
    visits: Visits,
    trace: Trace,
    today: _Today,
    past: _Past,
    chosen: Ints,
    since: Ints,
    weekday_since: Ints,
    out: np.ndarray,
) -> None:
    """Write the stop's own part of STOP_DAY_FEATURES."""
    for node in range(1, len(chosen)):
        for slot in range(chosen.shape[1]):
            day = chosen[node, slot]
            visit = past.stand_in[day, node]
            if visit == UNKNOWN:
                continue
            served = trace.visit[day, node] != UNKNOWN
            start, end = visits.route_start[visit], visits.route_end[visit]
            load = past.load_so_far[end] - past.load_so_far[start]
            neighbours_served = votes = as_latest = 0
            for neighbour in today.neighbours[node]:
                neighbours_served += trace.visit[day, neighbour] != UNKNOWN
            for other in chosen[node]:
                if served and trace.successor[other, node] == trace.successor[day, node]:
                    votes += 1
                    as_latest += since[other, node] < ALWAYS_RECALLED
            row = out[node, slot]
            row[0] = past.trust[day, node]
            row[1] = served
            row[2] = np.log(1 + since[day, node]) / 3
            row[3] = served and since[day, node] == 0
            row[4] = np.log(1 + weekday_since[day, node]) / 2
            row[5] = served and weekday_since[day, node] == 0
            row[6] = served and visits.demand[visit] == today.demands[node]
            row[7] = served and trace.again[visit] != UNKNOWN
            row[8] = (past.served_so_far[end] - past.served_so_far[start]) / (end - start - 1)
            row[9] = min(load / today.capacity, 2.0)
            row[10] = np.log(end - start - 1) / 3
            row[11] = 2 * (visit - start) / (end - start) - 1
            row[12] = neighbours_served / today.neighbours.shape[1]
            row[13] = votes / chosen.shape[1]
            row[14] = as_latest / ALWAYS_RECALLED


@compiled
def _describe_arcs(
    visits: Visits, trace: Trace, today: _Today, past: _Past, chosen: Ints, out: np.ndarray
) -> None:
    """Write ARC_DAY_FEATURES for each arc from a node to one of its neighbours."""
    for node in range(1, len(chosen)):
        for slot in range(chosen.shape[1]):
            day = chosen[node, slot]
            visit = past.stand_in[day, node]
            if visit == UNKNOWN:
                continue
            start, end = visits.route_start[visit], visits.route_end[visit]
            east = past.points[visit + 1, 0] - past.points[visit - 1, 0]
            north = past.points[visit + 1, 1] - past.points[visit - 1, 1]
            for k in range(today.neighbours.shape[1]):
                other = today.neighbours[node, k]
                own_visit = trace.visit[day, node]
                if own_visit != UNKNOWN and (other == DEPOT or trace.visit[day, other] >= 0):
                    out[node, slot, k, 0] = FULL
                    out[node, slot, k, 3] = FULL * (trace.successor[day, node] == other)
                    out[node, slot, k, 4] = FULL * (trace.predecessor[day, node] == other)
                    while own_visit != UNKNOWN:
                        out[node, slot, k, 1] |= FULL * (trace.node[own_visit + 1] == other)
                        out[node, slot, k, 2] |= FULL * (trace.node[own_visit - 1] == other)
                        own_visit = trace.again[own_visit]
                trust = FULL * (1.0 if other == DEPOT else past.trust[day, other])
                out[node, slot, k, 5] = trust
                if other == DEPOT:
                    out[node, slot, k, 8] = trust / (end - visit)
                    out[node, slot, k, 9] = trust / (visit - start)
                elif start < past.stand_in[day, other] < end:
                    steps = past.stand_in[day, other] - visit
                    out[node, slot, k, 6] = trust
                    if steps != 0:
                        out[node, slot, k, 7] = trust if steps > 0 else -trust
                        out[node, slot, k, 8 if steps > 0 else 9] = trust / abs(steps)
                dx = today.points[other, 0] - today.points[node, 0]
                dy = today.points[other, 1] - today.points[node, 1]
                lengths = (east * east + north * north) * (dx * dx + dy * dy)
                if lengths > 0:
                    out[node, slot, k, 10] = FULL * (east * dx + north * dy) / np.sqrt(lengths)
