"""What the history and orders tables share: rows that each name a stop, its place and demand."""

import datetime
import re
from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from hybrid_vrp.errors import InputError
from hybrid_vrp.geometry import Floats, Ints
from hybrid_vrp.io.header import simplify
from hybrid_vrp.io.table import Column, Mask, Source, Table, read_table
from hybrid_vrp.io.values import numbers, texts
from hybrid_vrp.problem import Fleet, Problem

COLUMNS = ("date", "stop", "type", "lat", "lon", "x", "y", "demand", "capacity", "zone")
# The second group marks the depot only if no row is in the first: a customer can be a warehouse.
DEPOT_TYPES = ({"depot", "start", "end", "reload"}, {"warehouse", "hub", "dc"})
BREAKS = {"break", "lunch", "lunchbreak", "restbreak", "pause"}
TOTALS = {"total", "totals", "subtotal", "grand total", "sum"}


@dataclass(frozen=True)
class Visits:
    """The rows of `table`, parsed. A blank demand or capacity is NaN."""

    table: Table
    ids: Column
    is_depot: Mask
    coordinates: Floats
    demands: Floats
    capacities: Floats
    zones: Column

    def problem(
        self,
        rows: Ints,
        demands: Floats,
        capacity: float | None,
        date: datetime.date | None,
        name: str = "",
    ) -> Problem:
        """The problem whose nodes have the ids, places and zones of `rows`."""
        return Problem(
            self.coordinates[rows],
            demands,
            Fleet(capacity),
            ids=self.ids.take(rows),
            geographic="lat" in self.table,
            zones=self.zones.take(rows) if "zone" in self.table else None,
            date=date,
            name=name,
        )

    def check_places(self, same_as: Ints, tolerance: float = 0.0) -> None:
        """Refuse a row that lies elsewhere than the row which `same_as` gives for it."""
        apart = np.abs(self.coordinates - self.coordinates[same_as]).max(axis=1) > tolerance

        def cause(row: int) -> str:
            other = self.table.labels[same_as[row]]
            if self.is_depot[row]:
                return f"the depot is not where row {other} has it, and only one is supported"
            return f'stop "{self.ids[row]}" is not where row {other} has it; an id names one place'

        self.table.refuse(apart, cause)


def read_visits(source: Source, more_columns: Collection[str]) -> Visits:
    table = read_table(source, (*COLUMNS, *more_columns))
    table.require("stop")
    axes = _axes(table)
    table = table.select(~_is_filler(table, axes))
    if not len(table):
        raise InputError(f"{table.name}: there are no stops under the column titles.")

    ids = texts(table, "stop")
    table.refuse(~ids.filled, "the stop has no id")
    is_depot = np.isin(ids.codes, ids.codes[_depot_rows(table, ids)])
    if is_depot.all():
        raise InputError(f"{table.name}: there are no stops besides the depot.")

    coordinates = np.column_stack([_coordinate(table, ids, axis) for axis in axes])
    if axes[0] == "lat" and np.abs(np.median(coordinates, axis=0)).max() > 1:
        table.refuse(
            np.abs(coordinates).max(axis=1) == 0,
            lambda row: (
                f'stop "{ids[row]}" is at lat 0, lon 0, which means that it was not located'
            ),
        )
    demands, capacities = _amounts(table, "demand"), _amounts(table, "capacity")
    return Visits(table, ids, is_depot, coordinates, demands, capacities, texts(table, "zone"))


def _axes(table: Table) -> tuple[str, str]:
    if all(axis in table for axis in ("lat", "lon", "x", "y")):
        raise InputError(f"{table.name}: both lat, lon and x, y are given; keep one pair.")
    axes = ("lat", "lon") if table.require("lat", "lon", "x", "y") in ("lat", "lon") else ("x", "y")
    return table.require(axes[0]), table.require(axes[1])


def _is_filler(table: Table, axes: tuple[str, str]) -> Mask:
    """Rows that are no visit: empty ones, breaks, comments, units and totals."""

    def says(rows: Table, name: str, words: Collection[str]) -> Mask:
        return rows[name].map(lambda cell: str(cell).lower().rstrip(":") in words)

    def holds(rows: Table, name: str, digits: str) -> Mask:
        return rows[name].map(lambda cell: bool(re.search(digits, str(cell))))

    is_break = table["type"].map(lambda kind: simplify(kind) in BREAKS)
    filler = is_break | says(table, "stop", {"", *BREAKS, *TOTALS})
    rows = table.select(filler)
    placed = holds(rows, axes[0], r"\d") | holds(rows, axes[1], r"\d")
    loaded = holds(rows, "demand", "[1-9]")
    is_total = np.any([says(rows, name, TOTALS) for name in rows.columns], axis=0)
    is_total &= ~(placed & rows["stop"].filled)  # a customer can be called Total
    filler[filler] = is_total | (~loaded & (is_break[filler] | ~placed))
    return filler


def _depot_rows(table: Table, ids: Column) -> Mask:
    kinds = table["type"].map(simplify, str)
    for types in DEPOT_TYPES:
        if (marked := np.isin(kinds, list(types))).any():
            return marked
    if (named := ids.map(lambda stop: stop.lower() in ("depot", "dépôt"))).any():
        return named
    raise InputError(f'{table.name}: no row is the depot; give it "depot" in a type column.')


def _coordinate(table: Table, ids: Column, axis: str) -> Floats:
    values = numbers(table, axis)
    table.refuse(np.isnan(values), lambda row: f'stop "{ids[row]}" has no {axis}')
    limit = {"lat": 90, "lon": 180}.get(axis, 1e12)
    table.refuse(
        np.abs(values) > limit,
        lambda row: f"{axis} must be within ±{limit:g}, not {table[axis][row]}",
    )
    return values


def _amounts(table: Table, name: str) -> Floats:
    values = numbers(table, name)
    table.refuse(values < 0, lambda row: f"{name} must be 0 or more, not {table[name][row]}")
    return values
