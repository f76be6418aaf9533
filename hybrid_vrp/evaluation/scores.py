"""What a backtest found: each plan's scores, their means, and how sure the comparisons are."""

import datetime
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path

import numpy as np
from scipy.special import stdtrit

from hybrid_vrp.evaluation.methods import FLOOR
from hybrid_vrp.evaluation.records import RECORD_SUFFIXES, Record, check_output, write_records
from hybrid_vrp.evaluation.verdict import notes, summary_table
from hybrid_vrp.files import StrPath, write_atomically
from hybrid_vrp.history import Day

BACKTEST_SUFFIXES = (*RECORD_SUFFIXES, ".html", ".png")


@dataclass(frozen=True)
class Outcome:
    """One method's plan for one day, against what was driven.

    A day with no plan has no `routes` and no `distance`, and differs in everything: both its
    differences are 1. `relaxed` marks a day whose own limits allowed no plan; `capacity` is the
    one that was kept to. `usual_vehicle` is the share of stops that their usual vehicle serves, or
    None where the plan or the history names no vehicles.
    """

    date: datetime.date
    method: str
    arc_difference: float
    route_difference: float
    distance: float | None
    driven_distance: float
    seconds: float
    capacity: float | None
    relaxed: bool
    routes: tuple[tuple[str, ...], ...] | None
    vehicles: tuple[str, ...] | None = None
    usual_vehicle: float | None = None
    driven_usual_vehicle: float | None = None


@dataclass(frozen=True)
class Interval:
    """The mean of day-by-day differences, with its 95% confidence interval (Student's t)."""

    mean: float
    low: float
    high: float


@dataclass(frozen=True)
class Summary:
    """One method's means over the days.

    Attributes
    ----------
    distance, extra_distance
        The mean distance, and its excess over the planners' as a share, on the days with a plan.
    arcs_against_reference, routes_against_reference
        This method's difference minus the reference method's, so above 0 is worse. None for the
        reference itself, and with fewer than two days.
    """

    method: str
    arc_difference: float
    route_difference: float
    usual_vehicle: float | None
    distance: float | None
    extra_distance: float | None
    seconds: float
    num_unplanned: int
    arcs_against_reference: Interval | None
    routes_against_reference: Interval | None


@dataclass(frozen=True, repr=False)
class Backtest:
    """Every method's outcome on every replayed day.

    Attributes
    ----------
    betas
        The names of the methods that are hybrid mode at a set beta, with that beta.
    days
        The replayed days with their driven routes, and with the limits that the plans had to keep.
    lost
        The days that have no outcomes because their worker crashed, with the cause.
    """

    outcomes: tuple[Outcome, ...]
    betas: dict[str, float]
    days: tuple[Day, ...] = ()
    lost: dict[datetime.date, str] = field(default_factory=dict)

    def __repr__(self) -> str:
        return f"Backtest({len(self.dates)} days, methods={self.methods})"

    @property
    def dates(self) -> list[datetime.date]:
        return sorted({outcome.date for outcome in self.outcomes})

    @property
    def relaxed_dates(self) -> list[datetime.date]:
        """The days that could not be planned within their own limits."""
        return sorted({outcome.date for outcome in self.outcomes if outcome.relaxed})

    @property
    def methods(self) -> list[str]:
        return list(dict.fromkeys(outcome.method for outcome in self.outcomes))

    @property
    def reference(self) -> str:
        """The method that the others are compared with: hybrid, or else the first."""
        return "hybrid" if "hybrid" in self.methods else self.methods[0]

    @property
    def driven_distance(self) -> float:
        """The planners' mean distance a day."""
        return float(np.mean([day.driven_distance for day in self.days_of(self.reference)]))

    @property
    def driven_usual_vehicle(self) -> float | None:
        """The planners' mean share of stops that their usual vehicle serves."""
        return _mean(day.driven_usual_vehicle for day in self.days_of(self.reference))

    def days_of(self, method: str) -> list[Outcome]:
        return [outcome for outcome in self.outcomes if outcome.method == method]

    @property
    def summaries(self) -> dict[str, Summary]:
        return {method: self._summarise(method) for method in self.methods}

    def _summarise(self, method: str) -> Summary:
        days = self.days_of(method)
        pairs = zip(days, self.days_of(self.reference), strict=True)
        others = [] if method == self.reference else list(pairs)
        planned = [day for day in days if day.distance is not None]
        distance = sum(day.distance or 0.0 for day in planned)
        driven = sum(day.driven_distance for day in planned)
        return Summary(
            method,
            arc_difference=float(np.mean([day.arc_difference for day in days])),
            route_difference=float(np.mean([day.route_difference for day in days])),
            usual_vehicle=_mean(day.usual_vehicle for day in days),
            distance=distance / len(planned) if planned else None,
            extra_distance=distance / driven - 1 if driven else None,
            seconds=float(np.mean([day.seconds for day in days])),
            num_unplanned=len(days) - len(planned),
            arcs_against_reference=interval(
                [a.arc_difference - b.arc_difference for a, b in others]
            ),
            routes_against_reference=interval(
                [a.route_difference - b.route_difference for a, b in others]
            ),
        )

    def write(self, path: StrPath) -> None:
        """Write the scores (.csv), all (.json), the page (.html) or the plot over beta (.png)."""
        check_output(path, BACKTEST_SUFFIXES)
        if draw := {".png": self._plot, ".html": self._page}.get(Path(path).suffix.lower()):
            write_atomically(path, draw())
            return
        summaries = [asdict(summary) for summary in self.summaries.values()]
        overview: Record = {"reference": self.reference, "methods": summaries}
        overview["lost"] = {str(date): cause for date, cause in self.lost.items()}
        write_records(path, "days", map(asdict, self.outcomes), overview)

    def _page(self) -> bytes:
        from hybrid_vrp.report.backtest_page import DayPlan, ReplayedDay, backtest_page

        def shown(day: Day) -> ReplayedDay:
            node_of = {stop: node for node, stop in enumerate(day.problem.ids)}
            outcomes = [outcome for outcome in self.outcomes if outcome.date == day.date]
            plans = {
                each.method: DayPlan(
                    [[node_of[s] for s in route] for route in each.routes] if each.routes else None,
                    each.arc_difference,
                    each.route_difference,
                    each.vehicles,
                )
                for each in outcomes
            }
            note = "This day's limits allowed no plan, so they were relaxed." * outcomes[0].relaxed
            return ReplayedDay(day.problem, day.routes, plans, day.vehicles, note)

        days = list(map(shown, self.days))
        return backtest_page(summary_table(self), days, list(notes(self)), self.reference)

    def _plot(self) -> bytes:
        from hybrid_vrp.report.tradeoff import draw_tradeoff  # matplotlib is slow to import

        points = {
            name: (summary.extra_distance, 1 - summary.arc_difference)
            for name, summary in self.summaries.items()
            if summary.extra_distance is not None
        }
        curve = {beta: points.pop(name) for name, beta in self.betas.items() if name in points}
        floor = points.pop(FLOOR, None)
        return draw_tradeoff(curve, points, floor[1] if floor else None, len(self.dates))


def _mean(values: Iterable[float | None]) -> float | None:
    given = [value for value in values if value is not None]
    return float(np.mean(given)) if given else None


def interval(differences: Sequence[float]) -> Interval | None:
    """The mean of paired `differences` with its 95% interval; None for fewer than two."""
    count = len(differences)
    if count < 2:
        return None
    mean = float(np.mean(differences))
    margin = float(stdtrit(count - 1, 0.975) * np.std(differences, ddof=1) / np.sqrt(count))
    return Interval(mean, mean - margin, mean + margin)
