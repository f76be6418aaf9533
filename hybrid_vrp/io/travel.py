"""The distances and durations between the orders' stops, from whichever source has them."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from hybrid_vrp import geometry
from hybrid_vrp.errors import InputError
from hybrid_vrp.geometry import Floats
from hybrid_vrp.io.fleet import length_unit
from hybrid_vrp.io.hints import Hints
from hybrid_vrp.io.matrix import Kind, Travel, read_matrix
from hybrid_vrp.io.orders import Orders
from hybrid_vrp.io.sheets import Source
from hybrid_vrp.io.table import Table
from hybrid_vrp.io.units import LENGTHS, choices

# What a road's length may be, against the kilometres that the crow flies, in miles or kilometres.
PLAUSIBLE_DETOUR = (0.5, 5)


class TravelSources(NamedTuple):
    distances: "Source | None"
    durations: "Source | None"
    roads: Any
    speed: float | None

    @property
    def has_files(self) -> bool:
        return any(source is not None for source in self[:3])


def is_json(source: Source) -> bool:
    return isinstance(source, str | os.PathLike) and Path(source).suffix.lower() == ".json"


def read_travel(
    orders: Orders,
    sources: TravelSources,
    hints: list[Hints],
    fleet_table: Table | None,
    say: Callable[[str], None],
) -> tuple[Floats | None, Floats | None]:
    """The matrices of distances and of durations. `hints` are for those two files."""
    if sources.roads is not None and sources.distances is not None:
        raise InputError("give --roads or --distances, not both.")
    if sources.speed is not None and sources.durations is not None:
        raise InputError("give --speed or --durations, not both.")
    ways = times = None
    if sources.distances is not None:
        ways = _read(sources.distances, "distances", orders, hints[0])
    if sources.durations is not None:
        times = _read(sources.durations, "durations", orders, hints[1])
    if ways is None and sources.roads is None and times and "distances" in times.matrices:
        ways = times
    if ways is None:
        orders.require_places()
    if sources.roads is not None:
        from hybrid_vrp.io import roads  # networkx and SciPy are slow to import

        streets = roads.read_streets(sources.roads)
        ways = roads.travel_on(streets, orders.ids, orders.coordinates, orders.geographic)
    if times is None and sources.speed is None and ways and "durations" in ways.matrices:
        times = ways
    matrix = None if ways is None else ways.complete("distances")
    if ways and "distances" not in ways.stated:
        _check_unit(ways, orders, sources.speed, fleet_table)
    elif ways:
        say("Distances are in km.")
    return matrix, None if times is None else times.complete("durations")


def _read(source: Source, kind: Kind, orders: Orders, hints: Hints) -> Travel:
    if not is_json(source):
        return read_matrix(source, kind, orders.ids, hints)
    from hybrid_vrp.io.osrm import read_osrm  # SciPy is slow to import

    placed = orders.geographic and not np.isnan(orders.coordinates).any()
    listed = np.array(list(dict.fromkeys(orders.nodes.tolist())))
    listed = listed if 0 in listed else np.append(0, listed)
    return read_osrm(str(source), orders.ids, orders.coordinates if placed else None, listed)


def _check_unit(ways: Travel, orders: Orders, speed: float | None, fleet: Table | None) -> None:
    """Refuse distances of no stated unit where another figure seems to be in a different one."""
    stated = (
        []
        if fleet is None
        else [length_unit(fleet, c) for c in ("distance_cost", "max_route_length")]
    )
    doubtful = not set(stated) <= {None, 1}
    if (speed is not None or any(stated)) and orders.geographic:
        direct = geometry.great_circle(orders.coordinates[0], orders.coordinates)
        if (apart := direct > 0).any():
            detour = np.median(ways.matrices["distances"][0][apart] / direct[apart])
            least = 0.95 if any(stated) else PLAUSIBLE_DETOUR[0]
            doubtful |= not least <= detour <= PLAUSIBLE_DETOUR[1]
    if doubtful:
        raise InputError(
            f"{ways.name}: nothing says in what unit the distances are, and the speed or the fleet "
            f"seems to use another; give --unit distances={choices(LENGTHS)}."
        )
