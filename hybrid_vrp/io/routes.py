"""Reading a plan to start from. It may be partial, stale or overloaded."""

import json
import math
from collections import defaultdict
from pathlib import Path
from typing import Unpack

import numpy as np

from hybrid_vrp.errors import InputError
from hybrid_vrp.files import StrPath
from hybrid_vrp.io.cvrplib import read_solution
from hybrid_vrp.io.dates import dates, with_named_dates
from hybrid_vrp.io.driving import ROUTE_COLUMNS, changes, number_routes, route_names
from hybrid_vrp.io.header import spelling
from hybrid_vrp.io.hints import Hints
from hybrid_vrp.io.history import NEEDS
from hybrid_vrp.io.layout import read_table
from hybrid_vrp.io.sheets import Source, source_name
from hybrid_vrp.io.table import Table
from hybrid_vrp.io.text import read_text
from hybrid_vrp.io.times import arrivals
from hybrid_vrp.io.titles import VISITS
from hybrid_vrp.io.values import loosely, numbers, text, texts
from hybrid_vrp.io.visits import stop_rows
from hybrid_vrp.problem import Problem
from hybrid_vrp.route import Route

# Each route's vehicle, or "", and the ids of its stops.
NamedRoutes = list[tuple[str, list[str]]]


def read_routes(source: Source, problem: Problem, **hints: Unpack[Hints]) -> NamedRoutes:
    """Read a plan (a table, `.json` or `.sol`) for `Solver.solve(problem, start_from=...)`.

    Of a table with several days, this takes the latest that is not after the problem's.
    """
    name = source_name(source)
    suffix = Path(name).suffix.lower()
    if suffix == ".sol":
        routes = _solution_routes(name, problem)
    elif suffix == ".json":
        routes = _json_routes(name)
    else:
        routes = _table_routes(source, problem, hints)
    own = _own_spelling(problem.ids, {stop for _, stops in routes for stop in stops})
    names = problem.fleet.names
    retyped = {spelling(vehicle): vehicle for vehicle in names}
    routes = [
        (v if v in names else retyped.get(spelling(v), v), [own.get(s, s) for s in stops])
        for v, stops in routes
    ]
    if set(problem.ids[1:]).isdisjoint(stop for _, stops in routes for stop in stops):
        raise InputError(f"{name}: this plan has none of the stops that are to be planned.")
    return routes


def _own_spelling(ids: tuple[str, ...], listed: set[str]) -> dict[str, str]:
    """The ids that were retyped, as a spreadsheet turns 007 into 7, where no other can be meant."""
    absent = defaultdict(list)
    for stop in set(ids) - listed:
        absent[loosely(stop)].append(stop)
    meant = {stop: absent[loosely(stop)] for stop in listed.difference(ids)}
    return {stop: own[0] for stop, own in meant.items() if len(own) == 1}


def _solution_routes(path: StrPath, problem: Problem) -> NamedRoutes:
    solution, names = read_solution(path), problem.fleet.names
    vehicles = {str(number): name for number, name in enumerate(names, start=1)}
    routes = [
        (vehicles.get(number, ""), [node for node in route if 0 < node < problem.num_nodes])
        for route, number in zip(solution.routes, solution.vehicles, strict=True)
    ]
    is_numbered = problem.ids[1:] == tuple(map(str, range(1, problem.num_nodes)))
    if solution.cost is not None and not is_numbered:
        # The numbers are places in a table of orders, which may have changed since.
        named = [(name, nodes) for name, nodes in routes if nodes and (name or not names)]
        cost = sum(Route.from_nodes(problem, nodes, name).cost for name, nodes in named)
        if not math.isclose(cost, solution.cost, rel_tol=1e-6):
            raise InputError(
                f"{path}: a .sol file holds no stop ids, and this one is not of these orders; "
                "use the plan's .csv, .xlsx or .json."
            )
    return [(name, [problem.ids[node] for node in nodes]) for name, nodes in routes]


def _json_routes(path: StrPath) -> NamedRoutes:
    content = read_text(path)
    try:
        routes = json.loads(content)["routes"]
        if not all(isinstance(route["stops"], list) for route in routes):
            raise TypeError
        return [(str(r.get("vehicle") or ""), list(map(str, r["stops"]))) for r in routes]
    except (ValueError, TypeError, KeyError, RecursionError) as error:
        raise InputError(
            f'{path}: a plan in JSON reads like {{"routes": [{{"stops": ["A", "B"]}}]}}.'
        ) from error


def _table_routes(source: Source, problem: Problem, hints: Hints) -> NamedRoutes:
    table = read_table(source, VISITS, ("date", "stop", "type", *ROUTE_COLUMNS), hints, NEEDS[:2])
    table = _one_day(
        stop_rows(with_named_dates(table), set(problem.ids), skip_unserved=True), problem
    )
    table = table.select(route_names(table).filled & table["stop"].filled)
    if not len(table):
        return []
    ids, names = texts(table, "stop"), route_names(table)
    is_depot = ids.map(problem.ids[0].__eq__) | table["type"].map(lambda k: text(k) == "depot")
    routes, vehicles = number_routes(table, names, np.zeros(len(table), np.int64), is_depot)
    places = numbers(table, "sequence") if "sequence" in table else arrivals(table)
    # A row that was typed in without a number follows the row above it.
    above = np.maximum.accumulate(np.where(np.isnan(places), 0, np.arange(len(table))))
    order = np.lexsort((places[above], routes))
    order = order[~is_depot[order]]
    fleet = set(problem.fleet.names)
    return [
        (vehicles[rows[0]] or (names[rows[0]] if names[rows[0]] in fleet else ""), ids.take(rows))
        for rows in np.split(order, np.flatnonzero(changes(routes[order]))[1:])
        if len(rows)
    ]


def _one_day(table: Table, problem: Problem) -> Table:
    if len(set(table["date"].values) - {""}) < 2:
        return table
    days = dates(table, "date")
    earlier = days[days <= problem.date.toordinal()] if problem.date else days
    return table.select((days == (earlier.max(initial=0) or days.max())) | (days == 0))
