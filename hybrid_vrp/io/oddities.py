"""What is allowed in a file, yet is more often a slip than meant. Each is one sentence."""

import datetime
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from hybrid_vrp import geometry
from hybrid_vrp.errors import InfeasibleError
from hybrid_vrp.fleet import Fleet
from hybrid_vrp.geometry import Floats
from hybrid_vrp.history import History
from hybrid_vrp.io.driving import natural
from hybrid_vrp.io.history import PLACE_TOLERANCE
from hybrid_vrp.io.loading import capacities_of
from hybrid_vrp.io.matrix import Kind, Travel
from hybrid_vrp.io.orders import Orders
from hybrid_vrp.io.values import loosely
from hybrid_vrp.phrases import amount, counted
from hybrid_vrp.problem import Problem

FAR = 10  # times the distance from the middle that three in four places are within
FEW_DAYS = 10
LOPSIDED = 5  # times the way back, and at least the median way longer


def some(names: Iterable[object], most: int = 3) -> str:
    """The first few names in quotes, and how many more there are."""
    names = list(names)
    shown = ", ".join(f'"{name}"' for name in names[:most])
    return shown + (f" and {len(names) - most:,} more" if names[most:] else "")


def odd_places(ids: Sequence[str], points: Floats, geographic: bool) -> Iterator[str]:
    placed = np.flatnonzero(~np.isnan(points[:, 0]))
    if len(placed) < 4:
        return
    points, measure = points[placed], geometry.great_circle if geographic else geometry.euclidean
    middle = np.median(points, axis=0)
    gaps = measure(points, middle)
    reach = FAR * np.quantile(gaps, 0.75, method="lower")
    if reach and (far := gaps > reach).any():
        unit = " km" if geographic else ""
        swapped = (measure(points[far, ::-1], middle) <= reach).any()
        remark = " The two coordinates may be swapped." if swapped else ""
        which = some(ids[node] for node in placed[far])
        yield f"Far from the rest, by up to {gaps.max():,.0f}{unit}: {which}.{remark}"
    is_small = (
        np.abs(points).max() <= 180 and np.ptp(points, axis=0).max() < np.abs(middle).max() / 20
    )
    if not geographic and is_small:
        yield 'x and y look like degrees. If they are, give --column lon="x" --column lat="y".'


def odd_ids(ids: Iterable[str]) -> Iterator[str]:
    alike = defaultdict(list)
    for stop in ids:
        alike[loosely(stop)].append(stop)
    if twins := ['" and "'.join(sorted(group)) for group in alike.values() if group[1:]]:
        yield f"Different stops, though their ids differ only in case or zeros: {some(twins)}."
    mangled = [group[0] for key, group in alike.items() if "e+" in key and key[0].isdigit()]
    if mangled:
        yield f"Ids that a spreadsheet seems to have turned into numbers: {some(mangled)}."


def odd_history(history: History) -> Iterator[str]:
    places: dict[str, set[tuple[float, ...]]] = defaultdict(set)
    for day in history.days:
        assert day.problem.coordinates is not None
        for stop, point in zip(day.problem.ids, day.problem.coordinates.tolist(), strict=True):
            places[stop].add(tuple(point))
    ids = [stop for stop, points in places.items() for _ in points]
    points = np.array([point for points in places.values() for point in points])
    yield from odd_places(ids, points, history.days[0].problem.geographic)
    yield from odd_ids(places)
    tolerance = PLACE_TOLERANCE * np.ptp(points, axis=0).max()
    moved = [
        s for s, at in places.items() if len(at) > 1 and np.ptp(list(at), axis=0).max() > tolerance
    ]
    if moved:
        yield f"At different places on different days: {some(moved)}."
    yield from _odd_days(history)
    yield from _odd_routes(history)
    if len(history) >= FEW_DAYS and len(places) > 0.9 * sum(
        d.problem.num_stops for d in history.days
    ):
        yield "Hardly any stop comes back on another day. Does the stop column hold order numbers?"


def _odd_days(history: History) -> Iterator[str]:
    dates = [day.date for day in history.days]
    sizes = np.array([day.problem.num_stops for day in history.days])
    if len(dates) < FEW_DAYS:
        yield f"Only {counted(len(dates), 'day')}: habits show from about {FEW_DAYS}."
    elif (odd := np.abs(np.log(sizes / np.median(sizes))) > np.log(4)).any():
        unusual = some(dates[number] for number in np.flatnonzero(odd))
        yield f"Far from the usual {np.median(sizes):.0f} stops a day: {unusual}."
    if dates[-1] > datetime.date.today() + datetime.timedelta(days=31):
        yield f"{dates[-1]} is in the future. A plan uses only the days before its own."
    gaps = np.diff([date.toordinal() for date in dates])
    if len(gaps) > 2 and gaps.max() > max(180, 10 * np.median(gaps)):
        yield f"Nothing between {dates[gaps.argmax()]} and {dates[gaps.argmax() + 1]}."


def _odd_routes(history: History) -> Iterator[str]:
    overloaded, twice, long_routes, by_id = [], [], 0, 0
    for day in history.days:
        problem, visits = day.problem, [node for route in day.routes for node in route]
        loads = problem.demands / np.bincount([0, *visits])  # shared between a stop's visits
        if len(visits) > problem.num_stops:
            twice.append(day.date)
        for route, name in zip(day.routes, day.vehicles or [""] * len(day.routes), strict=True):
            holder = problem.fleet.vehicle(name) if name in problem.fleet.names else problem.fleet
            if loads[list(route)].sum() > (holder.capacity or np.inf) * (1 + 1e-9):
                overloaded.append(day.date)
            if len(route) >= 4:
                stops = [problem.ids[node] for node in route[:8]]
                long_routes, by_id = long_routes + 1, by_id + (stops == sorted(stops, key=natural))
    if overloaded:
        days = dict.fromkeys(overloaded)
        yield f"Overloaded: {counted(len(overloaded), 'route')}, on {some(days)}. No plan will be."
    if twice:
        yield f"A stop is visited twice on {some(twice)}. A plan visits each once."
    if long_routes >= 3 and by_id > 0.8 * long_routes:
        yield "Nearly every route runs in the order of its stops' ids. Was it driven in that order?"


def odd_orders(orders: Orders, loads: dict[str, Floats]) -> Iterator[str]:
    """`loads` are by their titles."""
    ids = np.array(orders.ids, dtype=object)
    yield from odd_places(orders.ids, orders.coordinates, orders.geographic)
    yield from odd_ids(orders.ids[1:])
    if not ids[0]:
        yield "No row is the depot. It must come from --depot or from the history."
    unplaced = np.isnan(orders.coordinates[:, 0]) & (ids != "")
    if unplaced.any():
        source = "the table" if orders.history else "a history"
        yield f"No coordinates for {some(ids[unplaced])}. They must come from {source} or a matrix."
    if loads and (empty := ~np.any(list(loads.values()), axis=0)[1:]).any():
        yield f"Nothing to deliver to {some(ids[1:][empty])}. A plan still visits each stop."
    for title, load in loads.items():
        if load.any() and (huge := load > 100 * np.median(load[load > 0])).any():
            yield f'"{title}" is over 100 times the usual for {some(ids[huge])}.'
    if orders.windows is not None and (instant := np.equal(*orders.windows.T)).any():
        yield f"A window that closes as it opens: {some(ids[instant])}."
    if orders.date is None:
        yield "No date, so a written plan gets today's. solve --date gives another."


def odd_fleet(fleet: Fleet) -> Iterator[str]:
    if not capacities_of(fleet):
        yield "No vehicle has a capacity."
    if free := [vehicle.name for vehicle in fleet.named if not vehicle.distance_cost]:
        yield f"Distance costs nothing for {some(free)}."
    yield from odd_ids(fleet.names)


def odd_matrix(travel: Travel, kind: Kind) -> Iterator[str]:
    matrix = travel.matrices[kind]
    apart = ~np.eye(len(matrix), dtype=bool)

    def pairs(which: np.ndarray) -> str:
        source, target = (travel.ids[i] for i in divmod(int(which.argmax()), len(which)))
        return f'{counted(int(which.sum()), "pair")}, such as from "{source}" to "{target}"'

    if (lacking := np.isnan(matrix) & apart).any():
        yield f"No {kind[:-1]} for {pairs(lacking)}. Orders for both cannot be planned."
    if (known := matrix[apart & ~lacking]).size:
        usual = float(np.median(known))
        if (zero := (matrix == 0) & apart).any():
            yield f"A {kind[:-1]} of 0 for {pairs(zero)}."
        if (lopsided := matrix > np.maximum(LOPSIDED * matrix.T, matrix.T + usual)).any():
            yield f"Over {LOPSIDED} times the {kind[:-1]} back for {pairs(lopsided)}."
        if usual and (huge := apart & (matrix > 100 * usual)).any():
            yield f"Over 100 times the usual {kind[:-1]} of {amount(usual)} for {pairs(huge)}."
    if kind == "durations" and kind not in travel.stated:
        yield "The unit is not stated, so solve needs --unit durations=s, min or h."


def odd_problem(problem: Problem) -> Iterator[str]:
    try:
        problem.check_solvable()
    except InfeasibleError as error:
        yield f"No plan can serve every stop: {str(error).removeprefix(f'{problem.name}: ')}"
