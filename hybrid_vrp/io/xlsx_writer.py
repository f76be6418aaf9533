"""A plan as a workbook: a sheet of visits that reads back, and a summary."""

import datetime
import io
from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from xlsxwriter import Workbook

from hybrid_vrp.errors import InputError
from hybrid_vrp.io.csv_writer import Row, ShowTime, plan_rows, route_name, used_columns
from hybrid_vrp.io.text import escape, unescape
from hybrid_vrp.plan import Plan

LONGEST_CELL = 32_767  # characters
COLUMN_WIDTHS = (11, 48)  # the least and the most, in characters
STYLES: dict[str, dict[str, Any]] = {
    "title": {"bold": True, "bottom": 1, "bg_color": "#EEF1F5"},
    "text": {"num_format": "@"},  # so that what is typed into the cell later stays text too
    "date": {"num_format": "yyyy-mm-dd", "align": "left"},
    "time": {"num_format": "[hh]:mm"},
    "number": {},
    "amount": {"num_format": "#,##0.00"},
    "share": {"num_format": "0.0%"},
}
# The style of the numbers under or beside these titles.
NUMBER_STYLES = {
    **dict.fromkeys(("distance", "cost", "shortest plan's distance"), "amount"),
    **dict.fromkeys(("over the shortest plan", "arcs driven before"), "share"),
}


def plan_xlsx(plan: Plan) -> bytes:
    def show_time(time: float) -> datetime.timedelta | float:
        return datetime.timedelta(minutes=round(time)) if plan.problem.clock_times else time

    visits, routes = _visits(plan, show_time), _routes(plan, show_time)
    buffer = io.BytesIO()
    with Workbook(buffer, {"in_memory": True}) as book:
        styles = {name: book.add_format(style) for name, style in STYLES.items()}
        _Sheet(book, "Plan", styles).table(used_columns(visits), visits, filters=True)
        summary = _Sheet(book, "Summary", styles)
        titles = dict.fromkeys(title for row in routes for title in row)
        summary.table([t for t in titles if any(row[t] is not None for row in routes)], routes)
        totals = [pair for pair in _totals(plan).items() if pair[1] is not None]
        for row, (title, value) in enumerate(totals, start=len(routes) + 2):
            summary.write(row, 0, title)
            summary.write(row, 1, value, NUMBER_STYLES.get(title))
    return buffer.getvalue()


def _visits(plan: Plan, show_time: ShowTime) -> list[Row]:
    """The rows of the plan's CSV, with the reason of the arc into each stop, and its change."""
    reasons = {arc.target: arc.reason for route in plan.routes for arc in route.arcs}
    changes = asdict(plan.changes) if plan.changes else {}
    change_of = {stop: kind for kind, stops in changes.items() for stop in stops}
    rows = plan_rows(plan, show_time)
    for row in rows:
        if row["type"] != "depot":
            row.setdefault("reason", reasons.get(row["stop"]))
            row["change"] = change_of.get(row["stop"])
    return rows


def _routes(plan: Plan, show_time: ShowTime) -> list[Row]:
    rows = []
    for index, route in enumerate(plan.routes):
        vehicle, times = plan.problem.fleet.vehicle(route.vehicle), route.schedule
        row: Row = {"route": route_name(index), "vehicle": route.vehicle or None}
        row |= {"visits": len(route.stops), "load": route.load, "capacity": vehicle.capacity}
        for name, load in route.other_loads.items():
            row |= {f"load_{name}": load, f"capacity_{name}": vehicle.capacities.get(name)}
        row |= {"distance": route.distance, "cost": route.cost}
        for name in ("start", "end", "duration"):
            row[name] = times and show_time(getattr(times, name))
        rows.append(row | {"returns": "yes" if route.returns else "no"})
    return rows


def _totals(plan: Plan) -> Row:
    return {
        "planned for": plan.problem.date,
        "routes": len(plan.routes),
        "stops served": plan.problem.num_stops - len(plan.unserved),
        "stops not served": len(plan.unserved),
        "distance": plan.distance,
        "cost": plan.cost,
        "shortest plan's distance": plan.shortest_distance,
        "over the shortest plan": plan.detour,
        "arcs driven before": plan.familiar_share,
        "dropped in replanning": (plan.changes and ", ".join(plan.changes.dropped)[:LONGEST_CELL])
        or None,
    }


class _Sheet:
    """A worksheet whose cells take their type from their values, and whose columns fit them."""

    def __init__(self, book: Workbook, name: str, styles: dict[str, Any]) -> None:
        self.sheet, self.styles = book.add_worksheet(name), styles
        self.widths: dict[int, int] = {}
        self.sheet.ignore_errors({"number_stored_as_text": "A1:XFD1048576"})
        self.sheet.set_landscape()
        self.sheet.fit_to_pages(1, 0)

    def table(self, titles: Sequence[str], rows: Sequence[Row], filters: bool = False) -> None:
        for column, title in enumerate(titles):
            self.write(0, column, title, "title")
            for number, row in enumerate(rows, start=1):
                self.write(number, column, row.get(title), NUMBER_STYLES.get(title))
        self.sheet.freeze_panes(1, 0)
        self.sheet.repeat_rows(0)
        if filters:
            self.sheet.autofilter(0, 0, len(rows), len(titles) - 1)

    def write(self, row: int, column: int, value: Any, style: str | None = None) -> None:
        if isinstance(value, str):
            self._write_text(row, column, value, self.styles[style or "text"])
        elif isinstance(value, datetime.date | datetime.timedelta):
            kind = "date" if isinstance(value, datetime.date) else "time"
            self.sheet.write_datetime(row, column, value, self.styles[kind])
        elif value is not None:
            self.sheet.write_number(row, column, float(value), self.styles[style or "number"])
        least, most = COLUMN_WIDTHS
        width = min(max(least, len(value) + 4 if isinstance(value, str) else 0), most)
        if width > self.widths.get(column, 0):
            self.widths[column] = width
            self.sheet.set_column(column, column, width)

    def _write_text(self, row: int, column: int, text: str, style: Any) -> None:
        # A text cell is never run, so only what the readers would unescape needs escaping.
        text = text if unescape(text) == text else escape(text)
        text = text.encode(errors="backslashreplace").decode()
        if len(text) > LONGEST_CELL:
            raise InputError(f'"{text[:20]}..." is too long for the cell of a workbook.')
        if text.startswith("<r>") and text.endswith("</r>"):  # XlsxWriter would take it for XML
            self.sheet.write_rich_string(row, column, text[0], text[1], text[2:], style)
        else:
            self.sheet.write_string(row, column, text, style)
