"""What the history and orders tables share: rows that each name a stop, its place and demand."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from hybrid_vrp.errors import InputError
from hybrid_vrp.geometry import Floats, Ints
from hybrid_vrp.io.header import simplify
from hybrid_vrp.io.table import Column, Mask, Source, Table, read_table
from hybrid_vrp.io.values import numbers, texts

COLUMNS = ("date", "stop", "type", "lat", "lon", "x", "y", "demand", "capacity", "zone")
DEPOT_TYPES = {"depot", "warehouse", "hub", "dc", "start", "end", "reload"}
BREAK_TYPES = {"break", "lunch", "lunchbreak", "pause", "rest", "wait"}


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

    @property
    def geographic(self) -> bool:
        return "lat" in self.table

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
    is_depot = table["type"].map(lambda kind: simplify(kind) in DEPOT_TYPES)
    if not is_depot.any():
        is_depot = ids.map(lambda stop: stop.lower() in ("depot", "dépôt"))
    if not is_depot.any():
        raise InputError(f'{table.name}: no row is the depot; give it "depot" in a type column.')
    table.refuse(~ids.filled, "the stop has no id")
    is_depot = np.isin(ids.codes, ids.codes[is_depot])
    if is_depot.all():
        raise InputError(f"{table.name}: there are no stops besides the depot.")

    coordinates = np.column_stack([_coordinate(table, ids, axis) for axis in axes])
    demands, capacities = _amounts(table, "demand"), _amounts(table, "capacity")
    return Visits(table, ids, is_depot, coordinates, demands, capacities, texts(table, "zone"))


def _axes(table: Table) -> tuple[str, str]:
    if all(axis in table for axis in ("lat", "lon", "x", "y")):
        raise InputError(f"{table.name}: both lat, lon and x, y are given; keep one pair.")
    axes = ("lat", "lon") if table.require("lat", "lon", "x", "y") in ("lat", "lon") else ("x", "y")
    return table.require(axes[0]), table.require(axes[1])


def _is_filler(table: Table, axes: tuple[str, str]) -> Mask:
    """Rows that are no visit: empty ones, breaks, comments and totals."""
    placed = table[axes[0]].filled | table[axes[1]].filled
    filler = table["type"].map(lambda kind: simplify(kind) in BREAK_TYPES)
    if not placed.all():
        rest = table.select(~placed)
        words = BREAK_TYPES | {"total", "totals", "subtotal", "grandtotal", "sum"}
        marked = [c.map(lambda cell: simplify(cell) in words) for c in rest.columns.values()]
        blank = ~rest["stop"].filled & ~rest["demand"].filled
        filler[~placed] |= blank | np.any(marked, axis=0)
    return filler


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
