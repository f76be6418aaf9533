"""When a route reaches, serves and leaves each of its stops."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from hybrid_vrp.fleet import Vehicle
from hybrid_vrp.problem import Problem


@dataclass(frozen=True)
class Schedule:
    """The times of one route. It leaves the depot at the earliest time that waits least.

    Attributes
    ----------
    start, end
        When it leaves the depot, and when it is back or, on an open route, leaves its last stop.
    arrivals, starts, departures
        When it reaches each stop, begins to serve it, and leaves it.
    """

    start: float
    arrivals: tuple[float, ...]
    starts: tuple[float, ...]
    departures: tuple[float, ...]
    end: float

    @property
    def duration(self) -> float:
        return self.end - self.start


def schedule(problem: Problem, route: Sequence[int], vehicle: Vehicle) -> Schedule:
    """The times of a route with at least one stop. If it cannot be on time, they are late."""
    nodes = list(route)
    *legs, back = problem.travel_times([0, *nodes], [*nodes, 0]).tolist()
    windows, services = problem.time_windows[nodes].tolist(), problem.service_times[nodes].tolist()
    visits = list(zip(legs, windows, services, strict=True))

    earliest = now = problem.shift(vehicle)[0]
    waited, spare = 0.0, math.inf
    for leg, (opens, closes), service in visits:
        begins = max(now + leg, opens)
        waited += begins - (now + leg)
        spare = min(spare, waited + max(closes - begins, 0))
        now = begins + service

    start = now = earliest + min(waited, spare)
    times = []
    for leg, (opens, _), service in visits:
        begins = max(now + leg, opens)
        times.append((now + leg, begins, begins + service))
        now = begins + service
    arrivals, starts, departures = zip(*times, strict=True)
    return Schedule(start, arrivals, starts, departures, now + back * vehicle.returns)
