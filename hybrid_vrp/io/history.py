"""Reading a history table: the routes of past days."""

import datetime
import re

import numpy as np

from hybrid_vrp.geometry import Ints
from hybrid_vrp.history import Day, History
from hybrid_vrp.io.table import Column, Mask, Source
from hybrid_vrp.io.values import dates, numbers, texts, times
from hybrid_vrp.io.visits import Visits, read_visits
from hybrid_vrp.problem import Problem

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
    width = float(np.ptp(visits.coordinates, axis=0).max())
    visits.check_places(node_rows[row_nodes], PLACE_TOLERANCE * width)
    demands = np.bincount(nodes, np.nan_to_num(visits.demands[order]))

    history = []
    for span in np.split(np.arange(len(order)), np.flatnonzero(_changes(days[order]))[1:]):
        rows = order[span]
        is_stop = ~visits.is_depot[rows]
        if not is_stop.any():
            continue
        day_stops = np.unique(nodes[span][is_stop])
        depot = _only_depot(visits, rows) if is_stop.all() else node_rows[day_stops[0] - 1]
        problem = visits.problem(
            np.append(depot, node_rows[day_stops]),
            np.append(0.0, demands[day_stops]),
            capacity=float(np.fmax.reduce(visits.capacities[rows], initial=0.0)) or None,
            date=datetime.date.fromordinal(days[rows[0]]),
        )
        tour = np.where(is_stop, nodes[span] - day_stops[0] + 1, 0)
        history.append(_day(problem, tour, routes[rows], vehicles.take(rows)))
    return History(history)


def _day(problem: Problem, tour: Ints, routes: Ints, vehicles: list[str]) -> Day:
    """Cut a day's rows into trips: a new route or a depot row ends one."""
    starts = _changes(routes) | _changes(tour > 0)
    is_visit = (tour > 0) & (starts | _changes(tour))  # orders in a row for a stop are one visit
    trips = np.split(tour[is_visit], np.flatnonzero(starts[is_visit])[1:])
    used = tuple(vehicles[i] for i in np.flatnonzero(starts & is_visit))
    return Day(problem, [trip.tolist() for trip in trips], used if any(used) else None)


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

    def flag(rows: Ints, faulty: Mask) -> Mask:
        return np.isin(np.arange(len(table)), rows[faulty])

    same_route = ~_changes(routes[order])
    if name == "arrival":
        earlier = np.roll(places[order], 1)
        table.refuse(
            flag(order, same_route & (earlier < 86400) & (places[order] - earlier > 86400 / 2)),
            "the route seems to pass midnight; give each arrival its date too",
        )
        return order
    repeats = flag(order, same_route & ~_changes(places[order]) & ~_changes(ids.codes[order]))
    all_twice = 2 * np.bincount(routes, repeats) >= np.bincount(routes)
    table.refuse(repeats & visits.is_depot & all_twice[routes], "this route is listed twice")
    rows = order[~visits.is_depot[order]]
    table.refuse(
        flag(rows, ~_changes(routes[rows]) & ~_changes(places[rows]) & _changes(ids.codes[rows])),
        lambda row: (
            f'stop "{ids[row]}" shares sequence {table[name][row]} with another stop '
            "of the same date and route"
        ),
    )
    return order


def _only_depot(visits: Visits, day_rows: Ints) -> int:
    """A depot row for a day that has none of its own."""
    rows = np.flatnonzero(visits.is_depot)
    if np.ptp(visits.coordinates[rows], axis=0).any():
        raise visits.table.error(
            day_rows[0], "this day has no depot, and other days' depots differ"
        )
    return int(rows[visits.ids.codes[rows].argmin()])


def _groups(major: Ints, minor: Ints) -> tuple[Ints, Ints]:
    """Number the distinct pairs in sorted order: each pair's first place, and each place's pair."""
    keys = major * (minor.max() + 1) + minor
    return np.unique(keys, return_index=True, return_inverse=True)[1:]


def _changes(values: np.ndarray) -> Mask:
    """Where a value is not the one before it."""
    return np.append(True, values[1:] != values[:-1])


def _natural(name: str) -> tuple[str, str]:
    """A sort key that puts R2 before R10."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), name), name
