"""Today's stops traced through each past day, and how much each day resembles today."""

from typing import NamedTuple

import numpy as np

from hybrid_vrp.compiling import compiled
from hybrid_vrp.evidence.archive import DEPOT, HABITS, UNKNOWN, Archive, Visits
from hybrid_vrp.geometry import Floats, Ints
from hybrid_vrp.problem import Problem

DAY_FEATURES = (
    "age",
    "same_weekday",
    "same_week_of_fortnight",
    "overlap",
    "overlap_below_best",
    "coverage",
    "fleet_gap",
    "same_fleet",
    "same_capacity",
    "agrees_with_latest",
    "agrees_with_weekday",
    "agrees_with_likest",
)
SAME_WEEKDAY = DAY_FEATURES.index("same_weekday")
SITE_FEATURES = (
    "has_history",
    "num_days",
    "best_overlap",
    "usual_routes",
    "routes_above_usual",
    "repeats_yesterday",
    "repeats_last_week",
    "repeats_long_ago",
    "changed_lately",
    *HABITS,
)
RECENT_DAYS = 12  # enough to tell how a site's routes repeat, few enough to follow a change


class Trace(NamedTuple):
    """Where today's nodes were on each past day. All but `node` and `again` are [days, nodes]."""

    node: Ints  # each visit's node today, or UNKNOWN
    again: Ints  # the next visit to the same stop on the same day, or UNKNOWN
    visit: Ints  # the node's first visit, or UNKNOWN if it was absent
    successor: Ints  # the next node, once the stops that are absent today are struck out
    predecessor: Ints


class Days(NamedTuple):
    features: Floats  # [days, DAY_FEATURES]
    relevance: Floats  # [days]: a rough ranking, which decides what the policy gets to see
    site: Floats  # [SITE_FEATURES]


def trace_stops(archive: Archive, problem: Problem) -> Trace:
    node = archive.nodes_visited(problem)
    tables = [np.full((len(archive), problem.num_nodes), UNKNOWN) for _ in range(3)]
    trace = Trace(node, np.full(len(node), UNKNOWN), *tables)
    _fill_trace(archive.visits, trace)
    return trace


@compiled
def _fill_trace(visits: Visits, trace: Trace) -> None:
    for day in range(len(trace.visit)):
        following = DEPOT
        for visit in range(visits.day_start[day + 1] - 1, visits.day_start[day] - 1, -1):
            node = trace.node[visit]
            if node == UNKNOWN:
                continue
            if following != DEPOT:
                trace.predecessor[day, following] = node
            if node != DEPOT:
                trace.again[visit] = trace.visit[day, node]
                trace.visit[day, node] = visit
                trace.successor[day, node] = following
            following = node


def compare_days(archive: Archive, problem: Problem, trace: Trace) -> Days:
    """Describe each past day by how it relates to today, and the site by how its days relate."""
    fleet, count = problem.fleet, len(archive)
    # Without a date, today follows the last day, and has no weekday.
    dated = problem.date is not None
    gap = (problem.date.toordinal() if problem.date else archive.dates[-1] + 1) - archive.dates
    same_weekday = (gap % 7 == 0) & dated
    shared = (trace.visit >= 0).sum(axis=1)
    overlap = shared / (problem.num_stops + archive.num_stops - shared)
    fleet_gap = (fleet.vehicles - archive.num_routes) if fleet.vehicles else np.zeros(count)
    same_fleet = (fleet_gap == 0) & (fleet.vehicles is not None)
    age = np.log1p(np.arange(count)[::-1])
    relevance = 3 * overlap + 0.6 * same_weekday + 0.2 * same_fleet - 0.3 * age

    def agreement_with(days: np.ndarray) -> Floats:
        return np.mean([_agreement(trace, slice(None), day) for day in days], axis=0)

    weekdays = np.flatnonzero(same_weekday)
    columns = (
        age / 3,
        same_weekday,
        (gap % 14 == 0) & dated,
        overlap,
        3 * (overlap - overlap.max()),
        shared / problem.num_stops,
        np.tanh(fleet_gap / 3),
        same_fleet,
        archive.capacities == (fleet.capacity or np.inf),
        agreement_with(np.arange(count)[-3:]),
        agreement_with(weekdays[-2:]) if len(weekdays) else np.zeros(count),
        agreement_with(np.argsort(overlap, kind="stable")[-2:]),
    )
    weights = np.exp(2 * (relevance - relevance.max()))
    weights /= weights.sum()
    usual_routes = weights @ archive.num_routes
    site = (
        1.0,
        np.log1p(min(count, 300)) / 4,
        overlap.max(),
        np.log(problem.num_stops / usual_routes) / 3,
        np.tanh((fleet.vehicles - usual_routes) / 2) if fleet.vehicles else 0.0,
        *_repetition(archive, trace),
        *(0.5 * weights + 0.5 / count) @ archive.habits,
    )
    return Days(np.column_stack(columns), relevance, np.array(site))


def _agreement(trace: Trace, days: np.ndarray | slice, others: np.ndarray | int) -> Floats:
    """The share of the stops served on both days that had the same successor on both."""
    ours, theirs = trace.successor[days], trace.successor[others]
    both = (ours >= 0) & (theirs >= 0)
    return (both & (ours == theirs)).sum(axis=-1) / (both.sum(axis=-1) + 1)


def _repetition(archive: Archive, trace: Trace) -> tuple[float, ...]:
    """How well the day before, the week before and a day long before foretold the recent days."""
    recent = np.arange(1, len(archive))[-RECENT_DAYS:]
    if not len(recent):
        return 0.0, 0.0, 0.0, 0.0
    week_before = np.searchsorted(archive.dates, archive.dates[recent] - 7).clip(max=recent - 1)
    daily = _agreement(trace, recent, recent - 1)
    weekly = _agreement(trace, recent, week_before)
    long_ago = _agreement(trace, recent, recent // 2)
    return daily.mean(), weekly.mean(), long_ago.mean(), weekly[-2:].mean() - weekly.mean()
