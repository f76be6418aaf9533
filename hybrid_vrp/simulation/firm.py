"""A simulated firm: its customers, and who of them orders what on each day."""

import datetime
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from hybrid_vrp.geometry import Floats, Ints
from hybrid_vrp.problem import Fleet, Problem
from hybrid_vrp.simulation.maps import capacity_for, cluster, draw_demands, log_uniform, scatter

FIRST_DATE = datetime.date(2024, 1, 1)


class Orders(NamedTuple):
    problem: Problem
    customers: Ints  # each node's number in the firm


@dataclass(frozen=True)
class Firm:
    """Customer 0 is the depot."""

    points: Floats
    demands: Floats
    capacity: float | None
    zones: Ints
    shows_zones: bool
    attendance: Floats  # [7, customers]: the chance of an order on each weekday
    demand_noise: float
    turnover: float  # the chance that a customer joins late or leaves early
    renaming: float = 0.0  # the chance a day that a customer gets a new id

    def problem(
        self, customers: Ints, demands: Floats, date: datetime.date | None, accounts: Ints
    ) -> Problem:
        return Problem(
            self.points[customers],
            demands if self.capacity else None,
            Fleet(self.capacity),
            ids=["DEPOT", *(f"C{account:03}" for account in accounts[1:].tolist())],
            zones=[f"Z{zone}" for zone in self.zones[customers]] if self.shows_zones else None,
            date=date,
        )

    def orders(self, rng: Generator, num_days: int) -> Iterator[Orders]:
        size = len(self.points)
        changes, joins = rng.random(size) < self.turnover, rng.random(size) < 0.5
        change_day = rng.integers(num_days, size=size)
        accounts = np.arange(size)
        for number, date in enumerate(calendar(rng, num_days)):
            accounts += size * (rng.random(size) < self.renaming)
            active = ~changes | (joins == (number >= change_day))
            present = active & (rng.random(size) < self.attendance[date.weekday()])
            present[[0, *rng.integers(1, size, 1 if present.sum() < 4 else 0)]] = True
            customers = np.flatnonzero(present)
            varied = self.demands[customers] * rng.lognormal(0, self.demand_noise, len(customers))
            demands = varied.round().clip(1, self.capacity) * (customers > 0)
            yield Orders(self.problem(customers, demands, date, accounts[customers]), customers)


def calendar(rng: Generator, num_days: int) -> list[datetime.date]:
    """Working days: five to seven a week, with holidays and gaps in the records."""
    week, missing = rng.integers(5, 8), rng.choice([0.0, 0.03, 0.25])
    days = np.arange(3 * num_days + 30) + rng.integers(7)
    worked = days[(days % 7 < week) & (rng.random(len(days)) >= missing)]
    return [FIRST_DATE + datetime.timedelta(int(day)) for day in worked[:num_days]]


def draw_firm(rng: Generator, stops_per_day: int, steady: bool) -> Firm:
    """A `steady` firm serves mostly the same customers every week."""
    chance = 1 - log_uniform(rng, 0.004, 0.25) if steady else rng.uniform(0.3, 0.95)
    num_regular = int(stops_per_day / chance * 0.95)
    num_casual = int(stops_per_day * rng.choice([0, 0.3, 1.2]))
    size = num_regular + num_casual
    attendance = np.full((7, size + 1), chance)
    attendance[:, 1 + num_regular :] = rng.beta(0.6, rng.uniform(3, 12), num_casual)
    # Some customers order on some weekdays only, and some firms work less at the weekend.
    picky = rng.random(size + 1) < rng.choice([0, 0.15, 0.3, 0.7])
    attendance[picky & (rng.random((7, size + 1)) < 0.45)] *= 0.03
    if rng.random() < 0.3:
        attendance[5, rng.random(size + 1) < 0.4] = 0.01
    points, demands = scatter(rng, size), draw_demands(rng, size)
    capacity = capacity_for(demands, log_uniform(rng, 3, min(30, max(4, stops_per_day / 1.5))))
    return Firm(
        points,
        demands,
        capacity if steady or rng.random() < 0.93 else None,
        cluster(rng, points, max(2, size // int(rng.integers(3, 12)))),
        shows_zones=rng.random() < 0.15,
        attendance=attendance,
        demand_noise=float(rng.choice([0, 0, 0.1, 0.3])),
        turnover=float(rng.choice([0, 0.1, 0.3])),
        renaming=float(rng.choice([0, 0.01, 0.1], p=[0.6, 0.3, 0.1])),
    )
