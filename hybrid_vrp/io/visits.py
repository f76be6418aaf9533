"""What histories, orders and plans share: rows that each name a stop, and some the depot."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np

from hybrid_vrp.errors import InputError
from hybrid_vrp.geometry import Floats, Ints
from hybrid_vrp.history import History
from hybrid_vrp.io.dates import dates, with_named_dates
from hybrid_vrp.io.header import simplify
from hybrid_vrp.io.hints import Hints
from hybrid_vrp.io.layout import read_table
from hybrid_vrp.io.loads import load_columns
from hybrid_vrp.io.sheets import Source
from hybrid_vrp.io.table import Column, Mask, Table
from hybrid_vrp.io.titles import LOADS, VISITS
from hybrid_vrp.io.values import numbers, text, texts

AXES = ("lat", "lon", "x", "y")
COLUMNS = (
    *("date", "stop", "type", "zone", *AXES, *LOADS),
    *("capacity", *(f"capacity_{name}" for name in LOADS[1:])),
)
# The second group marks the depot only if no row is in the first: a customer can be a warehouse.
DEPOT_TYPES = ({"depot", "start", "end", "reload"}, {"warehouse", "hub", "dc"})
BREAKS = {"break", "lunch", "lunchbreak", "lunch break", "restbreak", "rest break", "pause"}
TOTALS = {"total", "totals", "subtotal", "grand total", "sum"}
_POINT = re.compile(r"\s*([-+]?\d+(?:\.\d*)?)\s*[,; ]\s*([-+]?\d+(?:\.\d*)?)\s*")


@dataclass(frozen=True)
class Visits:
    """The rows of `table`, parsed. Coordinates that a row does not give are NaN.

    Attributes
    ----------
    axes
        The names of the coordinates, or None if the table has none.
    days
        The ordinal of each row's date, or 0.
    depot_place
        The depot's coordinates, if the hints give them.
    num_skipped
        How many rows were no visits.
    """

    table: Table
    ids: Column
    is_depot: Mask
    axes: tuple[str, str] | None
    coordinates: Floats
    days: Ints
    zones: Column
    depot_place: Floats | None
    num_skipped: int

    def check_places(self, same_as: Ints, tolerance: float = 0.0) -> None:
        """Refuse a row that lies elsewhere than the row which `same_as` gives for it."""
        apart = np.abs(self.coordinates - self.coordinates[same_as]).max(axis=1) > tolerance

        def cause(row: int) -> str:
            other = self.table.place(same_as[row], row)
            if self.is_depot[row]:
                return f"the depot is not where {other} has it, and only one is supported"
            return f'stop "{self.ids[row]}" is not where {other} has it; an id names one place'

        self.table.refuse(apart, cause)

    def no_depot(self) -> InputError:
        if (given := self.table.hints.get("depot")) is not None:
            return InputError(
                f'{self.table.name}: --depot "{given}" is neither the id of a stop nor a place '
                "such as 50.85,4.35."
            )
        return InputError(
            f"{self.table.name}: no row is the depot; give its id or its place, "
            "as in --depot D1 or --depot 50.85,4.35."
        )


def read_visits(
    source: Source,
    more_columns: Collection[str],
    hints: Hints,
    needs: Sequence[Collection[str]],
    history: History | None = None,
) -> Visits:
    """The ids of a `history` tell the depot, if nothing else does, and stops from filler."""
    days_before = history.days if history else ()
    known = {stop for day in days_before for stop in day.problem.ids}
    whole = read_table(source, VISITS, (*COLUMNS, *more_columns), hints, needs)
    table = stop_rows(with_named_dates(whole), known, skip_unserved="arrival" in more_columns)
    ids, days = texts(table, "stop"), dates(table, "date")
    table.refuse(~ids.filled, "the stop has no id")
    depot_id, depot_place = _given_depot(hints, ids)
    marked = ids.map(lambda stop: stop == depot_id)
    for rows, alike in table.by_style():
        marked[rows] |= _marked_depots(alike, days[rows])
    # A warehouse can be a customer, where the depot is given or the history served it.
    loosely = table["type"].map(lambda kind: simplify(kind) in DEPOT_TYPES[1])
    if loosely.any():
        is_given = depot_id is not None
        customers = {stop for day in days_before for stop in day.problem.ids[1:]}
        marked &= ~(loosely & ids.map(lambda s: s != depot_id and (is_given or s in customers)))
    if not marked.any() and depot_id is None and days_before:
        marked = ids.map(lambda stop: stop == days_before[-1].problem.ids[0])
    is_depot = np.isin(ids.codes, ids.codes[marked])
    if is_depot.all():
        raise InputError(f"{table.name}: there are no stops besides the depot.")
    axes = _axes(table)
    coordinates = _coordinates(table, ids, axes) if axes else np.full((len(table), 2), np.nan)
    zones, skipped = texts(table, "zone"), len(whole) - len(table)
    return Visits(table, ids, is_depot, axes, coordinates, days, zones, depot_place, skipped)


def stop_rows(table: Table, known: Collection[str], skip_unserved: bool) -> Table:
    """Without the rows that are no visit: empty ones, breaks, comments, units and totals.

    A customer can be called Total. It is one if it has a place or a type, or is among `known`.
    """

    def says(rows: Table, name: str, words: Collection[str]) -> Mask:
        return rows[name].map(lambda cell: str(cell).lower().rstrip(":") in words)

    def holds(rows: Table, names: Collection[str], digits: str) -> Mask:
        found = [rows[name].map(lambda cell: bool(re.search(digits, str(cell)))) for name in names]
        return np.any([np.zeros(len(rows), bool), *found], axis=0)

    table.require("stop")
    is_break = table["type"].map(lambda kind: simplify(kind) in BREAKS)
    is_stop = table["type"].map(lambda kind: simplify(kind) in ("delivery", "depot", "unserved"))
    is_stop = (is_stop & table["stop"].filled) | table["stop"].map(known.__contains__)
    filler = is_break | (says(table, "stop", {"", *BREAKS, *TOTALS}) & ~is_stop)
    rows = table.select(filler)
    placed = holds(rows, AXES, r"\d")
    loaded = holds(rows, load_columns(table.columns).values(), r"^[^a-zA-Z]*[1-9]")
    is_total = np.any([says(rows, name, TOTALS) for name in rows.columns], axis=0)
    is_total &= ~(placed & rows["stop"].filled)
    filler[filler] = is_total | (~loaded & (is_break[filler] | ~placed))
    if skip_unserved:
        unserved = table["type"].map(lambda kind: simplify(kind) == "unserved")
        filler |= unserved & ~table["route"].filled
    if filler.all():
        raise InputError(f"{table.name}: there are no stops under the column titles.")
    return table.select(~filler)


def _given_depot(hints: Hints, ids: Column) -> tuple[str | None, Floats | None]:
    given = hints.get("depot")
    if isinstance(given, tuple | list):
        given = ",".join(map(str, given))
    if given is None:
        return None, None
    if text(given) not in ids.values and (point := _POINT.fullmatch(text(given))):
        return None, np.array(point.groups(), dtype=float)
    return text(given), None


def _marked_depots(table: Table, days: Ints) -> Mask:
    for types in DEPOT_TYPES:
        marked = table["type"].map(lambda kind: simplify(kind) in types)  # noqa: B023
        if marked.any():
            return marked
    stops = table["stop"]
    if (named := stops.map(lambda stop: simplify(stop) == "depot")).any():
        return named
    # One place that is number 0 of every route, and that a day comes back to.
    opening = np.unique(stops.codes[table["sequence"].map(lambda cell: text(cell) == "0")])
    rows = np.isin(stops.codes, opening)
    return rows & (len(opening) == 1 and len(np.unique(days[rows])) < rows.sum())


def _axes(table: Table) -> tuple[str, str] | None:
    if all(axis in table for axis in AXES):
        chosen = table.hints.get("columns") or {}
        if ("lat" in chosen) == ("x" in chosen):
            raise InputError(
                f"{table.name}: both lat, lon and x, y are given; "
                f'choose with --column lat="{table.title("lat")}" or x="{table.title("x")}".'
            )
        return ("lat", "lon") if "lat" in chosen else ("x", "y")
    pairs = [("lat", "lon"), ("x", "y")]
    axes = max(pairs, key=lambda pair: sum(map(table.__contains__, pair)))
    lacking = [axis for axis in axes if axis not in table]
    if len(lacking) == 1:
        raise table.missing(lacking[0])
    return None if lacking else axes


def _coordinates(table: Table, ids: Column, axes: tuple[str, str]) -> Floats:
    points = np.column_stack([numbers(table, axis) for axis in axes])
    for side, axis in enumerate(axes):
        _check_axis(table, ids, axis, points[:, side], points[:, 1 - side])
    given = points[~np.isnan(points[:, 0])]
    if axes[0] == "lat" and len(given) and np.abs(np.median(given, axis=0)).max() > 1:
        table.refuse(
            np.abs(points).max(axis=1) == 0,
            lambda row: (
                f'stop "{ids[row]}" is at lat 0, lon 0, which means that it was not located'
            ),
        )
    return points


def _check_axis(table: Table, ids: Column, axis: str, values: Floats, other: Floats) -> None:
    table.refuse(
        np.isnan(values) & ~np.isnan(other), lambda row: f'stop "{ids[row]}" has no {axis}'
    )
    limit = {"lat": 90, "lon": 180}.get(axis, 1e12)
    table.refuse(
        np.abs(values) > limit,
        lambda row: f"{axis} must be within ±{limit:g}, not {table[axis][row]}",
    )
