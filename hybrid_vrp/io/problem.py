"""Reading a problem from either kind of file, with the caller's limits on top."""

import os
from dataclasses import replace
from pathlib import Path

from hybrid_vrp.errors import InputError
from hybrid_vrp.geometry import Rounding
from hybrid_vrp.io.cvrplib import read_vrplib
from hybrid_vrp.io.orders import read_orders
from hybrid_vrp.io.table import Source
from hybrid_vrp.problem import Problem

VRPLIB_SUFFIXES = (".vrp", ".txt")


def read_problem(
    source: Source,
    *,
    capacity: float | None = None,
    vehicles: int | None = None,
    use_all_vehicles: bool = False,
    max_route_length: float | None = None,
    rounding: Rounding | None = None,
    default_capacity: float | None = None,
) -> Problem:
    """Read a VRPLIB file (`.vrp`, `.txt`), or an orders table from any other file or a data frame.

    Parameters
    ----------
    capacity, vehicles, use_all_vehicles, max_route_length
        The limits of the `Fleet`. Those that are given replace the file's.
    rounding
        For a VRPLIB file's `EUC_2D` distances, which are otherwise rounded half up.
    default_capacity
        The capacity if neither `capacity` nor the file gives one.
    """
    if isinstance(source, str | os.PathLike) and Path(source).suffix.lower() in VRPLIB_SUFFIXES:
        problem = read_vrplib(source, rounding)
    elif rounding in (None, "none"):
        problem = read_orders(source, capacity, default_capacity)
    else:
        raise InputError(f'rounding "{rounding}" is for VRPLIB files; a table is never rounded.')
    own = problem.fleet
    return problem.with_fleet(
        replace(
            own,
            capacity=(own.capacity or default_capacity) if capacity is None else capacity,
            vehicles=own.vehicles if vehicles is None else vehicles,
            use_all_vehicles=use_all_vehicles,
            max_route_length=own.max_route_length if max_route_length is None else max_route_length,
        )
    )
