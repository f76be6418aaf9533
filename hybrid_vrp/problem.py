"""One day's routing problem: the stops, the distances between them and the fleet."""

import datetime
import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from numbers import Integral, Real
from typing import get_args

import numpy as np
from numpy.typing import ArrayLike

from hybrid_vrp import geometry
from hybrid_vrp.errors import InfeasibleError, InputError
from hybrid_vrp.geometry import Floats, Ints, Rounding

# Loads are compared as whole shares of a vehicle, so that every part of the solver agrees on what
# fits, whatever the order of the sum. The slack of one part in 10^9 lets 0.1 + 0.2 fit in 0.3.
UNITS_PER_VEHICLE = 2**40
CAPACITY_UNITS = UNITS_PER_VEHICLE + 2**10
LENGTH_TOLERANCE = 1e-9


@dataclass(frozen=True)
class Fleet:
    """The vehicles and their limits. A limit of None does not apply.

    Attributes
    ----------
    capacity
        What one vehicle holds, in the unit of the demands.
    vehicles
        The most routes that a plan may have.
    use_all_vehicles
        Whether a plan must have exactly `vehicles` routes.
    max_route_length
        The most that a route's distance and its stops' service times may add up to.
    """

    capacity: float | None = None
    vehicles: int | None = None
    use_all_vehicles: bool = False
    max_route_length: float | None = None

    def __post_init__(self) -> None:
        for name in ("capacity", "max_route_length"):
            value = getattr(self, name)
            if value is not None and not (isinstance(value, Real) and 0 < float(value) < math.inf):
                raise InputError(f"{name} must be a number above 0, not {value}.")
        vehicles = self.vehicles
        if vehicles is not None and not (isinstance(vehicles, Integral) and vehicles >= 1):
            raise InputError(f"vehicles must be a whole number of 1 or more, not {vehicles}.")
        if self.use_all_vehicles and vehicles is None:
            raise InputError("using all vehicles needs their number: give vehicles too.")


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
        What each stop adds to its route's length, though not to the plan's distance.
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
            fleet=fleet or Fleet(),
            ids=tuple(map(str, range(len(given)) if ids is None else ids)),
            geographic=geographic,
            matrix=table,
            rounding=rounding,
            service_times=_numbers(
                "service_times", zeros if service_times is None else service_times
            ),
            zones=None if zones is None else tuple(map(str, zones)),
            date=date.date() if isinstance(date, datetime.datetime) else date,
            name=name,
        )
        self._check_shapes(len(given))
        self._check_values()

    def _check_shapes(self, size: int) -> None:
        shapes = {"coordinates": (size, 2), "matrix": (size, size)}
        for name in ("coordinates", "matrix", "demands", "service_times", "ids", "zones"):
            value, shape = getattr(self, name), shapes.get(name, (size,))
            if value is None:
                continue
            found = (len(value),) if isinstance(value, tuple) else value.shape
            if found != shape:
                raise InputError(f"{name} must have shape {shape} for {size} nodes, not {found}.")

    def _check_values(self) -> None:
        if len(set(self.ids)) < len(self.ids):
            raise InputError(f'stop "{Counter(self.ids).most_common(1)[0][0]}" is listed twice.')
        if self.rounding not in get_args(Rounding):
            raise InputError(f'rounding must be none, nearest or dimacs, not "{self.rounding}".')
        for name in ("demands", "service_times", "matrix"):
            values = getattr(self, name)
            if values is not None:
                self._require(values, np.isfinite(values) & (values >= 0), f"{name} of 0 or more")
        if self.coordinates is not None:
            self._require(self.coordinates, np.isfinite(self.coordinates), "finite coordinates")
            if self.geographic:
                on_earth = np.abs(self.coordinates) <= (90, 180)
                self._require(self.coordinates, on_earth, "lat within ±90 and lon within ±180")
        if self.demands[0] or self.service_times[0]:
            raise InputError(f'the depot "{self.ids[0]}" cannot have a demand or a service time.')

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

    def route_distance(self, route: Sequence[int]) -> float:
        """Distance from the depot along the nodes of `route` and back."""
        return float(self.distances([0, *route], [*route, 0]).sum())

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
        shares = np.minimum(self.demands / self.fleet.capacity, 1024)  # far from int64's end
        return np.floor(shares * UNITS_PER_VEHICLE).astype(np.int64)

    @property
    def length_limit(self) -> float:
        """The longest route allowed, with room for rounding errors. Infinite if there is none."""
        return (self.fleet.max_route_length or math.inf) * (1 + LENGTH_TOLERANCE)

    def with_fleet(self, fleet: Fleet) -> "Problem":
        return replace(self, fleet=fleet)

    def select(self, nodes: ArrayLike) -> "Problem":
        """The problem on `nodes` alone, in that order. The first must be the depot."""
        keep = np.asarray(nodes, dtype=np.int64)
        return replace(
            self,
            coordinates=None if self.coordinates is None else self.coordinates[keep],
            demands=self.demands[keep],
            ids=tuple(self.ids[node] for node in keep.tolist()),
            matrix=None if self.matrix is None else self.matrix[np.ix_(keep, keep)],
            service_times=self.service_times[keep],
            zones=self.zones and tuple(self.zones[node] for node in keep.tolist()),
        )

    def check_solvable(self) -> None:
        """Raise `InfeasibleError` if a simple count proves that no plan can exist."""
        fleet, where = self.fleet, f"{self.name}: " if self.name else ""
        largest = int(self.demands.argmax())
        if self.load_units[largest] > CAPACITY_UNITS:
            raise InfeasibleError(
                f'{where}stop "{self.ids[largest]}" needs {self.demands[largest]:.12g}, '
                f"but the largest vehicle holds {fleet.capacity:.12g}."
            )
        if fleet.vehicles and int(self.load_units.sum()) > int(fleet.vehicles) * CAPACITY_UNITS:
            raise InfeasibleError(
                f"{where}the stops need {self.demands.sum():.12g} in all, but the fleet holds "
                f"{fleet.vehicles} x {fleet.capacity:.12g}."
            )
        if fleet.use_all_vehicles and (fleet.vehicles or 0) > self.num_stops:
            raise InfeasibleError(
                f"{where}{fleet.vehicles} vehicles cannot all be used for {self.num_stops} stops."
            )
        # With a matrix or rounding, a detour can be shorter than the direct way.
        if fleet.max_route_length and self.matrix is None and self.rounding == "none":
            alone = 2 * self.distances(0, np.arange(self.num_nodes)) + self.service_times
            farthest = int(alone.argmax())
            if alone[farthest] > self.length_limit:
                raise InfeasibleError(
                    f'{where}stop "{self.ids[farthest]}" alone takes a route of '
                    f"{alone[farthest]:.6g}, but the limit is {fleet.max_route_length:.12g}."
                )


def _numbers(name: str, values: ArrayLike) -> Floats:
    """A read-only copy, so that nothing can change a problem once it is checked."""
    try:
        array = np.array(values, dtype=np.float64, ndmin=1, order="C")
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} must be an array of numbers ({error}).") from error
    array.flags.writeable = False
    return array
