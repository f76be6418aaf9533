"""Simulated planners: the only data that the shipped model learns from."""

from collections.abc import Callable, Iterator

import numpy as np

from hybrid_vrp.history import Day, History
from hybrid_vrp.simulation.couriers import courier
from hybrid_vrp.simulation.loaders import list_keeper, nearest_first, sweeper
from hybrid_vrp.simulation.planners import optimiser
from hybrid_vrp.simulation.templates import rota, weekly_templates

Planner = Callable[[np.random.Generator, int, int], Iterator[Day]]

TRAINED_KINDS: dict[str, Planner] = {
    "templates": weekly_templates,
    "optimiser": optimiser,
    "courier": courier,
    "list": list_keeper,
}
# Kept out of pretraining, as a test of transfer.
UNSEEN_KINDS: dict[str, Planner] = {
    "sweeper": sweeper,
    "nearest-first": nearest_first,
    "rota": rota,
}


def simulate(kind: str, stops_per_day: int, num_days: int, seed: int) -> History:
    """The history of a random firm whose planners are of the given kind."""
    planner = (TRAINED_KINDS | UNSEEN_KINDS)[kind]
    return History(planner(np.random.default_rng(seed), stops_per_day, num_days))
