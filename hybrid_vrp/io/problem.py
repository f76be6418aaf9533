"""Reading a problem: orders or a VRPLIB file, with the caller's fleet and travel on top."""

import datetime
import os
from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, Unpack

import numpy as np

from hybrid_vrp.errors import InputError
from hybrid_vrp.fleet import Fleet
from hybrid_vrp.geometry import Rounding
from hybrid_vrp.history import History
from hybrid_vrp.io.cvrplib import read_vrplib
from hybrid_vrp.io.fleet import read_fleet_file
from hybrid_vrp.io.hints import Hints, check_hints
from hybrid_vrp.io.layout import share_hints
from hybrid_vrp.io.loading import capacities_of, fit_loads, vehicle_rules
from hybrid_vrp.io.loads import PLAIN, load_columns
from hybrid_vrp.io.orders import Orders, read_orders
from hybrid_vrp.io.sheets import Source, source_name
from hybrid_vrp.io.table import Table
from hybrid_vrp.io.times import shift_limits
from hybrid_vrp.io.travel import TravelSources, read_travel
from hybrid_vrp.problem import Problem

VRPLIB_SUFFIXES = (".vrp", ".txt")


def read_problem(
    source: Source,
    *,
    fleet: "Fleet | Source | None" = None,
    capacity: float | Mapping[str, float] | None = None,
    vehicles: int | None = None,
    use_all_vehicles: bool = False,
    max_route_length: float | None = None,
    shift: str | None = None,
    shift_length: str | float | None = None,
    open_routes: bool = False,
    distances: "Source | None" = None,
    durations: "Source | None" = None,
    roads: Any = None,
    speed: float | None = None,
    history: History | None = None,
    date: datetime.date | None = None,
    rounding: Rounding | None = None,
    note: Callable[[str], None] | None = None,
    **hints: Unpack[Hints],
) -> Problem:
    """Read a VRPLIB file (`.vrp`, `.txt`), or an orders table from any other file or a data frame.

    Parameters
    ----------
    fleet
        The vehicles, or a table of them, in place of the file's.
    capacity
        What a vehicle holds: a number, or one for each load, as in `{"weight": 900, "volume": 8}`.
    vehicles, use_all_vehicles, max_route_length, shift, shift_length, open_routes
        Limits for all vehicles. Like `capacity`, each replaces the file's, and holds on top of a
        named vehicle's own. Times are spelled as in a table: "08:00-17:00", "7h30". For a VRPLIB
        file, they are numbers in its own unit.
    distances, durations
        A matrix by stop id, or a table response of OSRM. One file may hold both.
    roads
        A street network: a GraphML file as OSMnx saves it, or a networkx graph.
    speed
        Distance an hour, in place of durations.
    history
        Supplies what the orders lack: known stops' coordinates, the depot, the usual capacity.
    date
        The day of the deliveries, in place of the file's.
    rounding
        For a VRPLIB file's `EUC_2D` distances, which are otherwise rounded half up.
    note
        Is told of each thing that was assumed or left unused.
    **hints
        What settles a table's doubts; see `Hints`.
    """
    check_hints(hints)
    if not isinstance(history, History | None):
        raise InputError("history must be a History; read_history makes one from a file.")
    travel = TravelSources(distances, durations, roads, speed)
    fleet_source = None if isinstance(fleet, Fleet) else fleet
    own_hints, fleet_hints, *travel_hints = share_hints(
        [[source], [fleet_source], [distances], [durations]], hints
    )
    fleet_table = None
    if fleet_source is not None:
        fleet, fleet_table = read_fleet_file(fleet_source, fleet_hints)
    assert isinstance(fleet, Fleet | None)
    held = _by_load(capacity)
    limits = {
        "vehicles": vehicles,
        "use_all_vehicles": use_all_vehicles or None,
        "max_route_length": max_route_length,
        "returns": False if open_routes else None,
    }
    given: dict[str, Any] = {name: value for name, value in limits.items() if value is not None}

    if is_vrplib(source):
        if travel.has_files:
            raise InputError(f"{source}: a VRPLIB file has its own distances; give orders instead.")
        problem = read_vrplib(source_name(source), rounding, hints.get("encoding"))
        fleet = fleet or problem.fleet
        given |= shift_limits(shift, shift_length, {"units": {"shift": "m", "max_duration": "m"}})
        given["capacity"] = held.pop(PLAIN, fleet.capacity)
        fleet = replace(fleet, capacities={**fleet.capacities, **held}, **given)
        return replace(
            problem, fleet=fleet, speed=problem.speed if speed is None else speed, date=date
        )

    if rounding not in (None, "none"):
        raise InputError(f'rounding "{rounding}" is for VRPLIB files; a table is never rounded.')
    orders = read_orders(source, own_hints, history, date)
    say = note or (lambda _: None)
    given |= shift_limits(shift, shift_length, hints)
    fleet = replace(fleet or Fleet(), **given)
    if not held and not capacities_of(fleet):
        held = orders.capacities() or _usual_capacity(orders, history, say)
    return _problem(orders, fleet, fleet_table, held, travel, travel_hints, say)


def is_vrplib(source: Source) -> bool:
    return isinstance(source, str | os.PathLike) and Path(source).suffix.lower() in VRPLIB_SUFFIXES


def _by_load(capacity: float | Mapping[str, float] | None) -> dict[str, float]:
    if not isinstance(capacity, Mapping):
        return {} if capacity is None else {PLAIN: capacity}
    names = (str(name).lower().removeprefix("demand_") for name in capacity)
    return {PLAIN if n == "demand" else n: q for n, q in zip(names, capacity.values(), strict=True)}


def _usual_capacity(
    orders: Orders, history: History | None, say: Callable[[str], None]
) -> dict[str, float]:
    if not load_columns(orders.table.columns):
        if unknown := orders.table.part().unknown:
            say(f'No load is read; if "{unknown[0]}" or another is one, name it with --column.')
        return {}
    try:
        usual = history and history.usual_capacity(orders.date)
    except InputError as error:
        raise InputError(f"{str(error).rstrip('.')}, with --capacity or --fleet.") from error
    if usual:
        say(f"Using capacity {usual:.12g}, as in the history; --capacity sets another.")
    return {PLAIN: usual} if usual else {}


def _problem(
    orders: Orders,
    fleet: Fleet,
    fleet_table: Table | None,
    held: dict[str, float],
    sources: TravelSources,
    travel_hints: list[Hints],
    say: Callable[[str], None],
) -> Problem:
    for table in (orders.table, fleet_table):
        if table is not None and (unknown := table.part().unknown):
            say(f"Not read in {table.name}: {', '.join(unknown)}.")
    if not orders.ids[0]:
        raise orders.visits.no_depot()
    fleet, demands, other_demands = fit_loads(orders, fleet, held, fleet_table, say)
    rules = vehicle_rules(orders, fleet)
    matrix, durations = read_travel(orders, sources, travel_hints, fleet_table, say)
    has_times = durations is not None or sources.speed is not None
    if not has_times and (fleet.has_shifts or orders.windows is not None):
        raise InputError(
            f"{orders.table.name}: {'shifts' if fleet.has_shifts else 'time windows'} need "
            "travel times; give --speed, --durations, or --roads with a time for every street."
        )
    if not has_times and orders.service_times.any():
        say("Service times limit nothing here; with --speed, the plan shows its times.")
    unplaced = np.isnan(orders.coordinates[:, 0])
    if unplaced.any() and not unplaced.all():
        say(f'"{orders.ids[unplaced.argmax()]}" has no coordinates, so only the matrix is used.')
    elif orders.num_recalled:
        say(f"Coordinates from the history: {orders.num_recalled} of {len(orders.ids)} places.")
    try:
        return Problem(
            None if unplaced.any() else orders.coordinates,
            demands,
            fleet,
            ids=orders.ids,
            geographic=orders.geographic and not unplaced.any(),
            matrix=matrix,
            service_times=orders.service_times,
            other_demands=other_demands,
            windows=orders.windows,
            durations=durations,
            speed=sources.speed,
            clock_times=has_times or bool(orders.service_times.any()),
            pinned=rules["pinned"],
            barred=rules["barred"],
            zones=orders.zones(),
            date=orders.date,
            name=Path(orders.table.name).name if orders.table.part().sheet.names else "",
        )
    except InputError as error:
        raise InputError(f"{orders.table.name}: {error}") from error
