"""One route of a plan, and what the history says of its arcs."""

import calendar
import datetime
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from hybrid_vrp.problem import Problem
from hybrid_vrp.schedule import Schedule, schedule


@dataclass(frozen=True)
class Arc:
    """The drive from one id to the next, and how often it was driven before the plan's day.

    Attributes
    ----------
    driven, days
        It was driven on `driven` of the last `days` days of the history.
    weekday
        If not None, those days are all on this weekday, where Monday is 0.
    last_driven
        The latest day on which it was driven, however long ago.
    reverse_driven
        Whether it was ever driven the other way.
    new_stop
        The id of an end of the arc that no earlier day served, if there is one.
    """

    source: str
    target: str
    driven: int = 0
    days: int = 0
    weekday: int | None = None
    last_driven: datetime.date | None = None
    reverse_driven: bool = False
    new_stop: str | None = None

    @property
    def familiar(self) -> bool:
        return self.last_driven is not None

    @property
    def share(self) -> float:
        return self.driven / self.days if self.days else 0.0

    @property
    def reason(self) -> str:
        """A phrase such as "driven on 11 of the last 12 Mondays"."""
        if self.driven:
            day = "day" if self.weekday is None else calendar.day_name[self.weekday]
            if self.days == 1:
                return f"driven on the last {day}"
            return f"driven on {self.driven} of the last {self.days} {day}s"
        if self.last_driven:
            return f"last driven on {self.last_driven}"
        if self.new_stop is not None:
            return f'never driven: "{self.new_stop}" is a new stop'
        return "driven only the other way" if self.reverse_driven else "never driven"


@dataclass(frozen=True)
class Route:
    """One vehicle's trip: `stops` are the user's ids and `nodes` their numbers, depot left out.

    Attributes
    ----------
    load, other_loads
        The sums of the problem's `demands` and of each of its `other_demands`.
    cost
        The vehicle's fixed cost and its cost for the distance.
    vehicle
        The vehicle's name, or "" if it has none. `Fleet.vehicle` gives its limits.
    returns
        Whether the route ends at the depot. If not, `distance` leaves out the way back.
    schedule
        Its times, if the problem is `timed`.
    arcs
        With a history, the arc into each stop, and then the one back if the route returns.
    """

    stops: tuple[str, ...]
    nodes: tuple[int, ...]
    load: float
    distance: float
    cost: float
    vehicle: str = ""
    returns: bool = True
    other_loads: Mapping[str, float] = field(default_factory=dict, hash=False)
    schedule: Schedule | None = None
    arcs: tuple[Arc, ...] = field(default=(), repr=False, compare=False)

    @classmethod
    def from_nodes(cls, problem: Problem, route: Sequence[int], vehicle: str = "") -> "Route":
        """Measure a route, whether or not it keeps the limits."""
        nodes, kind = [int(node) for node in route], problem.fleet.vehicle(vehicle)
        distance = problem.route_distance(nodes, kind.returns)
        others = problem.other_demands.items()
        return cls(
            stops=tuple(problem.ids[node] for node in nodes),
            nodes=tuple(nodes),
            load=_tidy(problem.demands[nodes].sum()),
            distance=distance,
            cost=kind.fixed_cost + kind.distance_cost * distance,
            vehicle=vehicle,
            returns=kind.returns,
            other_loads={name: _tidy(demands[nodes].sum()) for name, demands in others},
            schedule=schedule(problem, nodes, kind) if problem.timed else None,
        )

    @property
    def duration(self) -> float | None:
        return self.schedule.duration if self.schedule else None


def _tidy(load: float) -> float:
    return float(f"{load:.12g}")  # 0.1 + 0.2 reads 0.3
