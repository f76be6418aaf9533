"""Reading a history table: the routes of past days."""

import datetime
import re
from itertools import pairwise

import numpy as np

from hybrid_vrp.geometry import Floats, Ints
from hybrid_vrp.history import Day, History
from hybrid_vrp.io.table import Column, Mask, Source
from hybrid_vrp.io.values import dates, numbers, texts, times
from hybrid_vrp.io.visits import Visits, read_visits
from hybrid_vrp.problem import Fleet, Problem

# Two visits to a stop may be logged this far apart, as a share of the width of the served area.
PLACE_TOLERANCE = 0.01


def read_history(source: Source) -> History:
    """Read past routes, one row a visit, from a CSV file, a workbook or a data frame.

    The columns are `date, route, sequence, stop`, then `lat, lon` or `x, y`, and optionally
    `type, demand, capacity, vehicle, zone`. The order of the rows has no effect: each day lists
    its stops by id and its routes by name.
    """
    visits = read_visits(source, ("route", "sequence", "arrival", "vehicle"))
    table = visits.table
    days = dates(table, table.require("date"))
    table.refuse((days == 0) & ~visits.is_depot, "the date is missing")
    routes, vehicles = _routes(visits, days)
    order = _driving_order(visits, routes)

    # One node for each day and stop, sorted so that a day's depot comes first.
    stops = np.where(visits.is_depot, 0, visits.ids.codes + 1)
    first, nodes = _groups(days[order], stops[order])
    node_rows, row_nodes = order[first], nodes[np.argsort(order)]
    visits.check_places(node_rows[row_nodes], PLACE_TOLERANCE * _width(visits.coordinates))
    demands = np.bincount(nodes, np.where(visits.is_depot, 0, np.nan_to_num(visits.demands))[order])

    # A trip is a run of stops on one route; a depot row ends it.
    is_stop = ~visits.is_depot[order]
    starts_trip = _changes(routes[order]) | _changes(is_stop)
    is_visit = is_stop & (starts_trip | _changes(nodes))  # orders in a row for a stop are one visit
    trip_rows = order[is_stop & starts_trip]
    trips = np.split(nodes[is_visit], np.flatnonzero(starts_trip[is_visit])[1:])

    ids = np.array(visits.ids.values, dtype=object)[visits.ids.codes]
    zones = np.array(visits.zones.values, dtype=object)[visits.zones.codes]
    sorted_days, node_days, trip_days = days[order], days[node_rows], days[trip_rows]
    history = []
    for start, end in pairwise([*np.flatnonzero(_changes(trip_days)).tolist(), len(trips)]):
        day = trip_days[start]
        low, high = np.searchsorted(node_days, (day, day + 1))
        low += visits.is_depot[node_rows[low]]
        depot = node_rows[low - 1] if low and node_days[low - 1] == day else None
        rows = np.append(
            _only_depot(visits, days, day) if depot is None else depot, node_rows[low:high]
        )
        capacities = visits.capacities[order[slice(*np.searchsorted(sorted_days, (day, day + 1)))]]
        problem = Problem(
            visits.coordinates[rows],
            np.append(0.0, demands[low:high]),
            Fleet(float(np.fmax.reduce(capacities, initial=0.0)) or None),
            ids=ids[rows].tolist(),
            geographic=visits.geographic,
            zones=zones[rows].tolist() if "zone" in table else None,
            date=datetime.date.fromordinal(day),
        )
        names = tuple(vehicles[row] for row in trip_rows[start:end])
        driven = [(trip - low + 1).tolist() for trip in trips[start:end]]
        history.append(Day(problem, driven, names if any(names) else None))
    return History(history)


def _routes(visits: Visits, days: Ints) -> tuple[Ints, Column]:
    """Number the routes in order of date and name, and find each row's vehicle."""
    table = visits.table
    names = texts(table, table.require("route", "vehicle"), key=_natural)
    table.refuse(~names.filled & ~visits.is_depot, "the route is missing")
    _, routes = _groups(days, names.codes)
    # A vehicle may be named on just one row of its route. Vehicles may also share a route name.
    vehicles = texts(table, "vehicle", key=_natural)
    last = np.zeros(len(table), dtype=np.int64)
    np.maximum.at(last, routes, vehicles.codes)
    codes = np.where(vehicles.filled, vehicles.codes, last[routes])
    return _groups(routes, codes)[1], Column(vehicles.values, codes)


def _driving_order(visits: Visits, routes: Ints) -> Ints:
    """The rows, sorted by route and by their place in it."""
    table, ids = visits.table, visits.ids
    name = table.require("sequence", "arrival")
    places = numbers(table, name) if name == "sequence" else times(table, name)
    table.refuse(np.isnan(places) & ~visits.is_depot, f"the {name} is missing")
    order = np.lexsort((ids.codes, ~visits.is_depot, places, routes))
    if name == "sequence":
        rows = order[~visits.is_depot[order]]
        tied = np.zeros(len(table), dtype=bool)
        tied[rows] = ~_changes(routes[rows]) & ~_changes(places[rows]) & _changes(ids.codes[rows])
        table.refuse(
            tied,
            lambda row: (
                f'stop "{ids[row]}" shares sequence {table[name][row]} with another stop '
                "of the same date and route"
            ),
        )
    return order


def _only_depot(visits: Visits, days: Ints, day: int) -> int:
    """A depot row for a day that has none of its own."""
    rows = np.flatnonzero(visits.is_depot)
    if np.ptp(visits.coordinates[rows], axis=0).any():
        visits.table.refuse(days == day, "this day has no depot row, and other days' depots differ")
    return int(rows[visits.ids.codes[rows].argmin()])


def _groups(major: Ints, minor: Ints) -> tuple[Ints, Ints]:
    """Number the distinct pairs in sorted order: each pair's first place, and each place's pair."""
    keys = major * (minor.max() + 1) + minor
    return np.unique(keys, return_index=True, return_inverse=True)[1:]


def _changes(values: np.ndarray) -> Mask:
    """Where a value is not the one before it."""
    return np.append(True, values[1:] != values[:-1])


def _width(points: Floats) -> float:
    return float(np.ptp(points, axis=0).max())


def _natural(name: str) -> tuple[str, str]:
    """A sort key that puts R2 before R10."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), name), name
