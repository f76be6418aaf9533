"""Demands and capacities as integers, so that every part of the solver agrees on what fits."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from hybrid_vrp.geometry import Floats, Ints

# Loads are compared as whole shares of the largest vehicle, whatever the order of the sum. The
# slack of one part in 10^9 lets 0.1 + 0.2 fit in 0.3.
UNITS_PER_VEHICLE = 2**40
CAPACITY_UNITS = UNITS_PER_VEHICLE + 2**10
UNLIMITED_UNITS = 2**61
MOST_SHARES = 16  # a larger demand counts as this many vehicles, to keep sums within an int64


class Load(NamedTuple):
    """One kind of demand that limits some vehicle. A route fits if its units are within limit."""

    name: str  # "" for the problem's main demands
    demands: Floats  # [nodes]
    capacities: Floats  # [kinds of vehicle], infinite where there is no limit
    units: Ints  # [nodes]
    limits: Ints  # [kinds of vehicle]

    @classmethod
    def of(cls, name: str, demands: Floats, capacities: Sequence[float | None]) -> "Load":
        held = np.array([np.inf if value is None else value for value in capacities], dtype=float)
        largest = held[held < np.inf].max() or demands.max() or 1.0
        limits = to_units(held, largest) + (CAPACITY_UNITS - UNITS_PER_VEHICLE)
        limits[held == np.inf] = UNLIMITED_UNITS
        return cls(name, demands, held, to_units(demands, largest), limits)

    def amount(self, value: float) -> str:
        return f"{value:.12g} of {self.name}" if self.name else f"{value:.12g}"


def to_units(amounts: Floats, capacity: float) -> Ints:
    shares = np.minimum(amounts / capacity, MOST_SHARES)
    return np.floor(shares * UNITS_PER_VEHICLE).astype(np.int64)
