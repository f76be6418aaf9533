"""Plans, histories and orders as the rows of a table, and those rows as CSV."""

import csv
import datetime
import io
import math
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from hybrid_vrp.history import Day
from hybrid_vrp.io.text import escape
from hybrid_vrp.plan import NodeRoutes, Plan
from hybrid_vrp.problem import Problem

Row = dict[str, Any]
ShowTime = Callable[[float], Any]

# These columns come first and in this order. Any column that would be empty throughout is left out.
HISTORY_COLUMNS = (
    *("date", "route", "sequence", "stop", "type", "lat", "lon", "x", "y"),
    *("demand", "capacity", "vehicle", "zone"),
)


def route_name(index: int) -> str:
    return f"R{index + 1}"


def order_rows(problem: Problem, show_time: ShowTime | None = None) -> list[Row]:
    """One row a node."""
    show_time = show_time or problem.show_time
    axes = ("lat", "lon") if problem.geographic else ("x", "y")
    points = () if problem.coordinates is None else problem.coordinates.tolist()
    has_load = problem.demands.any() or problem.fleet.capacity is not None
    service = "service (min)" if problem.clock_times else "service"
    has_service = problem.service_times.any()
    return [
        {
            "date": problem.date,
            "stop": problem.ids[node],
            "type": "delivery" if node else "depot",
            **dict(zip(axes, points[node] if points else (), strict=False)),
            "demand": problem.demands[node] if has_load else None,
            "zone": problem.zones and problem.zones[node],
            **{f"demand_{name}": row[node] for name, row in problem.other_demands.items()},
            **_capacities(problem, None),
            "window_start": show_time(opens) if opens else None,
            "window_end": show_time(closes) if closes < math.inf else None,
            service: problem.service_times[node] if has_service else None,
        }
        for node, (opens, closes) in enumerate(problem.time_windows.tolist())
    ]


def day_rows(day: Day) -> list[Row]:
    rows = _route_rows(day.problem, order_rows(day.problem), day.routes, day.vehicles)
    return [row for route in rows for row in route]


def plan_rows(plan: Plan, show_time: ShowTime | None = None) -> list[Row]:
    """Each route from its depot row on, then the stops that are not served."""
    problem, show_time = plan.problem, show_time or plan.problem.show_time
    dated: Row = {"date": problem.date or datetime.date.today()}
    orders = [row | dated for row in order_rows(problem, show_time)]
    visits = list(_route_rows(problem, orders, plan.nodes, plan.vehicles))
    any_open = not all(route.returns for route in plan.routes)
    for route, rows in zip(plan.routes, visits, strict=True):
        if times := route.schedule:
            arrivals, departures = (times.start, *times.arrivals), (times.start, *times.departures)
            for row, arrival, departure in zip(rows, arrivals, departures, strict=True):
                row |= {"arrival": show_time(arrival), "departure": show_time(departure)}
        if any_open:
            rows[0]["returns"] = "yes" if route.returns else "no"
    left_out = [
        row | dict.fromkeys(_capacities(problem, None)) | {"type": "unserved", "reason": reason}
        for row in orders
        if (reason := plan.unserved_reasons.get(row["stop"])) is not None
    ]
    return [row for rows in (*visits, left_out) for row in rows]


def _route_rows(
    problem: Problem, orders: list[Row], routes: NodeRoutes, vehicles: Sequence[str] | None
) -> Iterator[list[Row]]:
    """The rows of each route. A stop's demands stand on its first visit."""
    demands = ["demand", *(f"demand_{name}" for name in problem.other_demands)]
    served: set[int] = set()
    for index, route in enumerate(routes):
        vehicle = vehicles[index] if vehicles else ""
        shared = {"route": route_name(index), "vehicle": vehicle or None}
        shared |= _capacities(problem, vehicle)
        rows = []
        for sequence, node in enumerate((0, *route)):
            rows.append(orders[node] | shared | {"sequence": sequence})
            if node in served:
                rows[-1] |= {title: 0 for title in demands if orders[node][title]}
            served.add(node)
        yield rows


def _capacities(problem: Problem, vehicle: str | None) -> Row:
    """What `vehicle` holds, or else what the fleet's vehicles hold."""
    fleet = problem.fleet
    holder = fleet.vehicle(vehicle) if vehicle and vehicle in fleet.names else fleet
    others = {f"capacity_{name}": holder.capacities.get(name) for name in problem.other_demands}
    return {"capacity": holder.capacity, **others}


def used_columns(rows: Sequence[Row]) -> list[str]:
    """The titles under which some row has a value. Those of a plan begin alike in every case."""
    titles = dict.fromkeys((*HISTORY_COLUMNS, *(title for row in rows for title in row)))
    is_plan = not rows or rows[0]["type"] == "unserved"
    needed = HISTORY_COLUMNS[:5] if is_plan else ()
    return [t for t in titles if t in needed or any(row.get(t) is not None for row in rows)]


def to_csv(rows: Sequence[Row]) -> bytes:
    titles = used_columns(rows)
    cells = ([_cell(row.get(title)) for title in titles] for row in rows)
    text = "".join(map(_line, (titles, *cells)))
    # Excel needs the mark of UTF-8.
    return text.encode("ascii" if text.isascii() else "utf-8-sig", errors="backslashreplace")


def _cell(value: Any) -> Any:
    if isinstance(value, float):
        return np.format_float_positional(value, trim="-")
    return escape(value) if isinstance(value, str) else value


def _line(cells: Sequence[Any]) -> str:
    # Before Python 3.13, csv quotes a carriage return only if its own lines end in one.
    buffer = io.StringIO()
    csv.writer(buffer, lineterminator="\r\n").writerow(cells)
    return buffer.getvalue().removesuffix("\r\n") + "\n"
