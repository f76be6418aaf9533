"""One day's routing problem: the stops, the distances between them and the fleet."""

import datetime
import math
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from numbers import Real
from typing import get_args

import numpy as np
from numpy.typing import ArrayLike

from hybrid_vrp import geometry
from hybrid_vrp.diagnosis import impossibility
from hybrid_vrp.errors import InfeasibleError, InputError
from hybrid_vrp.fleet import Fleet, Vehicle
from hybrid_vrp.geometry import Floats, Ints, Rounding
from hybrid_vrp.loads import CAPACITY_UNITS, UNITS_PER_VEHICLE, Load, to_units

__all__ = ["CAPACITY_UNITS", "LENGTH_TOLERANCE", "UNITS_PER_VEHICLE", "Fleet", "Problem"]

LENGTH_TOLERANCE = 1e-9  # also of times, as a share of the latest

VehiclesByStop = Mapping[str, str | Collection[str]]

_FREE_FLEET = Fleet()


@dataclass(frozen=True, eq=False, init=False, repr=False)
class Problem:
    """Stops to serve from one depot. In every array, node 0 is the depot.

    Parameters
    ----------
    coordinates
        One `x, y` row a node, or `lat, lon` if `geographic`. Optional with a `matrix`.
    demands
        What each node needs. All 0 if left out.
    fleet
        The vehicles. Without one, nothing limits the routes.
    ids
        The user's names of the nodes. Their numbers if left out.
    matrix
        Distances from each node (row) to each node (column), used in place of the coordinates'.
    rounding
        The convention for distances that come from `x, y` coordinates.
    service_times
        How long each stop takes.
    other_demands
        Further needs by name, such as `{"volume": [0, 2, 1]}`, limited by `Vehicle.capacities`.
    windows
        One `earliest, latest` row a node, with None or NaN for an open end. A stop's service must
        begin within its window, and routes leave and return within the depot's.
    durations
        Travel times from each node (row) to each node (column).
    speed
        In place of `durations`: distance an hour if `clock_times`, else distance a unit of time.
        With neither, travel time equals distance, which `lat, lon` and clock times refuse.
    clock_times
        Whether times are minutes, counted from midnight and shown as 08:30.
    pinned, barred
        By stop id, the named vehicle or vehicles that alone may serve it, and those that may not.
    zones
        Each node's zone, or "" for none.
    date
        The day of the deliveries. Only history before it is used.
    name
        What to call the problem in messages and pictures.
    """

    coordinates: Floats | None
    demands: Floats
    fleet: Fleet
    ids: tuple[str, ...]
    geographic: bool
    matrix: Floats | None
    rounding: Rounding
    service_times: Floats
    other_demands: Mapping[str, Floats]
    windows: Floats | None
    durations: Floats | None
    speed: float | None
    clock_times: bool
    pinned: Mapping[str, frozenset[str]]
    barred: Mapping[str, frozenset[str]]
    zones: tuple[str, ...] | None
    date: datetime.date | None
    name: str

    def __init__(
        self,
        coordinates: ArrayLike | None = None,
        demands: ArrayLike | None = None,
        fleet: Fleet | None = None,
        *,
        ids: Sequence[str] | None = None,
        geographic: bool = False,
        matrix: ArrayLike | None = None,
        rounding: Rounding = "none",
        service_times: ArrayLike | None = None,
        other_demands: Mapping[str, ArrayLike] | None = None,
        windows: ArrayLike | None = None,
        durations: ArrayLike | None = None,
        speed: float | None = None,
        clock_times: bool = False,
        pinned: VehiclesByStop | None = None,
        barred: VehiclesByStop | None = None,
        zones: Sequence[str] | None = None,
        date: datetime.date | None = None,
        name: str = "",
    ) -> None:
        points = None if coordinates is None else _numbers("coordinates", coordinates)
        table = None if matrix is None else _numbers("matrix", matrix)
        given = table if points is None else points
        if given is None or given.size == 0:
            raise InputError("a problem needs coordinates or a matrix, with the depot first.")
        zeros = np.zeros(len(given))
        if date is not None and not isinstance(date, datetime.date):
            raise InputError(f"date must be a datetime.date, not {date!r}.")
        vars(self).update(
            coordinates=points,
            demands=_numbers("demands", zeros if demands is None else demands),
            fleet=fleet or _FREE_FLEET,
            ids=tuple(map(str, range(len(given)) if ids is None else ids)),
            geographic=geographic,
            matrix=table,
            rounding=rounding,
            service_times=_numbers(
                "service_times", zeros if service_times is None else service_times
            ),
            other_demands={key: _numbers(key, row) for key, row in (other_demands or {}).items()},
            windows=None if windows is None else _windows(windows),
            durations=None if durations is None else _numbers("durations", durations),
            speed=speed,
            clock_times=clock_times,
            pinned=_name_sets("pinned", pinned),
            barred=_name_sets("barred", barred),
            zones=None if zones is None else tuple(map(str, zones)),
            date=date.date() if isinstance(date, datetime.datetime) else date,
            name=name,
        )
        self._check_shapes(len(given))
        self._check_values()
        self._check_times()
        self._check_fleet()

    def _amounts(self) -> dict[str, Floats]:
        """The arrays that were given and must hold numbers of 0 or more."""
        names = ("demands", "service_times", "matrix", "durations")
        given = {name: value for name in names if (value := getattr(self, name)) is not None}
        return given | {f'"{name}"': value for name, value in self.other_demands.items()}

    def _check_shapes(self, size: int) -> None:
        widths = {"coordinates": (2,), "windows": (2,), "matrix": (size,), "durations": (size,)}
        others = {name: getattr(self, name) for name in ("coordinates", "windows", "ids", "zones")}
        for name, value in (self._amounts() | others).items():
            if value is None:
                continue
            shape = (size, *widths.get(name, ()))
            found = (len(value),) if isinstance(value, tuple) else value.shape
            if found != shape:
                raise InputError(f"{name} must have shape {shape} for {size} nodes, not {found}.")

    def _check_values(self) -> None:
        if len(set(self.ids)) < len(self.ids):
            raise InputError(f'stop "{Counter(self.ids).most_common(1)[0][0]}" is listed twice.')
        if self.rounding not in get_args(Rounding):
            raise InputError(f'rounding must be none, nearest or dimacs, not "{self.rounding}".')
        for name, values in self._amounts().items():
            self._require(values, np.isfinite(values) & (values >= 0), f"{name} of 0 or more")
        if self.coordinates is not None:
            self._require(self.coordinates, np.isfinite(self.coordinates), "finite coordinates")
            if self.geographic:
                on_earth = np.abs(self.coordinates) <= (90, 180)
                self._require(self.coordinates, on_earth, "lat within ±90 and lon within ±180")
        if any(row[0] for row in (self.demands, self.service_times, *self.other_demands.values())):
            raise InputError(f'the depot "{self.ids[0]}" cannot have a demand or a service time.')

    def _check_times(self) -> None:
        if self.windows is not None:
            opens, closes = self.windows.T
            self._require(opens, np.isfinite(opens) & (opens >= 0), "a window from time 0 or later")
            for node in np.flatnonzero(closes < opens):
                raise InputError(
                    f'the window of "{self.ids[node]}" closes at {self.show_time(closes[node])}, '
                    f"before it opens at {self.show_time(opens[node])}."
                )
        if (speed := self.speed) is not None:
            if not (isinstance(speed, Real) and 0 < speed < math.inf):
                raise InputError(f"speed must be a number above 0, not {speed}.")
            if self.durations is not None:
                raise InputError("give durations or a speed, not both.")
        elif self.durations is None and (self.geographic or self.clock_times) and self.time_limited:
            what = "shifts" if self.windows is None else "time windows"
            raise InputError(f"{what} need travel times: give durations or a speed.")

    def _check_fleet(self) -> None:
        for holder in self.fleet.holders:
            for name in holder.capacities.keys() - self.other_demands.keys():
                raise InputError(f'the fleet limits "{name}", but the stops have no such demand.')
        for verb, rules in (("pinned to", self.pinned), ("barred from", self.barred)):
            if not rules:
                continue
            for stop in rules.keys() - set(self.ids[1:]):
                raise InputError(f'"{stop}" is {verb} a vehicle, but is not a stop.')
            known = set(self.fleet.names)
            for stop, names in rules.items():
                for name in sorted(names - known):
                    fault = "is not in the fleet" if known else "needs a fleet of named vehicles"
                    raise InputError(f'stop "{stop}" is {verb} vehicle "{name}", which {fault}.')

    def _require(self, values: Floats, valid: np.ndarray, rule: str) -> None:
        if not valid.all():
            at = tuple(np.argwhere(~valid)[0])
            raise InputError(f'stop "{self.ids[at[0]]}" must have {rule}, not {values[at]:.12g}.')

    def __repr__(self) -> str:
        return f"Problem(name={self.name!r}, num_stops={self.num_stops}, fleet={self.fleet})"

    @property
    def num_nodes(self) -> int:
        return len(self.ids)

    @property
    def num_stops(self) -> int:
        return len(self.ids) - 1

    def distances(self, sources: ArrayLike, targets: ArrayLike) -> Floats:
        """True distances from nodes to nodes, broadcast like NumPy indices."""
        i, j = np.asarray(sources, dtype=np.int64), np.asarray(targets, dtype=np.int64)
        if self.matrix is not None:
            return np.where(i == j, 0.0, self.matrix[i, j])
        assert self.coordinates is not None
        a, b = self.coordinates[i], self.coordinates[j]
        if self.geographic:
            return geometry.great_circle(a, b)
        return geometry.rounded(geometry.euclidean(a, b), self.rounding)

    def distance_matrix(self) -> Floats:
        """All distances, in a new square array."""
        nodes = np.arange(self.num_nodes)
        return self.distances(nodes[:, None], nodes)

    def route_distance(self, route: Sequence[int], returns: bool | None = None) -> float:
        """Distance from the depot along `route`, and back if it `returns` (or else the fleet)."""
        back = self.fleet.returns if returns is None else returns
        tour = [0, *route, 0] if back else [0, *route]
        return float(self.distances(tour[:-1], tour[1:]).sum())

    def route_length(self, route: Sequence[int], returns: bool | None = None) -> float:
        """What `max_route_length` limits: the route's distance and its `service_lengths`."""
        return self.route_distance(route, returns) + float(self.service_lengths[list(route)].sum())

    @property
    def service_lengths(self) -> Floats:
        """Service times count as length where time and distance have one unit, as in VRPLIB."""
        own_unit = self.geographic or self.clock_times or self.speed or self.durations is not None
        return np.zeros(self.num_nodes) if own_unit else self.service_times

    @cached_property
    def time_limited(self) -> bool:
        """Whether a window or a shift limits the routes."""
        return self.windows is not None or self.fleet.has_shifts

    @property
    def timed(self) -> bool:
        """Whether routes have a schedule."""
        return self.time_limited or self.speed is not None or self.durations is not None

    def travel_times(self, sources: ArrayLike, targets: ArrayLike) -> Floats:
        """Travel times of a `timed` problem, broadcast like NumPy indices."""
        i, j = np.asarray(sources, dtype=np.int64), np.asarray(targets, dtype=np.int64)
        if self.durations is not None:
            return np.where(i == j, 0.0, self.durations[i, j])
        return self.distances(i, j) * self.time_per_distance

    @property
    def time_per_distance(self) -> float:
        """What turns distances into travel times where there are no `durations`."""
        return (60 if self.clock_times else 1) / self.speed if self.speed else 1.0

    @cached_property
    def time_windows(self) -> Floats:
        """Each node's `earliest, latest`, which is `0, inf` where nothing is given."""
        return np.tile([0, np.inf], (self.num_nodes, 1)) if self.windows is None else self.windows

    def shift(self, vehicle: Vehicle) -> tuple[float, float]:
        """The earliest start and the latest end of a vehicle's route, given the depot's window."""
        opens, closes = self.time_windows[0].tolist()
        latest = min(vehicle.shift_end or math.inf, closes if vehicle.returns else math.inf)
        return max(vehicle.shift_start or 0.0, opens), latest

    @cached_property
    def time_slack(self) -> float:
        """How late still counts as on time: room for rounding errors."""
        limits = [(*self.shift(kind), kind.max_duration or 0) for kind in self.fleet.kinds]
        times = np.append(self.time_windows, limits)
        return LENGTH_TOLERANCE * float(times[times < np.inf].max() or 1)

    def show_time(self, time: float) -> str:
        """A time or a duration as users read it: 08:30 with `clock_times`, else the number."""
        if not (self.clock_times and 0 <= time < math.inf):
            return f"{time:.8g}"
        return "{:02}:{:02}".format(*divmod(round(time), 60))

    @cached_property
    def allowed(self) -> np.ndarray:
        """Whether each of `fleet.kinds` (row) may serve each node (column)."""
        allowed, names = np.ones((len(self.fleet.kinds), self.num_nodes), bool), self.fleet.names
        for node, stop in enumerate(self.ids):
            if stop in self.pinned or stop in self.barred:
                only, never = self.pinned.get(stop, names), self.barred.get(stop, ())
                allowed[:, node] = [name in only and name not in never for name in names]
        return allowed

    @cached_property
    def loads(self) -> tuple[Load, ...]:
        """The demands that limit some vehicle, the main one first."""
        kinds = self.fleet.kinds
        found = [("", self.demands, [kind.capacity for kind in kinds])]
        for name, demands in self.other_demands.items():
            found.append((name, demands, [kind.capacities.get(name) for kind in kinds]))
        return tuple(Load.of(*load) for load in found if set(load[2]) != {None})

    @cached_property
    def points(self) -> Floats:
        """Flat `x, y` positions, also where the problem has `lat, lon` or only a matrix."""
        if self.coordinates is None:
            return geometry.embed(self.distance_matrix())
        if self.geographic:
            return geometry.project(self.coordinates, self.coordinates[0])
        return self.coordinates

    @cached_property
    def load_units(self) -> Ints:
        """Demands as integers. A route fits if they add up to at most `CAPACITY_UNITS`."""
        if self.fleet.capacity is None:
            return np.zeros(self.num_nodes, dtype=np.int64)
        return to_units(self.demands, self.fleet.capacity)

    @property
    def length_limit(self) -> float:
        """The longest route allowed, with room for rounding errors. Infinite if there is none."""
        return (self.fleet.max_route_length or math.inf) * (1 + LENGTH_TOLERANCE)

    @cached_property
    def extras(self) -> tuple[str, ...]:
        """The names of what it has beyond one capacity, a fleet size and a route length."""
        kinds = self.fleet.kinds
        has = {
            "time windows": self.windows is not None,
            "shifts": self.fleet.has_shifts,
            "pinned or barred stops": self.pinned or self.barred,
            "a mixed fleet": self.fleet.named,
            "further capacities": any(kind.capacities for kind in kinds),
            "open routes": not all(kind.returns for kind in kinds),
            "fixed costs": any(kind.fixed_cost for kind in kinds),
        }
        return tuple(name for name, present in has.items() if present)

    @property
    def plain(self) -> bool:
        return not self.extras

    def with_fleet(self, fleet: Fleet) -> "Problem":
        return replace(self, fleet=fleet)

    def select(self, nodes: ArrayLike) -> "Problem":
        """The problem on `nodes` alone, in that order. The first must be the depot."""
        keep = np.asarray(nodes, dtype=np.int64)
        ids, square = tuple(self.ids[node] for node in keep.tolist()), np.ix_(keep, keep)
        return replace(
            self,
            coordinates=None if self.coordinates is None else self.coordinates[keep],
            demands=self.demands[keep],
            ids=ids,
            matrix=None if self.matrix is None else self.matrix[square],
            service_times=self.service_times[keep],
            other_demands={name: demands[keep] for name, demands in self.other_demands.items()},
            windows=None if self.windows is None else self.windows[keep],
            durations=None if self.durations is None else self.durations[square],
            pinned={stop: self.pinned[stop] for stop in ids if stop in self.pinned},
            barred={stop: self.barred[stop] for stop in ids if stop in self.barred},
            zones=self.zones and tuple(self.zones[node] for node in keep.tolist()),
        )

    def check_solvable(self) -> None:
        """Raise `InfeasibleError` if a simple count proves that no plan can exist."""
        if reason := self._impossibility:
            raise InfeasibleError(f"{self.name}: {reason}." if self.name else f"{reason}.")

    @cached_property
    def _impossibility(self) -> str | None:
        return impossibility(self)


def _numbers(name: str, values: ArrayLike) -> Floats:
    """A read-only copy, so that nothing can change a problem once it is checked."""
    try:
        array = np.array(values, dtype=np.float64, ndmin=1, order="C")
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} must be an array of numbers ({error}).") from error
    array.flags.writeable = False
    return array


def _windows(values: ArrayLike) -> Floats:
    """Windows whose open ends are 0 and infinity."""
    given = _numbers("windows", values)
    if given.shape[1:] != (2,):
        return given
    return _numbers("windows", np.where(np.isnan(given), [0, np.inf], given))


def _name_sets(name: str, rules: VehiclesByStop | None) -> dict[str, frozenset[str]]:
    if rules is None:
        return {}
    if not isinstance(rules, Mapping):
        raise InputError(f"{name} must map stop ids to the names of vehicles.")
    return {
        str(stop): frozenset(map(str, names) if _is_several(names) else [str(names)])
        for stop, names in rules.items()
        if not (names is None or names == "" or (_is_several(names) and not len(names)))
    }


def _is_several(names: object) -> bool:
    return isinstance(names, Collection) and not isinstance(names, str)
