"""Parcel rounds: new addresses every day, in zones that are driven in a usual order."""

from collections.abc import Iterator

import numpy as np
from numpy.random import Generator

from hybrid_vrp.geometry import Floats, Ints, euclidean
from hybrid_vrp.history import Day
from hybrid_vrp.problem import Problem
from hybrid_vrp.search.costs import typical_arc
from hybrid_vrp.simulation.firm import calendar
from hybrid_vrp.simulation.maps import cluster, log_uniform
from hybrid_vrp.simulation.planners import ONE_VAN, one_tour, optimise


def _streets(rng: Generator, num_zones: int, per_zone: int) -> tuple[Floats, Floats]:
    """Addresses along short streets, and where each street starts."""
    num_streets = 3 * num_zones
    estates = rng.random((max(1, num_zones // int(rng.integers(1, 12))), 2)) * np.sqrt(num_zones)
    spread = rng.uniform(0.5, 1) * np.sqrt(num_zones / len(estates)) / 3
    starts = rng.choice(estates, num_streets) + rng.normal(0, spread, (num_streets, 2))
    street = rng.integers(num_streets, size=num_zones * per_zone)
    along = rng.normal(0, 0.35, (num_streets, 2))[street] * rng.random((len(street), 1))
    return starts[street] + along + rng.normal(0, 0.015, along.shape), starts[street]


def _zoning(rng: Generator, points: Floats, depot: Floats, num_zones: int) -> Ints:
    """Cut the addresses into zones, and give each address its zone's turn in the usual order."""
    zone = np.unique(cluster(rng, points, num_zones), return_inverse=True)[1]
    sizes = np.bincount(zone)
    centres = np.column_stack([np.bincount(zone, axis) / sizes for axis in points.T])
    centres = np.vstack([depot, centres])
    between = euclidean(centres[:, None], centres)
    between *= rng.lognormal(0, rng.uniform(0.1, 0.6), between.shape)
    return np.argsort(one_tour(rng, centres, between))[zone]


def courier(rng: Generator, stops_per_day: int, num_days: int) -> Iterator[Day]:
    """One van a day drives a run of zones, finishing each before the next, on unseen streets."""
    zones_per_day = max(3, stops_per_day // int(rng.integers(3, 10)))
    num_zones = int(zones_per_day * log_uniform(rng, 1.5, 8))
    per_zone = int(stops_per_day / zones_per_day * log_uniform(rng, 3, 25))
    points, entrances = _streets(rng, num_zones, per_zone)
    depot = points.mean(axis=0) + rng.normal(0, np.sqrt(num_zones) * log_uniform(rng, 0.5, 6), 2)
    # Where zones are often redrawn, a zone's name tells its turn and its place does not.
    zonings = [
        _zoning(rng, points, depot, num_zones) for _ in range(rng.choice([1, 5], p=[0.3, 0.7]))
    ]
    names = np.arange(num_zones) if rng.random() < 0.7 else rng.permutation(num_zones)
    shows_zones, backwards = rng.random() < 0.9, rng.choice([0, 0.1, 0.15, 0.4])
    shuffled, whim = rng.uniform(0, 0.25), log_uniform(rng, 0.03, 0.3)
    by_street = log_uniform(rng, 0.05, 0.8)
    for date in calendar(rng, num_days):
        rank = zonings[rng.integers(len(zonings))]
        run = (rank - rng.choice(rank)) % num_zones < zones_per_day * rng.uniform(0.8, 1.2)
        pool = np.flatnonzero(run)
        stops = rng.choice(pool, min(len(pool), int(stops_per_day * rng.uniform(0.8, 1.1))), False)
        today = np.vstack([depot, points[stops]])
        entry = np.vstack([depot, entrances[stops]])
        costs = euclidean(today[:, None], today)
        inside = euclidean(today, entry)
        by_road = inside[:, None] + euclidean(entry[:, None], entry) + inside
        costs += by_street * np.where((entry[:, None] == entry).all(-1), 0, by_road - costs)
        costs *= rng.lognormal(0, whim, costs.shape) / typical_arc(costs)
        order = _zone_order(rng, rank[stops], shuffled, backwards)
        step = np.append(0, order)[None] - np.append(0, order)[:, None]
        step[1:, 0] = np.where(order == order.max(), 1, -1)
        start = [(1 + np.argsort(order, kind="stable")).tolist()]
        penalty = np.where(step == 0, 0, np.where(step == 1, 6, 20 + costs[1:, 1:].max()))
        labels = names[rank[stops]]
        problem = Problem(
            today,
            ids=["DEPOT", *(f"A{stop}" for stop in stops.tolist())],
            zones=["", *(f"{z // 24}.{z % 3}{'ABCDEFGH'[z // 3 % 8]}" for z in labels.tolist())]
            if shows_zones
            else None,
            date=date,
        )
        yield Day(
            problem, optimise(rng, problem.with_fleet(ONE_VAN), costs + penalty, 1.0, start, care=2)
        )


def _zone_order(rng: Generator, ranks: Ints, shuffled: float, backwards: float) -> Ints:
    """Each stop's zone's place today, from 1: the usual order, in blocks that may move or turn."""
    present, zone = np.unique(ranks, return_inverse=True)
    blocks = np.split(np.arange(len(present)), np.flatnonzero(rng.random(len(present)) < shuffled))
    turned = [block[::-1] if rng.random() < backwards else block for block in blocks]
    order = np.argsort(np.arange(len(blocks)) + rng.normal(0, 1, len(blocks)))
    return 1 + np.argsort(np.concatenate([turned[block] for block in order]))[zone]
