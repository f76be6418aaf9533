"""Reading a history table: the routes of past days."""

import datetime
from dataclasses import replace
from typing import Unpack

import numpy as np

from hybrid_vrp.fleet import Fleet, Vehicle
from hybrid_vrp.geometry import Floats, Ints
from hybrid_vrp.history import Day, History
from hybrid_vrp.io.driving import (
    ROUTE_COLUMNS,
    changes,
    driving_order,
    groups,
    number_routes,
    route_names,
)
from hybrid_vrp.io.hints import Hints
from hybrid_vrp.io.loads import PLAIN, capacity_columns, load_columns, main_load, unit_ratio
from hybrid_vrp.io.sheets import Source
from hybrid_vrp.io.table import Table
from hybrid_vrp.io.values import amounts
from hybrid_vrp.io.visits import Visits, read_visits
from hybrid_vrp.problem import Problem

# Two visits to a stop may be logged this far apart, as a share of the width of the served area.
PLACE_TOLERANCE = 0.01
NEEDS = (("stop",), ("route", "vehicle"), ("sequence", "arrival"))


def read_history(source: Source, **hints: Unpack[Hints]) -> History:
    """Read past routes, one row a visit, from a table, a folder of tables or a data frame.

    The columns are `date, route, sequence, stop`, then `lat, lon` or `x, y`, and optionally
    `type, demand, capacity, vehicle, zone`. The order of the rows has no effect: each day lists
    its stops by id and its routes by name. `Hints` lists the keyword arguments.
    """
    return history_of(read_history_rows(source, hints))


def read_history_rows(source: Source, hints: Hints) -> Visits:
    return read_visits(source, ROUTE_COLUMNS, hints, NEEDS)


def history_of(visits: Visits) -> History:
    table, days, is_depot = visits.table, visits.days, visits.is_depot
    if (undated := (days == 0) & ~is_depot & ~table.has("date")).any():
        raise table.missing("date", int(undated.argmax()), ", nor a date in its name")
    table.refuse((days == 0) & ~is_depot, "the date is missing")
    names = route_names(table)
    table.refuse(~names.filled & ~is_depot, "the route is missing")
    if not is_depot.any() and visits.depot_place is None:
        raise visits.no_depot()
    visits = _placed(visits)
    _check_days_once(visits)
    routes, vehicles = number_routes(table, names, days, is_depot)
    order = driving_order(table, visits.ids, routes, is_depot)

    # One node for each day and stop, sorted so that a day's depot comes first.
    stops = np.where(is_depot, 0, visits.ids.codes + 1)
    first, nodes = groups(days[order], stops[order])
    node_rows, row_nodes = order[first], nodes[np.argsort(order)]
    width = float(np.ptp(visits.coordinates, axis=0).max())
    visits.check_places(node_rows[row_nodes], PLACE_TOLERANCE * width)
    row_demands, capacities = _loads(table)
    demands = np.bincount(nodes, np.nan_to_num(row_demands[order]))

    history, usual_depot = [], None
    for span in np.split(np.arange(len(order)), np.flatnonzero(changes(days[order]))[1:]):
        rows = order[span]
        is_stop = ~is_depot[rows]
        if not is_stop.any():
            continue
        day_stops = np.unique(nodes[span][is_stop])
        if is_stop.all():
            depot = usual_depot = usual_depot or _only_depot(visits, rows)
        else:
            depot = _node(visits, node_rows[day_stops[0] - 1])
        stop_rows, driven_by = node_rows[day_stops], vehicles.take(rows)
        problem = Problem(
            np.vstack([depot[1], visits.coordinates[stop_rows]]),
            np.append(0.0, demands[day_stops]),
            _fleet(capacities[rows], driven_by if all(driven_by) else names.take(rows)),
            ids=[depot[0], *visits.ids.take(stop_rows)],
            geographic=visits.axes == ("lat", "lon"),
            zones=[depot[2], *visits.zones.take(stop_rows)] if "zone" in table else None,
            date=datetime.date.fromordinal(days[rows[0]]),
        )
        tour = np.where(is_stop, nodes[span] - day_stops[0] + 1, 0)
        history.append(_day(problem, tour, routes[rows], driven_by))
    return History(history)


def _day(problem: Problem, tour: Ints, routes: Ints, vehicles: list[str]) -> Day:
    """Cut a day's rows into trips: a new route or a depot row ends one."""
    starts = changes(routes) | changes(tour > 0)
    is_visit = (tour > 0) & (starts | changes(tour))  # orders in a row for a stop are one visit
    trips = np.split(tour[is_visit], np.flatnonzero(starts[is_visit])[1:])
    used = tuple(vehicles[i] for i in np.flatnonzero(starts & is_visit))
    return Day(problem, [trip.tolist() for trip in trips], used if any(used) else None)


def _placed(visits: Visits) -> Visits:
    """Give a row without coordinates those of its stop on the same day, or else the latest."""
    table, ids, points = visits.table, visits.ids, visits.coordinates.copy()
    if visits.axes is None:
        raise table.missing("lat", instead=" with lon, nor x with y")
    if visits.depot_place is not None:
        points[visits.is_depot & np.isnan(points[:, 0])] = visits.depot_place
    if not np.isnan(points[:, 0]).any():
        return replace(visits, coordinates=points)
    for same in (groups(visits.days, ids.codes)[1], ids.codes):
        blank = np.isnan(points[:, 0])
        known = np.flatnonzero(~blank)
        known = known[np.lexsort((*points[known].T, visits.days[known]))]
        places = np.full((same.max() + 1, 2), np.nan)
        places[same[known]] = points[known]  # the last one stays
        points[blank] = places[same[blank]]
    table.refuse(np.isnan(points[:, 0]), lambda row: f'no row says where stop "{ids[row]}" is')
    return replace(visits, coordinates=points)


def _check_days_once(visits: Visits) -> None:
    """Refuse two sheets that tell of the same visits, as a plan and the day's export would."""
    table = visits.table
    sheets = np.unique([id(part.sheet) for part in table.parts], return_inverse=True)[1]
    if not sheets.any():
        return
    rows = np.flatnonzero(~visits.is_depot)
    sheets, days = sheets[table.part_numbers[rows]], visits.days[rows]
    first, visit = groups(days, visits.ids.codes[rows])
    repeated = sheets != sheets[first[visit]]
    _, pages = groups(days, sheets)
    count = np.bincount(pages, repeated)
    for at in np.flatnonzero(repeated & ((count > 1) & (2 * count > np.bincount(pages)))[pages]):
        row, other = rows[at], rows[first[visit[at]]]
        raise table.error(
            row,
            f"the routes of {datetime.date.fromordinal(days[at])} are listed twice, here and at "
            f"{table.place(other, row)}; keep those that were driven",
        )


def _loads(table: Table) -> tuple[Floats, Floats]:
    """Each row's demand, and what its vehicle held in the same unit. A blank is NaN."""
    demands, capacities = np.full((2, len(table)), np.nan)
    for rows, alike in table.by_style():
        part = alike.part()
        held = capacity_columns(part.titles)
        load, capacity = main_load(table, part, held or [PLAIN])
        if load is not None:
            demands[rows] = amounts(alike, load_columns(part.titles)[load])
        if capacity in held:
            capacities[rows] = amounts(alike, held[capacity])
            titles = part.titles[held[capacity]], part.titles.get(load or "", "")
            capacities[rows] *= unit_ratio(capacity, *titles)
    return demands, capacities


def _fleet(capacities: Floats, names: list[str]) -> Fleet:
    """One capacity for a day's vehicles, or each vehicle with its own where they differ."""
    largest = float(np.fmax.reduce(capacities, initial=0.0))
    if not (capacities[capacities > 0] < largest).any():
        return Fleet(largest or None)
    held = dict.fromkeys(filter(None, names), 0.0)
    for name, capacity in zip(names, np.nan_to_num(capacities).tolist(), strict=True):
        if name:
            held[name] = max(held[name], capacity)
    if len(set(held.values()) - {0.0}) < 2:
        return Fleet(largest)
    return Fleet.of(Vehicle(name, capacity or largest) for name, capacity in held.items())


def _node(visits: Visits, row: int) -> tuple[str, Floats, str]:
    return visits.ids[row], visits.coordinates[row], visits.zones[row]


def _only_depot(visits: Visits, day_rows: Ints) -> tuple[str, Floats, str]:
    """The id, place and zone of the depot, for a day that has no row for it."""
    rows = np.flatnonzero(visits.is_depot)
    if (given := visits.depot_place) is not None:
        rows = rows[(visits.coordinates[rows] == given).all(axis=1)]
        if not len(rows):
            return "Depot", given, ""
    if np.ptp(visits.coordinates[rows], axis=0).any():
        raise visits.table.error(
            day_rows[0],
            "this day has no depot, and other days' depots differ; give its place with --depot",
        )
    return _node(visits, rows[visits.ids.codes[rows].argmin()])
