"""The simulated protocol of Pan et al. (IJCAI 2025), for many instances at once."""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from hybrid_vrp.errors import InputError
from hybrid_vrp.geometry import Floats, Ints, euclidean
from hybrid_vrp.problem import Fleet, Problem

BASE_CUSTOMERS, CUSTOMERS = 73, 20
CAPACITY, MAX_DEMAND = 30, 9
COORDINATE_UNIT = 100
TASTE = (0.8, 1.2)  # the range of the factors on the planner's distances
PLANS, SWAP_CHANCE = 30, 0.05


class Instances(NamedTuple):
    """B instances of N nodes. Tours are walks from the depot, padded with it to one length T."""

    ids: Ints  # [B, N]: each node's number in the base
    points: Floats  # [B, N, 2]
    demands: Ints  # [B, N]
    distances: Floats  # [B, N, N]
    plans: Ints  # [B, PLANS, T]: the history, whose first plan is the planner's own

    @property
    def frequencies(self) -> Floats:
        """The share [B, N, N] of an instance's plans that have each arc."""
        num, size = self.ids.shape
        rows = np.arange(num)[:, None, None] * size + self.plans[..., :-1]
        counts = np.bincount((rows * size + self.plans[..., 1:]).ravel(), minlength=num * size**2)
        counts = counts.reshape(num, size, size)
        counts[:, 0, 0] = 0
        return counts / self.plans.shape[1]

    def problem(self, index: int) -> Problem:
        ids = list(map(str, self.ids[index]))
        return Problem(self.points[index], self.demands[index], Fleet(CAPACITY), ids=ids)


def base_of(problem: Problem, customers: int = BASE_CUSTOMERS) -> Floats:
    """The depot and the first `customers` of an instance, in the paper's unit."""
    if problem.coordinates is None or problem.num_stops < CUSTOMERS:
        raise InputError(
            f"{problem.name or 'the base'} must have coordinates and {CUSTOMERS} customers or more."
        )
    return problem.points[: customers + 1] / COORDINATE_UNIT


def generated_base(seed: int = 0, customers: int = BASE_CUSTOMERS) -> Floats:
    """Clusters of customers around a central depot, like the paper's bases."""
    rng = np.random.default_rng(seed)
    centres, spreads = rng.uniform(-0.8, 0.8, (7, 2)), rng.uniform(0.03, 0.15, (7, 1))
    cluster = rng.integers(len(centres), size=customers)
    return np.vstack([[0, 0], rng.normal(centres[cluster], spreads[cluster])])


def draw_instances(base: Floats | None, num: int, rng: Generator) -> Instances:
    """Instances on random customers of `base`, or with None on uniform points, as POMO's are."""
    if base is None:
        ids, points = (
            np.tile(np.arange(CUSTOMERS + 1), (num, 1)),
            rng.random((num, CUSTOMERS + 1, 2)),
        )
    else:
        keys = rng.random((num, len(base)))
        keys[:, 0] = -1
        ids = keys.argsort()[:, : CUSTOMERS + 1]
        points = base[ids]
    demands = rng.integers(1, MAX_DEMAND + 1, ids.shape) * (ids > 0)
    distances = euclidean(points[:, :, None], points[:, None])
    own = nearest_neighbour(distances * rng.uniform(*TASTE, distances.shape), demands)
    return Instances(ids, points, demands, distances, _with_copies(own, rng))


def nearest_neighbour(costs: Floats, demands: Ints, first: Ints | None = None) -> Ints:
    """Tours [B, T] that take the cheapest next customer, or go home if that one does not fit."""
    rows, closed = np.arange(len(costs)), np.where(demands > 0, 0.0, np.inf)
    here = load = np.zeros_like(rows)
    tours = [here]
    while here.any() or not closed.all():
        nearest = (costs[rows, here] + closed).argmin(-1)  # the depot, once all are closed
        if first is not None and len(tours) == 1:
            nearest = first
        here = nearest * (load + demands[rows, nearest] <= CAPACITY)
        load = (load + demands[rows, here]) * (here > 0)
        closed[rows, here] = np.inf
        tours.append(here)
    return np.stack(tours, axis=-1)


def _with_copies(tours: Ints, rng: Generator) -> Ints:
    """Each tour, then copies in which a customer now and then swaps places with a random one."""
    plans = np.repeat(tours[:, None], PLANS, axis=1)
    places = np.nonzero(tours)[1].reshape(len(tours), -1)
    swaps = rng.random((CUSTOMERS, len(tours), PLANS)) < SWAP_CHANCE
    swaps[..., 0] = False
    for customer, swapping in enumerate(swaps):
        rows, copies = np.nonzero(swapping)
        ours = rows, copies, places[rows, customer]
        theirs = rows, copies, places[rows, rng.integers(CUSTOMERS, size=len(rows))]
        plans[ours], plans[theirs] = plans[theirs], plans[ours]
    return plans
