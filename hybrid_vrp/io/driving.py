"""Which rows of a table make up each route, and in what order they were driven."""

import re

import numpy as np

from hybrid_vrp.geometry import Ints
from hybrid_vrp.io.table import Column, Mask, Table
from hybrid_vrp.io.times import DAY, arrivals
from hybrid_vrp.io.values import numbers, texts

ROUTE_COLUMNS = ("route", "sequence", "arrival", "vehicle")


def route_names(table: Table) -> Column:
    """Each row's route. In a part with no route column, that is its vehicle."""
    table.require("route", "vehicle")
    routes, vehicles = table["route"], table["vehicle"]
    codes = np.where(table.has("route"), routes.codes, len(routes.values) + vehicles.codes)
    merged = Column([*routes.values, *vehicles.values], codes)
    return texts(table.with_column("route", merged), "route", key=natural)


def number_routes(table: Table, names: Column, days: Ints, is_depot: Mask) -> tuple[Ints, Column]:
    """Number the routes in order of date and name, and find each row's vehicle."""
    _, named = groups(days, names.codes)
    # A vehicle may be named on just one row of its route. Vehicles may also share a route name.
    own = texts(table, "vehicle", key=natural)
    last = np.zeros(len(table), dtype=np.int64)
    np.maximum.at(last, named, own.codes)
    vehicles = Column(own.values, np.where(own.filled, own.codes, last[named]))
    _, routes = groups(named, vehicles.codes)

    def leaves_depot(sets: Ints) -> Mask:
        return np.bincount(sets, is_depot)[sets] > 0

    # A planner who moves a stop may change its route and forget its vehicle, or the reverse.
    _, shifts = groups(days, vehicles.codes)
    table.refuse(
        ~leaves_depot(routes) & leaves_depot(named) & leaves_depot(shifts),
        lambda row: (
            f'route "{names[row]}" and vehicle "{vehicles[row]}" do not go together; '
            "to move a stop, change both"
        ),
    )
    return routes, vehicles


def driving_order(table: Table, ids: Column, routes: Ints, is_depot: Mask) -> Ints:
    """The rows, sorted by route and by their place in it."""
    table.require("sequence", "arrival")
    timed = ~table.has("sequence")
    places = numbers(table, "sequence")
    if timed.any():
        places[timed] = arrivals(table.select(timed))
    table.refuse(
        np.isnan(places) & ~is_depot,
        lambda row: f"the {'arrival' if timed[row] else 'sequence'} is missing",
    )
    order = np.lexsort((ids.codes, ~is_depot, places, routes))

    def flag(rows: Ints, faulty: Mask) -> Mask:
        flags = np.zeros(len(table), dtype=bool)
        flags[rows[faulty]] = True
        return flags

    same_route, earlier = ~changes(routes[order]), np.roll(places[order], 1)
    table.refuse(
        timed & flag(order, same_route & (earlier < DAY) & (places[order] - earlier > DAY / 2)),
        "the route seems to pass midnight; give each arrival its date too",
    )
    repeats = flag(order, same_route & ~changes(places[order]) & ~changes(ids.codes[order]))
    all_twice = 2 * np.bincount(routes, repeats) >= np.bincount(routes)
    table.refuse(repeats & is_depot & all_twice[routes], "this route is listed twice")
    rows = order[~is_depot[order] & ~timed[order]]
    table.refuse(
        flag(rows, ~changes(routes[rows]) & ~changes(places[rows]) & changes(ids.codes[rows])),
        lambda row: (
            f'stop "{ids[row]}" shares sequence {table["sequence"][row]} with another stop '
            "of the same date and route"
        ),
    )
    return order


def groups(major: Ints, minor: Ints) -> tuple[Ints, Ints]:
    """Number the distinct pairs in sorted order: each pair's first place, and each place's pair."""
    keys = major * (minor.max() + 1) + minor
    return np.unique(keys, return_index=True, return_inverse=True)[1:]


def changes(values: np.ndarray) -> Mask:
    """Where a value is not the one before it."""
    return np.append(True, values[1:] != values[:-1])[: len(values)]


def natural(name: str) -> tuple[str, str]:
    """A sort key that puts R2 before R10."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), name), name
