"""The page of a backtest: each day's plans beside what was driven."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from hybrid_vrp.plan import NodeRoutes, total_distance
from hybrid_vrp.problem import Problem
from hybrid_vrp.report.colours import route_colours, route_slots
from hybrid_vrp.report.ground import distance_unit, ground, walk
from hybrid_vrp.report.page import render_page


class DayPlan(NamedTuple):
    """One method's plan for a day. `routes` is None if it found none."""

    routes: NodeRoutes | None
    arc_difference: float
    route_difference: float
    vehicles: Sequence[str] | None = None


class ReplayedDay(NamedTuple):
    """A day's problem, the routes and vehicles that drove it, and each method's plan."""

    problem: Problem
    driven: NodeRoutes
    plans: Mapping[str, DayPlan]
    vehicles: Sequence[str] | None = None
    note: str = ""


def backtest_page(
    table: Sequence[Sequence[str]],
    days: Sequence[ReplayedDay],
    notes: Sequence[str] = (),
    first: str | None = None,
) -> bytes:
    """The HTML of a backtest.

    Parameters
    ----------
    table
        The summary as text: a header row, then rows that each start with a method's name.
    notes
        Sentences to show under the table.
    first
        The method to show at first.
    """
    data = {
        "table": table,
        "notes": notes,
        "methods": list(days[0].plans),
        "first": first or next(iter(days[0].plans)),
        "unit": distance_unit(days[0].problem),
        "days": [_day(day) for day in days],
    }
    start, end = days[0].problem.date, days[-1].problem.date
    title = f"Backtest of {start}" + (f" to {end}" if end != start else "")
    return render_page("backtest", title, data, ["backtest"])


def _day(day: ReplayedDay) -> dict[str, Any]:
    def drawn(routes: NodeRoutes, vehicles: Sequence[str] | None) -> dict[str, Any]:
        reference = () if routes is day.driven else day.driven
        return {
            "walks": [walk(route, day.problem.fleet.returns) for route in routes],
            "colours": route_colours(routes, reference),
            "slots": route_slots(routes, reference),
            "vehicles": vehicles,
            "distance": total_distance(day.problem, routes),
        }

    return {
        "date": str(day.problem.date),
        "note": day.note,
        "ground": ground(day.problem),
        "driven": drawn(day.driven, day.vehicles),
        "plans": [
            {"arcDifference": plan.arc_difference, "routeDifference": plan.route_difference}
            | ({} if plan.routes is None else drawn(plan.routes, plan.vehicles))
            for plan in day.plans.values()
        ],
    }
