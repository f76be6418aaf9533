"""The vehicles: all alike, or each with its own name, limits and costs."""

import math
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import KW_ONLY, dataclass, field, fields, replace
from functools import cached_property
from numbers import Integral, Real

from hybrid_vrp.errors import InputError

_UPPER_LIMITS = ("capacity", "max_route_length", "max_duration", "shift_end")


@dataclass(frozen=True)
class Vehicle:
    """One vehicle, which drives at most one route. A limit of None does not apply.

    Attributes
    ----------
    capacity
        What it holds of the problem's `demands`.
    capacities
        What it holds of each of the problem's `other_demands`, such as `{"volume": 8}`.
    fixed_cost, distance_cost
        Its route costs `fixed_cost + distance_cost * distance`. Staying home costs nothing.
    shift_start, shift_end
        The earliest time at which its route may begin, and the latest at which it may end.
    max_duration
        The longest shift: the time from its route's beginning to its end, waiting included.
    max_route_length
        The longest route, by `Problem.route_length`.
    returns
        Whether it drives back to the depot. If not, its route ends at its last stop.
    """

    name: str = ""
    capacity: float | None = None
    _: KW_ONLY
    capacities: Mapping[str, float] = field(default_factory=dict, hash=False)
    fixed_cost: float = 0.0
    distance_cost: float = 1.0
    shift_start: float | None = None
    shift_end: float | None = None
    max_duration: float | None = None
    max_route_length: float | None = None
    returns: bool = True

    def __post_init__(self) -> None:
        if not isinstance(self.name, str):
            raise InputError(f"a vehicle's name must be text, not {self.name!r}.")
        _check_limits(self, f'vehicle "{self.name}": ' if self.name else "")


@dataclass(frozen=True)
class Fleet:
    """The vehicles and their limits. `Fleet.of` makes a fleet of named vehicles.

    Attributes
    ----------
    vehicles
        The most routes that a plan may have, or None for any number.
    use_all_vehicles
        Whether a plan must have exactly `vehicles` routes.
    named
        The vehicles one by one, or nothing if they are all alike.

    The other attributes are those of `Vehicle`, and hold for every vehicle. Where a named vehicle
    has a limit of its own, the tighter one holds.
    """

    capacity: float | None = None
    vehicles: int | None = None
    use_all_vehicles: bool = False
    max_route_length: float | None = None
    _: KW_ONLY
    capacities: Mapping[str, float] = field(default_factory=dict, hash=False)
    fixed_cost: float = 0.0
    distance_cost: float = 1.0
    shift_start: float | None = None
    shift_end: float | None = None
    max_duration: float | None = None
    returns: bool = True
    named: tuple[Vehicle, ...] = ()

    def __post_init__(self) -> None:
        _check_limits(self, "")
        if self.named:
            self._check_named()
        vehicles = self.vehicles
        if vehicles is not None and not (isinstance(vehicles, Integral) and vehicles >= 1):
            raise InputError(f"vehicles must be a whole number of 1 or more, not {vehicles}.")
        if self.use_all_vehicles and vehicles is None:
            raise InputError("using all vehicles needs their number: give vehicles too.")

    @classmethod
    def of(cls, vehicles: Iterable[Vehicle], use_all_vehicles: bool = False) -> "Fleet":
        """The fleet of exactly these vehicles. Its `capacity` is that of the largest."""
        named = tuple(vehicles)
        if not named:
            raise InputError("a fleet needs at least one vehicle.")
        fleet = cls(None, len(named), use_all_vehicles, named=named)
        return replace(fleet, capacity=fleet.loosest("capacity"))

    def _check_named(self) -> None:
        object.__setattr__(self, "named", tuple(self.named))
        if not all(isinstance(vehicle, Vehicle) and vehicle.name for vehicle in self.named):
            raise InputError("each vehicle of a named fleet must be a Vehicle with a name.")
        name, count = Counter(self.names).most_common(1)[0]
        if count > 1:
            raise InputError(f'vehicle "{name}" is listed twice.')
        if self.vehicles not in (None, len(self.named)):
            raise InputError(
                f"vehicles is {self.vehicles}, but the fleet names {len(self.named)} vehicles."
            )
        object.__setattr__(self, "vehicles", len(self.named))
        if (self.fixed_cost, self.distance_cost) != (0, 1):
            raise InputError("in a named fleet, fixed_cost and distance_cost are each vehicle's.")
        _ = self.kinds  # the fleet's shift may leave nothing of a vehicle's

    def __repr__(self) -> str:
        plain = Fleet()
        given = [f.name for f in fields(self) if getattr(self, f.name) != getattr(plain, f.name)]
        shown = {name: self.names if name == "named" else getattr(self, name) for name in given}
        return f"Fleet({', '.join(f'{name}={value!r}' for name, value in shown.items())})"

    @cached_property
    def names(self) -> tuple[str, ...]:
        return tuple(vehicle.name for vehicle in self.named)

    @property
    def holders(self) -> "tuple[Fleet | Vehicle, ...]":
        """All that can set a limit. Quicker than `kinds` to find out whether one does."""
        return (self, *self.named)

    @property
    def has_shifts(self) -> bool:
        shifts = ((each.shift_start, each.shift_end, each.max_duration) for each in self.holders)
        return any(shift != (None, None, None) for shift in shifts)

    @property
    def priced(self) -> bool:
        """Whether a plan's cost is anything but its distance."""
        return any((kind.fixed_cost, kind.distance_cost) != (0, 1) for kind in self.kinds)

    @cached_property
    def kinds(self) -> tuple[Vehicle, ...]:
        """Each named vehicle with every limit that holds for it, or the one unnamed kind."""
        unnamed = Vehicle(fixed_cost=self.fixed_cost, distance_cost=self.distance_cost)
        return tuple(self._limited(vehicle) for vehicle in self.named or (unnamed,))

    def kind_of(self, name: str) -> int:
        """The place in `kinds` of the vehicle `name`. Any name will do if all are alike."""
        if not self.named:
            return 0
        if name not in self.names:
            raise InputError(f'the fleet has no vehicle "{name}".')
        return self.names.index(name)

    def vehicle(self, name: str) -> Vehicle:
        """The limits and costs of the route whose `Route.vehicle` is `name`."""
        return self.kinds[self.kind_of(name)]

    def loosest(self, limit: str) -> float | None:
        """The largest value of an upper limit among the vehicles, or None if one is free of it."""
        values = [getattr(kind, limit) for kind in self.kinds]
        return None if None in values else max(values)

    def _limited(self, vehicle: Vehicle) -> Vehicle:
        def given(name: str) -> list[float]:
            values = getattr(self, name), getattr(vehicle, name)
            return [value for value in values if value is not None]

        upper: dict = {name: min(given(name), default=None) for name in _UPPER_LIMITS}
        both = {**self.capacities, **vehicle.capacities}
        return replace(
            vehicle,
            capacities={key: min(own, self.capacities.get(key, own)) for key, own in both.items()},
            shift_start=max(given("shift_start"), default=None),
            returns=self.returns and vehicle.returns,
            **upper,
        )


def _check_limits(holder: Vehicle | Fleet, where: str) -> None:
    def require(name: str, value: object, zero: bool) -> None:
        number = float(value) if isinstance(value, Real) else math.nan
        if not (0 < number < math.inf or (zero and number == 0)):
            bound = "of 0 or more" if zero else "above 0"
            raise InputError(f"{where}{name} must be a number {bound}, not {value}.")

    for name in (*_UPPER_LIMITS, "shift_start"):
        if (value := getattr(holder, name)) is not None:
            require(name, value, zero=name == "shift_start")
    require("fixed_cost", holder.fixed_cost, zero=True)
    require("distance_cost", holder.distance_cost, zero=True)
    if not isinstance(holder.capacities, Mapping):
        raise InputError(f'{where}capacities must map names to amounts, as {{"volume": 8}} does.')
    object.__setattr__(holder, "capacities", dict(holder.capacities))
    for name, value in holder.capacities.items():
        require(f'the capacity for "{name}"', value, zero=True)
    if (holder.shift_start or 0) >= (holder.shift_end or math.inf):
        raise InputError(
            f"{where}shift_end must be after shift_start, "
            f"not {holder.shift_end:.12g} after {holder.shift_start:.12g}."
        )
