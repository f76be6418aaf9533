"""A history as flat arrays, built once and then read for any day."""

from copy import copy
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from hybrid_vrp import geometry
from hybrid_vrp.compiling import compiled
from hybrid_vrp.errors import InputError
from hybrid_vrp.geometry import Floats, Ints
from hybrid_vrp.history import History
from hybrid_vrp.plan import giant_tour
from hybrid_vrp.problem import Problem

DEPOT = 0  # the depot's code, as a stop and as a zone
UNKNOWN = -1
HABITS = ("anticlockwise", "far_first", "overloaded", "heaviest", "fill", "stops", "repeats")


class Visits(NamedTuple):
    """Every day's routes as one walk, with a visit to the depot before and after each route."""

    day_start: Ints  # [days + 1]
    stop: Ints
    zone: Ints
    demand: Floats
    coordinates: Floats
    route_start: Ints  # the visit to the depot that opens each visit's route
    route_end: Ints  # and the one that closes it


class Archive:
    """The visits of a history, and the facts of each day that need no problem to work out."""

    def __init__(self, history: History) -> None:
        self.history = history
        self.stop_codes: dict[str, int] = {}
        self.zone_codes: dict[str, int] = {"": UNKNOWN}
        days = history.days
        self.dates = np.array([day.date.toordinal() for day in days], dtype=np.int64)
        self.num_stops = np.array([day.problem.num_stops for day in days])
        self.num_routes = np.array([len(day.routes) for day in days])
        self.capacities = np.array([day.problem.fleet.capacity or np.inf for day in days])
        self.visits, points = self._flatten()
        self.habits = _habits(self.visits, points, self.capacities, self.num_stops)

    def __len__(self) -> int:
        return len(self.dates)

    def _flatten(self) -> tuple[Visits, Floats]:
        none = np.zeros(0, dtype=np.int64)
        parts = [(none, none, np.zeros(0), np.zeros((0, 2)), np.zeros((0, 2)))]
        for day in self.history.days:
            problem, tour = day.problem, giant_tour(day.routes)
            assert problem.coordinates is not None
            stops = _encode(problem.ids[1:], self.stop_codes)
            zones = _encode((problem.zones or ("",) * problem.num_nodes)[1:], self.zone_codes)
            columns = (stops, zones, problem.demands, problem.coordinates, problem.points)
            parts.append(tuple(column[tour] for column in columns))
        stop, zone, demand, coordinates, points = map(np.concatenate, zip(*parts, strict=True))
        day_start = np.cumsum([len(part[0]) for part in parts])
        index = np.arange(len(stop))
        route_start = np.maximum.accumulate(np.where(stop == DEPOT, index, 0))
        route_end = np.minimum.accumulate(np.where(stop == DEPOT, index, len(stop))[::-1])[::-1]
        visits = Visits(day_start, stop, zone, demand, coordinates, route_start, route_end.copy())
        return visits, points

    def known_on(self, problem: Problem) -> "Archive":
        """The days strictly before the problem's own: all that its plan may depend on."""
        count = self.history.count_before(problem.date)
        past = self.history.days[0].problem if count else problem
        if problem.coordinates is not None and past.geographic != problem.geographic:
            kinds = {True: "lat, lon", False: "x, y"}
            raise InputError(
                f"{problem.name or 'the problem'} gives places as {kinds[problem.geographic]}, "
                f"but the history gives them as {kinds[past.geographic]}."
            )
        known = copy(self)
        for name in ("dates", "num_stops", "num_routes", "capacities", "habits"):
            setattr(known, name, getattr(self, name)[:count])
        day_start = self.visits.day_start[: count + 1]
        columns: list[np.ndarray] = [column[: day_start[-1]] for column in self.visits[1:]]
        known.visits = Visits(day_start, *columns)
        return known

    def nodes_visited(self, problem: Problem) -> Ints:
        """For each visit, the node of `problem` that it went to, or UNKNOWN."""
        return self.decode(self.visits.stop, problem.ids[1:], self.stop_codes)

    @staticmethod
    def decode(visited: Ints, names: tuple[str, ...], codes: dict[str, int]) -> Ints:
        """Turn codes into places in `names`, counted from 1. The depot stays 0."""
        place = np.full(len(codes) + 2, UNKNOWN)
        place[[codes.get(name, UNKNOWN) for name in names]] = np.arange(1, len(names) + 1)
        place[[DEPOT, UNKNOWN]] = DEPOT, UNKNOWN
        return place[visited]

    def points(self, problem: Problem) -> Floats:
        """Each visit's position, in the frame of `problem.points`; NaN if it has no map."""
        if problem.coordinates is None:
            return np.full_like(self.visits.coordinates, np.nan)
        if problem.geographic:
            return geometry.project(self.visits.coordinates, problem.coordinates[0])
        return self.visits.coordinates

    def last_visits(self, problem: Problem) -> Ints:
        """Each node's latest visit, or UNKNOWN."""
        nodes = self.nodes_visited(problem)
        last = np.full(problem.num_nodes + 1, UNKNOWN)
        np.maximum.at(last, nodes, np.arange(len(nodes)))
        return last[:-1]

    def arc_frequencies(self, problem: Problem) -> csr_array:
        """The share of the days on which each arc between the problem's nodes was driven."""
        nodes, size = self.nodes_visited(problem), problem.num_nodes
        day = np.repeat(np.arange(len(self)), np.diff(self.visits.day_start))[1:]
        sources, targets = nodes[:-1], nodes[1:]
        counted = (sources != UNKNOWN) & (targets != UNKNOWN) & (sources != targets)
        arcs = np.unique(((day * size + sources) * size + targets)[counted]) % size**2
        return csr_array((np.full(len(arcs), 1 / len(self)), divmod(arcs, size)), (size, size))


def _encode(names: tuple[str, ...], codes: dict[str, int]) -> Ints:
    return np.array([DEPOT, *(codes.setdefault(name, len(codes) + 1) for name in names)])


@compiled
def _habits(visits: Visits, points: Floats, capacities: Floats, num_stops: Ints) -> Floats:
    """Each day's value of each of HABITS, as a mean over its routes."""
    habits = np.zeros((len(capacities), len(HABITS)))
    for day in range(len(capacities)):
        start, routes, heaviest = visits.day_start[day], 0, 0.0
        while start < visits.day_start[day + 1] - 1:
            end = visits.route_end[start + 1]
            area = swept = reach = early_reach = load = 0.0
            for visit in range(start + 1, end):
                x, y = points[visit, 0] - points[start, 0], points[visit, 1] - points[start, 1]
                turn = x * (points[visit + 1, 1] - points[start, 1])
                turn -= y * (points[visit + 1, 0] - points[start, 0])
                area, swept = area + turn, swept + abs(turn)
                radius = np.sqrt(x * x + y * y)
                reach += radius
                early_reach += radius * (start + end - 2 * visit) / (end - start)
                load += visits.demand[visit] / capacities[day]
            habits[day, 0] += area / swept if swept > 0 else 0.0
            habits[day, 1] += 4 * early_reach / reach if reach > 0 else 0.0
            habits[day, 2] += load > 1 + 1e-9
            habits[day, 4] += min(load, 2.0)
            heaviest = max(heaviest, min(load, 2.0))
            start, routes = end, routes + 1
        num_visits = visits.day_start[day + 1] - visits.day_start[day] - routes - 1
        for habit in range(len(HABITS)):
            habits[day, habit] /= routes
        habits[day, 3] = heaviest
        habits[day, 5] = np.log(num_visits / routes) / 3
        habits[day, 6] = min(4 * (num_visits / num_stops[day] - 1), 2.0)
    return habits
