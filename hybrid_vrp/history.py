"""What was driven on past days. It is evidence, so it may break the limits that a plan keeps."""

import datetime
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import pairwise

from hybrid_vrp.errors import InputError
from hybrid_vrp.plan import NodeRoutes, total_distance
from hybrid_vrp.problem import Problem

RECENT_DAYS = 28
VEHICLE_DAYS = 120  # of those that name vehicles: older ones say little of who drives where
VEHICLE_HALF_LIFE = 30  # in days of the history
OTHER_WEEKDAY_WEIGHT = 0.2


@dataclass(frozen=True, eq=False)
class Day:
    """One past day: what was asked, and the routes that served it.

    Attributes
    ----------
    problem
        The day's stops, each once with its total demand, its date and the vehicles' capacity.
        It says nothing of the routes, not even their number.
    routes
        Node numbers of `problem`. A stop may be visited twice and a vehicle may be overloaded.
    vehicles
        The name of each route's vehicle, where known.
    """

    problem: Problem
    routes: NodeRoutes
    vehicles: tuple[str, ...] | None = None

    def __post_init__(self) -> None:
        if self.problem.date is None or self.problem.coordinates is None:
            raise InputError("a day of history needs a problem with a date and coordinates.")
        routes = tuple(tuple(map(int, route)) for route in self.routes)
        object.__setattr__(self, "routes", routes)
        stops = set(range(1, self.problem.num_nodes))
        if not routes or not all(routes) or set().union(*routes) != stops:
            raise InputError(
                f"the routes of {self.date} must visit nodes 1 to {len(stops)}, and none be empty."
            )
        if self.vehicles is not None and len(self.vehicles) != len(routes):
            raise InputError(
                f"{self.date} has {len(routes)} routes but names {len(self.vehicles)} vehicles."
            )

    @property
    def date(self) -> datetime.date:
        assert self.problem.date is not None
        return self.problem.date

    @property
    def distance(self) -> float:
        return total_distance(self.problem, self.routes)


@dataclass(frozen=True, eq=False, init=False, repr=False)
class History:
    """Past days in order of date. A stop is the same on two days if its id is."""

    days: tuple[Day, ...]

    def __init__(self, days: Iterable[Day] = ()) -> None:
        ordered = tuple(sorted(days, key=lambda day: day.date))
        for earlier, later in pairwise(ordered):
            if earlier.date == later.date:
                raise InputError(f"the history holds {later.date} twice.")
            if earlier.problem.geographic != later.problem.geographic:
                raise InputError(f"the history mixes lat, lon with x, y at {later.date}.")
        object.__setattr__(self, "days", ordered)

    def __len__(self) -> int:
        return len(self.days)

    def __repr__(self) -> str:
        span = f", {self.days[0].date} to {self.days[-1].date}" if self.days else ""
        return f"History({len(self)} days{span})"

    def count_before(self, date: datetime.date | None) -> int:
        """How many days are strictly earlier than `date`; all of them if it is None."""
        return len(self) if date is None else bisect_left(self.days, date, key=lambda d: d.date)

    def before(self, date: datetime.date | None) -> "History":
        return History(self.days[: self.count_before(date)])

    def usual_capacity(self, date: datetime.date | None) -> float | None:
        """What a vehicle held on the recent days before `date`, on its weekday if there are any.

        A guess could overload a vehicle, so days that disagree raise `InputError`.
        """
        recent = self.before(date).days[-RECENT_DAYS:]
        alike = [day for day in recent if date and day.date.weekday() == date.weekday()] or recent
        kinds = (kind for day in alike for kind in day.problem.fleet.kinds)
        capacities = sorted({kind.capacity for kind in kinds if kind.capacity})
        if len(capacities) > 1:
            raise InputError(
                f"recent vehicles held from {capacities[0]:.12g} to {capacities[-1]:.12g}, "
                "so the capacity must be given."
            )
        return capacities[0] if capacities else None

    def vehicle_shares(self, date: datetime.date | None) -> dict[str, dict[str, float]]:
        """By stop id, each vehicle's share of its visits before `date`, the usual vehicle first.

        Recent days weigh more, and so do days on the weekday of `date`.
        """
        named = [day for day in self.days[: self.count_before(date)] if day.vehicles]
        weights: dict[str, Counter] = defaultdict(Counter)
        for age, day in enumerate(reversed(named[-VEHICLE_DAYS:])):
            weight = 0.5 ** (age / VEHICLE_HALF_LIFE)
            if date and day.date.weekday() != date.weekday():
                weight *= OTHER_WEEKDAY_WEIGHT
            for route, name in zip(day.routes, day.vehicles or (), strict=True):
                for node in route if name else ():
                    weights[day.problem.ids[node]][name] += weight
        return {
            stop: {name: weight / served.total() for name, weight in served.most_common()}
            for stop, served in weights.items()
        }

    def usual_vehicles(self, date: datetime.date | None) -> dict[str, str]:
        """By stop id, the vehicle with the largest of its `vehicle_shares`."""
        return {stop: next(iter(shares)) for stop, shares in self.vehicle_shares(date).items()}
