"""Reading an orders table: one day's stops, with what each asks for."""

import datetime
from dataclasses import dataclass

import numpy as np

from hybrid_vrp.errors import InputError
from hybrid_vrp.geometry import Floats, Ints
from hybrid_vrp.history import History
from hybrid_vrp.io.header import simplify
from hybrid_vrp.io.hints import Hints
from hybrid_vrp.io.loads import capacity_columns, unit_ratio
from hybrid_vrp.io.refusals import IN_ORDERS, refuse_unread
from hybrid_vrp.io.sheets import Source
from hybrid_vrp.io.table import Table
from hybrid_vrp.io.times import durations, spans
from hybrid_vrp.io.values import amounts, near, says_no, text
from hybrid_vrp.io.visits import Visits, read_visits

WINDOW_COLUMNS = ("window", "window_start", "window_end")
COLUMNS = (*WINDOW_COLUMNS, "service", "pinned", "barred", "vehicle", "route", "sequence")
PICKUP_TYPES = ("pickup", "collection", "collect", "backhaul")
NEEDS = (("stop",), ("lat", "x"))


@dataclass(frozen=True)
class Orders:
    """The depot as node 0, then the stops in the order of their first rows.

    Attributes
    ----------
    nodes
        The node of each row of `visits`.
    ids
        The depot's is "" if nothing tells of a depot.
    coordinates
        NaN where neither the table nor the history gives them.
    num_recalled
        How many nodes have their coordinates from the history.
    """

    visits: Visits
    nodes: Ints
    ids: list[str]
    coordinates: Floats
    geographic: bool
    history: History | None
    num_recalled: int
    date: datetime.date | None
    windows: Floats | None
    service_times: Floats

    @property
    def table(self) -> Table:
        return self.visits.table

    def require_places(self) -> None:
        """Refuse the first node that has no coordinates."""
        for node in np.flatnonzero(np.isnan(self.coordinates[:, 0])):
            stop, days = self.ids[node], self.history.days if self.history else ()
            if node not in self.nodes:
                raise self.visits.no_depot()
            if self.visits.axes is None and not days:
                instead = " with lon, nor x with y, nor a --history or --distances to use instead"
                raise self.table.missing("lat", instead=instead)
            cause = f'stop "{stop}" has no coordinates'
            if days:
                known = {known for day in days for known in day.problem.ids}
                cause += f", and the history has none for it{near(stop, known - {stop})}"
            raise self.table.error(int((self.nodes == node).argmax()), cause)

    def zones(self) -> list[str] | None:
        if "zone" not in self.table:
            return None
        zones = [""] * len(self.ids)
        for row in np.flatnonzero(self.visits.zones.filled)[::-1].tolist():
            zones[self.nodes[row]] = self.visits.zones[row]
        return zones

    def demands(self, column: str, required: bool) -> Floats:
        """What each node's orders add up to."""
        table, ids, is_depot = self.table, self.visits.ids, self.visits.is_depot
        values = amounts(table, column)
        if required:
            blank = np.isnan(values) & ~is_depot
            table.refuse(blank, lambda row: f'stop "{ids[row]}" has no {column}; write 0 for none')
        table.refuse(is_depot & (values > 0), f"the depot cannot have a {column}")
        return np.bincount(self.nodes, np.nan_to_num(values), len(self.ids)).astype(float)

    def capacities(self) -> dict[str, float]:
        """What the table says that every vehicle holds, by the name of the load."""
        held = {}
        for name, column in capacity_columns(self.table.columns).items():
            values = amounts(self.table, column)
            if (given := values > 0).any():
                first = float(values[given.argmax()])
                self.table.refuse(
                    given & (values != first),
                    f"the capacity is not {first:.12g} as above; "
                    "list the vehicles of a mixed fleet in a file for --fleet",
                )
                held[name] = first * unit_ratio(name, *map(self.table.title, (column, name)))
        return held

    def rule_columns(self) -> dict[str, str]:
        """The columns that tie stops to vehicles, each with its rule: pinned or barred."""
        rules = {"pinned": "pinned", "barred": "barred"}
        if not ("route" in self.table and "sequence" in self.table):  # a plan only reports them
            rules["vehicle"] = "pinned"
        return {name: rule for name, rule in rules.items() if self.has_rule(name).any()}

    def has_rule(self, column: str) -> np.ndarray:
        return ~self.table[column].map(lambda c: says_no(c) and c not in (0, "0")) & (
            self.nodes > 0
        )


def read_orders(
    source: Source, hints: Hints, history: History | None = None, date: datetime.date | None = None
) -> Orders:
    latest = history.days[-1].problem if history else None
    visits = read_visits(source, COLUMNS, hints, NEEDS, history)
    table, is_depot = visits.table, visits.is_depot
    _check_one_sheet(table)
    own_date = _date(visits)
    refuse_unread(table, IN_ORDERS)
    is_pickup = table["type"].map(lambda kind: simplify(kind) in PICKUP_TYPES)
    if not (is_pickup | is_depot).all():  # pickups alone fill a vehicle just as deliveries do
        table.refuse(is_pickup, "pickups among deliveries are not supported")

    stops = np.append(-1, np.where(is_depot, -1, visits.ids.codes))
    _, first_rows, groups = np.unique(stops, return_index=True, return_inverse=True)
    order = np.argsort(first_rows)
    nodes = np.argsort(order)[groups[1:]]
    ids = ["", *visits.ids.take(first_rows[order[1:]] - 1)]
    if is_depot.any():
        ids[0] = visits.ids[int(is_depot.argmax())]
    elif visits.depot_place is None and isinstance(hints.get("depot"), str):
        ids[0] = text(hints["depot"])
    elif latest or visits.depot_place is not None:
        ids[0] = latest.ids[0] if latest else "Depot"

    coordinates = _places(visits, nodes, len(ids))
    geographic = visits.axes != ("x", "y") if visits.axes or not latest else latest.geographic
    recalled = 0
    if history and latest and latest.geographic == geographic:
        recalled = _recall(coordinates, ids, history)
    windows = _windows(visits, nodes, len(ids), own_date or date)
    service = _service_times(visits, nodes, len(ids))
    return Orders(
        visits,
        nodes,
        ids,
        coordinates,
        geographic,
        history,
        recalled,
        date or own_date,
        windows,
        service,
    )


def _date(visits: Visits) -> datetime.date | None:
    table, days = visits.table, visits.days
    first = int((days > 0).argmax())
    table.refuse(
        (days > 0) & (days != days[first]),
        lambda row: (
            f"orders must be for one day, but here is {table['date'][row]} "
            f"after {table['date'][first]}"
        ),
    )
    return datetime.date.fromordinal(days[first]) if days[first] else None


def _check_one_sheet(table: Table) -> None:
    names = list(dict.fromkeys(table.parts[i].sheet.name for i in np.unique(table.part_numbers)))
    if names[1:]:
        raise InputError(
            f"{names[0]} and {names[1]} both list stops; name one file, and its sheet with --sheet."
        )


def _places(visits: Visits, nodes: Ints, size: int) -> Floats:
    placed = np.flatnonzero(~np.isnan(visits.coordinates[:, 0]))[::-1]
    first_placed = np.zeros(size, dtype=np.int64)
    first_placed[nodes[placed]] = placed  # the last one stays
    visits.check_places(first_placed[nodes])
    places = np.full((size, 2), np.nan)
    places[nodes[placed]] = visits.coordinates[placed]
    if visits.depot_place is not None:
        if np.abs(places[0] - visits.depot_place).max() > 1e-4:
            raise visits.table.error(first_placed[0], "the depot is not where --depot has it")
        places[0] = np.where(np.isnan(places[0]), visits.depot_place, places[0])
    return places


def _recall(coordinates: Floats, ids: list[str], history: History) -> int:
    """Fill in where each unplaced node was on the latest day that knows it, and count them."""
    wanted = {ids[node]: node for node in np.flatnonzero(np.isnan(coordinates[:, 0])).tolist()}
    count = len(wanted)
    for day in reversed(history.days):
        assert day.problem.coordinates is not None
        for known, stop in enumerate(day.problem.ids if wanted else ()):
            if stop in wanted:
                coordinates[wanted.pop(stop)] = day.problem.coordinates[known]
    return count - len(wanted)


def _windows(visits: Visits, nodes: Ints, size: int, date: datetime.date | None) -> Floats | None:
    """The times that suit all of a node's orders."""
    table = visits.table
    if not any(name in table for name in WINDOW_COLUMNS):
        return None
    given = spans(table, "window", date.toordinal() if date else 0)
    windows = np.full((size, 2), np.nan)
    np.fmax.at(windows[:, 0], nodes, given[:, 0])
    np.fmin.at(windows[:, 1], nodes, given[:, 1])
    table.refuse(
        (windows[:, 1] < windows[:, 0])[nodes],
        lambda row: (
            f'the orders of stop "{visits.ids[row]}" have windows that do not overlap; '
            "give them different ids to have them visited apart"
        ),
    )
    return None if np.isnan(windows).all() else windows


def _service_times(visits: Visits, nodes: Ints, size: int) -> Floats:
    """A node's orders are one visit, which takes the longest of their times."""
    service = np.zeros(size)
    if "service" in visits.table:
        given = durations(visits.table, "service")
        visits.table.refuse(
            visits.is_depot & (given > 0),
            "the depot cannot have a service time; to allow for loading, open its window later",
        )
        np.fmax.at(service, nodes, given)
    return service
