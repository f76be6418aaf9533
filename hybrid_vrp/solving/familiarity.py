"""How often each arc of a plan was driven before."""

import datetime
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from hybrid_vrp.evidence import Archive
from hybrid_vrp.problem import Problem
from hybrid_vrp.route import Arc, Route

SAME_WEEKDAYS, MIN_SAME_WEEKDAYS = 12, 3
RECENT_DAYS = 60  # counted for an arc that was not driven on those weekdays


def with_arcs(problem: Problem, routes: Sequence[Route], known: Archive) -> tuple[Route, ...]:
    """The routes with their `arcs`, from the days that are `known`."""
    tours = [[0, *route.nodes, *[0] * route.returns] for route in routes]
    sources = np.array([node for tour in tours for node in tour[:-1]], dtype=np.int64)
    targets = np.array([node for tour in tours for node in tour[1:]], dtype=np.int64)
    arcs = iter(_arcs(problem, sources, targets, known))
    pairs = zip(routes, tours, strict=True)
    return tuple(replace(route, arcs=tuple(next(arcs) for _ in tour[1:])) for route, tour in pairs)


def _arcs(problem: Problem, sources: np.ndarray, targets: np.ndarray, known: Archive) -> list[Arc]:
    visited, size, days = known.nodes_visited(problem), problem.num_nodes + 1, len(known)
    driven = (visited[:-1] + 1) * size + visited[1:] + 1
    planned = (sources + 1) * size + targets + 1
    hits, order = np.flatnonzero(np.isin(driven, planned)), planned.argsort()
    hit_arcs = order[planned[order].searchsorted(driven[hits])]
    hit_days = known.visits.day_start.searchsorted(hits, side="right") - 1
    hit_arcs, hit_days = np.divmod(np.unique(hit_arcs * days + hit_days), days)

    def count(chosen: np.ndarray) -> list[int]:
        return np.bincount(hit_arcs[np.isin(hit_days, chosen)], minlength=len(planned)).tolist()

    recent, alike = np.arange(days)[-RECENT_DAYS:], np.zeros(0, dtype=np.int64)
    weekday = problem.date.weekday() if problem.date else None
    if problem.date:
        alike = np.flatnonzero((known.dates - problem.date.toordinal()) % 7 == 0)[-SAME_WEEKDAYS:]
    on_weekdays, lately = (
        count(alike if len(alike) >= MIN_SAME_WEEKDAYS else alike[:0]),
        count(recent),
    )
    last = np.zeros(len(planned), dtype=np.int64)
    np.maximum.at(last, hit_arcs, known.dates[hit_days])
    reverse = np.isin((targets + 1) * size + sources + 1, driven).tolist()
    is_new, ids = (~np.isin(np.arange(size), visited)).tolist(), problem.ids

    arcs = []
    for arc, ends in enumerate(zip(sources.tolist(), targets.tolist(), strict=True)):
        counts = (lately[arc], len(recent), None)
        if on_weekdays[arc]:
            counts = (on_weekdays[arc], len(alike), weekday)  # type: ignore[assignment]
        date = datetime.date.fromordinal(last[arc]) if last[arc] else None
        new = next((ids[node] for node in reversed(ends) if is_new[node]), None)
        arcs.append(Arc(ids[ends[0]], ids[ends[1]], *counts, date, reverse[arc], new))
    return arcs
