"""Reading a file only to say what was understood."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import groupby
from typing import Unpack

import numpy as np

from hybrid_vrp.files import StrPath
from hybrid_vrp.fleet import Fleet, Vehicle
from hybrid_vrp.history import History
from hybrid_vrp.io import oddities
from hybrid_vrp.io.cvrplib import read_vrplib
from hybrid_vrp.io.fleet import read_fleet_file
from hybrid_vrp.io.header import simplify
from hybrid_vrp.io.hints import Hints, check_hints
from hybrid_vrp.io.history import history_of, read_history_rows
from hybrid_vrp.io.kinds import FileKind, kind_of
from hybrid_vrp.io.loads import load_columns
from hybrid_vrp.io.matrix import Kind, read_matrix
from hybrid_vrp.io.oddities import some
from hybrid_vrp.io.orders import read_orders
from hybrid_vrp.io.table import Table
from hybrid_vrp.io.travel import is_json
from hybrid_vrp.io.visits import Visits
from hybrid_vrp.phrases import amount, counted

Facts = list[tuple[str, str]]
_SEPARATORS = {",": "commas", ";": "semicolons", "\t": "tabs", "|": "vertical bars"}
_KINDS_SHOWN = 12


@dataclass(frozen=True)
class Findings:
    """What was understood of a file, as labels with their text, and what looks odd in it."""

    kind: FileKind
    facts: Facts
    oddities: list[str]


def check_file(
    path: StrPath,
    *,
    kind: FileKind | None = None,
    history: History | None = None,
    **hints: Unpack[Hints],
) -> Findings:
    """Read any input as `solve` or `train` would. What they would refuse raises `InputError`.

    `kind` is otherwise told from the file. A `history` supplies what orders lack.
    """
    check_hints(hints)
    kind = kind or kind_of(path, hints)
    if kind == "orders":
        facts, odd = _orders(path, hints, history)
    elif kind in ("distances", "durations"):
        facts, odd = _matrix(path, hints, kind)
    else:
        read = {"history": _history, "fleet": _fleet, "roads": _roads, "vrplib": _vrplib}[kind]
        facts, odd = read(path, hints)
    return Findings(kind, [(label, text) for label, text in facts if text], list(odd))


def _layout(table: Table) -> Facts:
    names = list(dict.fromkeys(part.sheet.name for part in table.parts))
    more = f" and {len(names) - 3:,} more" if names[3:] else ""
    spellings = dict.fromkeys(
        f"{_SEPARATORS[s.separator]}, {s.encoding}" if s.separator else "workbook"
        for s in (part.sheet for part in table.parts)
    )
    titles = dict.fromkeys(pair for part in table.parts for pair in part.titles.items())
    plain = dict.fromkeys(name for name, title in titles if simplify(title, True) == simplify(name))
    renamed = [
        f'{name} is "{title}"' for name, title in titles if simplify(title, True) != simplify(name)
    ]
    columns = filter(None, [", ".join(plain), *renamed])
    unread = dict.fromkeys(title for part in table.parts for title in part.unread)
    return [
        ("read", "" if names == [table.name] else "; ".join(names[:3]) + more),
        ("format", "; ".join(spellings)),
        *(("" if line else "columns", text) for line, text in enumerate(columns)),
        ("not read", some(unread, 20)),
    ]


def _rows(visits: Visits) -> Facts:
    skipped = f"; {visits.num_skipped:,} skipped (empty, breaks, totals)" * bool(visits.num_skipped)
    accented = [stop for stop in visits.ids.values if not stop.isascii()]
    is_guess = any(
        part.sheet.encoding[:3].lower() not in ("", "utf") for part in visits.table.parts
    )
    spelled = f"{some(accented)}; if these are garbled, give --encoding"
    return [
        *_layout(visits.table),
        ("rows", f"{len(visits.table):,}{skipped}"),
        ("letters", spelled if accented and is_guess else ""),
    ]


def _range(values: Iterable[float], show: Callable[[float], str] = amount) -> str:
    array = np.fromiter(values, float)
    if not (array := array[np.isfinite(array)]).size:
        return ""
    least, most = show(array.min()), show(array.max())
    return least if least == most else f"{least} to {most}"


def _clock(minutes: float) -> str:
    return "{:02}:{:02}".format(*divmod(round(minutes), 60))


def _place(stop: str, point: np.ndarray) -> str:
    return f'"{stop}"' + ("" if np.isnan(point[0]) else " at {:.9g}, {:.9g}".format(*point))


def _history(path: StrPath, hints: Hints) -> tuple[Facts, Iterable[str]]:
    visits = read_history_rows(path, hints)
    days = (history := history_of(visits)).days
    last, stops = days[-1].problem, Counter(s for day in days for s in day.problem.ids[1:])
    assert last.coordinates is not None
    again = sum(count > 1 for count in stops.values())
    vehicles = sorted({name for day in days for name in day.vehicles or () if name})
    capacities = (kind.capacity or np.nan for day in days for kind in day.problem.fleet.kinds)
    distance = f"{_range(day.distance for day in days)}{' km' * last.geographic}"
    total = sum(day.problem.demands.sum() for day in days)
    facts = [
        *_rows(visits),
        ("days", f"{len(days):,}, from {days[0].date} to {days[-1].date}"),
        ("depot", _place(last.ids[0], last.coordinates[0])),
        ("stops", f"{len(stops):,}, of which {again:,} on several days: {some(sorted(stops))}"),
        ("stops a day", _range(day.problem.num_stops for day in days)),
        ("routes a day", _range(len(day.routes) for day in days)),
        ("distance a day", distance),
        ("demand", f"{amount(total)} in all" if total else ""),
        ("capacity", _range(capacities)),
        ("vehicles", f"{len(vehicles):,}: {some(vehicles)}" if vehicles else ""),
    ]
    return facts, oddities.odd_history(history)


def _orders(path: StrPath, hints: Hints, history: History | None) -> tuple[Facts, Iterable[str]]:
    orders = read_orders(path, hints, history)
    table, stops = orders.table, orders.ids[1:]
    loads = {table.title(c): orders.demands(c, False) for c in load_columns(table.columns).values()}
    facts = [
        *_rows(orders.visits),
        ("date", str(orders.date or "")),
        ("depot", orders.ids[0] and _place(orders.ids[0], orders.coordinates[0])),
        ("stops", f"{len(stops):,}: {some(stops)}"),
        *((t, f"{amount(d.sum())} in all, {_range(d[1:])} a stop") for t, d in loads.items()),
        ("capacity", _held(orders.capacities())),
    ]
    if orders.windows is not None:
        opens, closes = (_range(times, _clock) or "any time" for times in orders.windows[1:].T)
        count = counted(int((~np.isnan(orders.windows[1:])).any(axis=1).sum()), "stop")
        facts.append(("windows", f"{count}, opening {opens} and closing {closes}"))
        facts.append(("depot hours", _range(orders.windows[0], _clock)))
    if orders.service_times.any():
        facts.append(("service", f"{_range(orders.service_times[1:])} min"))
    for column, rule in orders.rule_columns().items():
        rows = orders.has_rule(column)
        named = some(dict.fromkeys(table[column].take(rows.nonzero()[0])))
        facts.append((rule, f"{counted(len(set(orders.nodes[rows])), 'stop')}: {named}"))
    if history:
        new = sorted(set(stops).difference(*(day.problem.ids for day in history.days)))
        facts.append(("new stops", f"{len(new):,}: {some(new)}" if new else "none"))
        facts.append(("placed by the history", f"{orders.num_recalled:,}"))
    return facts, oddities.odd_orders(orders, loads)


def _held(capacities: dict[str, float]) -> str:
    return ", ".join(f"{name} {held:.12g}".strip() for name, held in capacities.items())


def _limits(vehicle: Vehicle, time: Callable[[float], str], unit: str) -> Iterator[str]:
    plain = {} if vehicle.capacity is None else {"": vehicle.capacity}
    if plain or vehicle.capacities:
        yield f"holds {_held(plain | dict(vehicle.capacities))}"
    if (vehicle.fixed_cost, vehicle.distance_cost) != (0, 1):
        yield f"costs {amount(vehicle.fixed_cost)} + {amount(vehicle.distance_cost)} x distance"
    if vehicle.shift_start is not None:
        yield f"starts from {time(vehicle.shift_start)}"
    if vehicle.shift_end is not None:
        yield f"ends by {time(vehicle.shift_end)}"
    if vehicle.max_duration is not None:
        yield f"works at most {time(vehicle.max_duration)}{unit}"
    if vehicle.max_route_length is not None:
        yield f"drives at most {amount(vehicle.max_route_length)}"
    if not vehicle.returns:
        yield "does not return"


def _vehicles(fleet: Fleet, time: Callable[[float], str], unit: str = "") -> Facts:
    facts = []
    for kind, alike in groupby(fleet.kinds, lambda vehicle: replace(vehicle, name="")):
        first, *others = (vehicle.name for vehicle in alike)
        label = f"{first} to {others[-1]}" if others else first or "each"
        facts.append((label, "; ".join(_limits(kind, time, unit)) or "no limits"))
    more = [("...", f"{len(facts) - _KINDS_SHOWN} more kinds")] * (len(facts) > _KINDS_SHOWN)
    return [("vehicles", str(fleet.vehicles or "any number")), *facts[:_KINDS_SHOWN], *more]


def _fleet(path: StrPath, hints: Hints) -> tuple[Facts, Iterable[str]]:
    fleet, table = read_fleet_file(path, hints)
    return [*_layout(table), *_vehicles(fleet, _clock, " h")], oddities.odd_fleet(fleet)


def _vrplib(path: StrPath, hints: Hints) -> tuple[Facts, Iterable[str]]:
    problem = read_vrplib(path, None, hints.get("encoding"))
    loads = {"demand": problem.demands, **problem.other_demands}
    computed = "Euclidean, rounded half up unless --rounding says otherwise"
    facts = [
        ("stops", f"{problem.num_stops:,}"),
        ("distances", computed if problem.matrix is None else _direction(problem.matrix)),
        *((n, f"{amount(d.sum())} in all, {_range(d[1:])} a stop") for n, d in loads.items()),
        ("windows", "" if problem.windows is None else f"within {_range(problem.windows.flat)}"),
        ("service", _range(problem.service_times[1:]) if problem.service_times.any() else ""),
        ("pinned", counted(len(problem.pinned), "stop") if problem.pinned else ""),
        *_vehicles(problem.fleet, amount),
    ]
    return facts, oddities.odd_problem(problem)


def _direction(matrix: np.ndarray) -> str:
    return "symmetric" if np.array_equal(matrix, matrix.T, equal_nan=True) else "asymmetric"


def _matrix(path: StrPath, hints: Hints, kind: Kind) -> tuple[Facts, Iterable[str]]:
    if is_json(path):
        from hybrid_vrp.io.osrm import read_osrm  # SciPy is slow to import

        travel = read_osrm(path, None, None, None)
    else:
        travel = read_matrix(path, kind, None, hints)
    facts = [("places", f"{len(travel.ids):,}: {some(travel.ids)}")]
    odd: list[str] = []
    for each, matrix in travel.matrices.items():
        unit = {"distances": " km", "durations": " min"}[each] if each in travel.stated else ""
        values = _range(matrix[~np.eye(len(matrix), dtype=bool)]) or "none"
        facts.append((each, f"{values}{unit or ', in no stated unit'}; {_direction(matrix)}"))
        odd.extend(oddities.odd_matrix(travel, each))
    return facts, odd


def _roads(path: StrPath, hints: Hints) -> tuple[Facts, Iterable[str]]:
    from hybrid_vrp.io.roads import count_cut_off, read_streets  # networkx is slow to import

    streets = read_streets(path)
    axes = ("x", "y") if streets.geographic is False else ("lon", "lat")
    untimed, cut_off = int(np.isnan(streets.times).sum()), count_cut_off(streets)
    facts = [
        ("nodes", f"{len(streets.nodes):,}"),
        ("one-way edges", f"{len(streets.tails):,}, {amount(streets.lengths.sum() / 1000)} km"),
        *((axis, _range(values)) for axis, values in zip(axes, streets.nodes.T, strict=True)),
    ]
    odd = []
    if untimed:
        odd.append(
            f"No travel_time or speed_kph on {counted(untimed, 'edge')}: times need --speed."
        )
    if cut_off:
        odd.append(
            f"{counted(cut_off, 'node')} cannot be both reached and left: no stop can be there."
        )
    if streets.geographic is False:
        odd.append("The graph is projected, so the orders need x, y in its metres.")
    return facts, odd
