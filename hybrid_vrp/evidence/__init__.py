"""What the history says of each arc of a problem, from strictly earlier days.

Nothing here holds a stop's identity or an absolute scale, so one model serves any site.
"""

import datetime
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from hybrid_vrp.evidence.archive import Archive
from hybrid_vrp.evidence.days import SITE_FEATURES, Trace, compare_days, trace_stops
from hybrid_vrp.evidence.groups import PAIR_FEATURES, map_cells, pair_evidence
from hybrid_vrp.evidence.neighbourhood import choose_neighbours, spacing_of
from hybrid_vrp.evidence.recall import Recall, blank_recall, recall_days
from hybrid_vrp.evidence.zones import Zones, blank_zones, zone_evidence
from hybrid_vrp.geometry import Floats, Ints
from hybrid_vrp.history import Day, History
from hybrid_vrp.problem import Problem

__all__ = [
    "ARC_EVIDENCE",
    "STOP_EVIDENCE",
    "Archive",
    "Evidence",
    "gather_evidence",
    "warm_up_evidence",
]

# A street and a district, in units of the usual spacing of stops: in a town 0.3 and 1.2 km.
CELL_SIZES = {"street": 3.0, "district": 12.0}
AVERAGED_DAYS = 40  # the most relevant ones, which bounds the time on a long history

ARC_EVIDENCE = tuple(f"{level}_{name}" for level in ("stop", *CELL_SIZES) for name in PAIR_FEATURES)
STOP_EVIDENCE = ("times_served", "share_served", *SITE_FEATURES)


class Evidence(NamedTuple):
    distances: Floats  # [nodes, nodes]
    spacing: Floats  # [nodes]
    neighbours: Ints  # [nodes, neighbours]: the arcs that the rest describes
    stops: Floats  # [nodes, STOP_EVIDENCE]
    arcs: Floats  # [nodes, neighbours, ARC_EVIDENCE]
    recall: Recall
    zones: Zones


def gather_evidence(problem: Problem, archive: Archive | None) -> Evidence:
    """The evidence for a problem with at least one stop. Without earlier days it is all zero."""
    distances = problem.distance_matrix()
    spacing = spacing_of(distances)
    known = archive and archive.known_on(problem)
    if not known:
        neighbours = choose_neighbours(distances, spacing)
        stops = np.zeros((problem.num_nodes, len(STOP_EVIDENCE)))
        arcs = np.zeros((*neighbours.shape, len(ARC_EVIDENCE)))
        recall, zones = blank_recall(neighbours), blank_zones(problem)
        return Evidence(distances, spacing, neighbours, stops, arcs, recall, zones)

    trace = trace_stops(known, problem)
    days = compare_days(known, problem, trace)
    zones = zone_evidence(known, problem)
    neighbours = choose_neighbours(distances, spacing, _bonus(trace, days.relevance, zones))

    weights = np.zeros(len(known))
    weights[np.argsort(days.relevance, kind="stable")[-AVERAGED_DAYS:]] = 1
    # With a matrix, distances and the map have different units.
    map_spacing = spacing if problem.matrix is None else spacing_of(_on_map(problem))
    visited = known.points(problem)
    levels = [(np.arange(problem.num_nodes), trace.node)] + [
        map_cells(problem.points, visited, known.visits, size * float(np.median(map_spacing[1:])))
        for size in CELL_SIZES.values()
    ]
    arcs = np.concatenate(
        [pair_evidence(known.visits, past, weights, now, now[neighbours]) for now, past in levels],
        axis=-1,
    )
    served = (trace.visit >= 0).sum(axis=0)
    site = np.tile(days.site, (problem.num_nodes, 1))
    stops = np.column_stack([np.log1p(served) / 3, served / len(known), site])
    recall = recall_days(known, problem, trace, days, map_spacing, neighbours)
    return Evidence(distances, spacing, neighbours, stops, arcs, recall, zones)


def warm_up_evidence() -> None:
    """Compile the loops over the history, or load them from the cache."""
    problem = Problem([[0, 0], [1, 0]], date=datetime.date.min)
    gather_evidence(replace(problem, date=None), Archive(History([Day(problem, [[1]])])))


def _on_map(problem: Problem) -> Floats:
    return Problem(problem.points).distance_matrix()


def _bonus(trace: Trace, relevance: Floats, zones: Zones) -> Floats:
    """How much nearer a familiar arc should seem, in log distance, when neighbours are chosen."""
    size = trace.visit.shape[1]
    day, node = np.nonzero(trace.successor > 0)
    weights = np.exp(relevance - relevance.max())[day]
    counts = np.bincount(node * size + trace.successor[day, node], weights, size * size)
    shares = counts.reshape(size, size) / (np.bincount(node, weights, size)[:, None] + 1e-9)
    follows = zones.pairs[..., PAIR_FEATURES.index("next_once_struck")]
    by_zone = 0.7 * follows + np.eye(len(follows))
    return 8 * np.sqrt(shares + 0.3 * shares.T) + by_zone[np.ix_(zones.of_node, zones.of_node)]
