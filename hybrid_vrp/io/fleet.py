"""Reading a fleet table: one row a vehicle, or a row for several that are alike."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple, Unpack

import numpy as np

from hybrid_vrp.errors import InputError
from hybrid_vrp.fleet import Fleet, Vehicle
from hybrid_vrp.geometry import Floats
from hybrid_vrp.io.hints import Hints
from hybrid_vrp.io.layout import read_table
from hybrid_vrp.io.limits import MAX_VEHICLES, check_limit
from hybrid_vrp.io.loads import PLAIN, capacity_columns
from hybrid_vrp.io.refusals import IN_FLEETS, refuse_unread
from hybrid_vrp.io.sheets import Source
from hybrid_vrp.io.table import Column, Table
from hybrid_vrp.io.times import durations, spans
from hybrid_vrp.io.titles import FLEET
from hybrid_vrp.io.units import LENGTHS, stated_unit
from hybrid_vrp.io.values import amounts, answers, texts
from hybrid_vrp.io.visits import TOTALS

NEEDS = (("name", "count"), ("count", "fixed_cost", "distance_cost", "capacity", "shift_start"))
REMARK_WORDS = 4  # or more, alone in a row, are no name: "Page 1 of 2"
_CURRENCY = re.compile(r"(?i)[€$£¥]|\b(eur|usd|gbp|chf)\b")


class FleetFile(NamedTuple):
    """A fleet, and the table whose titles tell in which units it is."""

    fleet: Fleet
    table: Table


def read_fleet(source: Source, **hints: Unpack[Hints]) -> Fleet:
    """Read named vehicles from a table. `Hints` lists the keyword arguments.

    A row with `count` 3 and the name "Van" gives "Van 1", "Van 2" and "Van 3". Times are minutes,
    and distances in a stated unit become kilometres.
    """
    return read_fleet_file(source, hints).fleet


def read_fleet_file(source: Source, hints: Hints) -> FleetFile:
    table = read_table(source, FLEET, FLEET.patterns, hints, NEEDS)
    table.require("name", "count")
    if len(table.columns) == 1 and table.part().unknown:
        raise table.missing("capacity")
    refuse_unread(table, IN_FLEETS)
    table = _vehicle_rows(table)
    names, counts = texts(table, "name"), _counts(table)
    if "name" in table:
        table.refuse(~names.filled, "the vehicle has no name")
    vehicles: dict[str, Vehicle] = {}
    for row, limits in enumerate(_limits(table)):
        for number in range(1, counts[row] + 1):
            name = f"{names[row]} {number}" if counts[row] > 1 else names[row]
            name = name if "name" in table else f"Vehicle {len(vehicles) + 1}"
            if name in vehicles:
                raise table.error(row, f'vehicle "{name}" is listed twice')
            try:
                vehicles[name] = Vehicle(name, **limits)
            except InputError as error:
                raise table.error(row, str(error).removesuffix(".")) from error
    if not vehicles:
        raise InputError(f"{table.name}: no vehicle is available.")
    return FleetFile(Fleet.of(vehicles.values()), table)


def length_unit(table: Table, column: str) -> float | None:
    return stated_unit(table.title(column), LENGTHS) if column in table else None


def _vehicle_rows(table: Table) -> Table:
    """Without empty rows, totals, units, and remarks that stand alone."""
    others = [table[name] for name in table.columns if name != "name"]
    if not others:
        keep = table["name"].filled
    else:
        numeric = [
            column.map(lambda cell: bool(re.match(r"\W*\d", str(cell)))) for column in others
        ]
        filled = np.any([column.filled for column in others], axis=0)
        alone = table["name"].map(lambda cell: 0 < len(str(cell).split()) < REMARK_WORDS)
        keep = np.any(numeric, axis=0) | (table["name"].filled & filled) | alone
    keep &= ~table["name"].map(lambda cell: str(cell).lower().rstrip(":") in TOTALS)
    if not keep.any():
        raise InputError(f"{table.name}: there are no vehicles under the column titles.")
    return table.select(keep)


def _counts(table: Table) -> list[int]:
    counted = "count" if "count" in table else "available"
    if counted == "available" and not any(re.match(r"\d", str(c)) for c in table[counted].values):
        return answers(table, "available", blank=True).astype(int).tolist()
    counts = np.nan_to_num(amounts(table, counted), nan=1)
    table.refuse(counts % 1 > 0, lambda row: f"count must be whole, not {table[counted][row]}")
    if counted == "count":
        counts *= answers(table, "available", blank=True)
    check_limit(table.name, counts.sum(), MAX_VEHICLES, "vehicles")
    return counts.astype(int).tolist()


def _limits(table: Table) -> Iterator[dict[str, Any]]:
    """Each row's arguments for `Vehicle`."""
    per_km = length_unit(table, "distance_cost") or 1
    start, end = spans(table, "shift").T
    columns = {
        "fixed_cost": _money(table, "fixed_cost"),
        "distance_cost": _needed(table, "distance_cost", _money(table, "distance_cost")) / per_km,
        "shift_start": start,
        "shift_end": end,
        "max_duration": durations(table, "max_duration"),
        "max_route_length": amounts(table, "max_route_length")
        * (length_unit(table, "max_route_length") or 1),
    }
    returns = answers(table, "returns", blank=True) & ~answers(table, "open", blank=False)
    held = {
        name: _needed(table, column, amounts(table, column))
        for name, column in capacity_columns(table.columns).items()
    }
    for row in range(len(table)):
        capacities = _given(held, row)
        own = {"capacity": capacities.pop(PLAIN, None), "returns": bool(returns[row])}
        yield _given(columns, row) | own | {"capacities": capacities}


def _given(columns: dict[str, Floats], row: int) -> dict[str, Any]:
    return {name: float(v[row]) for name, v in columns.items() if not np.isnan(v[row])}


def _needed(table: Table, column: str, values: Floats) -> Floats:
    """A blank among numbers has no safe meaning for a capacity or a rate."""
    if not np.isnan(values).all():
        table.refuse(np.isnan(values), f'"{table.title(column)}" is blank for this vehicle')
    return values


def _money(table: Table, name: str) -> Floats:
    column = table[name]
    bare = [_CURRENCY.sub("", c).strip() if isinstance(c, str) else c for c in column.values]
    return amounts(table.with_column(name, Column(bare, column.codes)), name)
