"""One run of the compiled loop on a piece, as Python sees it: routes in, routes out."""

import time
from collections.abc import Collection

import numpy as np

from hybrid_vrp.search.budget import Budget
from hybrid_vrp.search.pieces import Piece
from hybrid_vrp.search.rich import loop
from hybrid_vrp.search.rich.state import COUNTERS, NOWHERE, NUM_LIMITS, ROUTE, State

NUM_NEIGHBOURS = 64
FORBIDDING_PRICE = 1e100  # for the least excess, more than for leaving any stop out
SLICE_ITERATIONS = 300  # a few milliseconds, after which the clock is read


class Chain:
    """An annealing chain. It starts from `start`, less the stops that make a route break a limit.

    Until `relax`, it leaves stops out rather than break a limit. `anchored` nodes stay in place.
    """

    def __init__(
        self, piece: Piece, start: list[list[int]], seed: int, anchored: Collection[int] = ()
    ) -> None:
        self.piece, self.strict = piece, True
        self.state = state = _empty_state(piece, anchored)
        state.counters["random"], state.counters["best_cost"] = seed, np.inf
        for vehicle, route in enumerate(start):
            state.tours[vehicle, 1 : len(route) + 1] = route
            state.routes["size"][vehicle] = len(route)
        loop.load(piece, state, state.tours.copy())

    def fill(self) -> None:
        """Insert the stops that are on no route, each where it costs least."""
        loop.fill(self.piece, self.state)

    def relax(self, price: float = 1.0) -> None:
        """Let limits be broken on the way to better routes, at first at `price` times the base."""
        self.state.prices[:], self.strict = price * self.state.base_prices, False

    def cool(
        self, iterations: int, hot: float, cold: float, budget: Budget, until_complete: bool = False
    ) -> None:
        """Anneal, at temperatures in `Piece.scale`, within `iterations` and the deadline."""
        began, seconds, done = time.perf_counter(), budget.seconds_left(), 0
        while done < iterations and budget.seconds_left() and len(self.state.movable):
            if until_complete and self.complete:
                break
            count = min(SLICE_ITERATIONS, iterations - done)
            progress = min(max(done / iterations, (time.perf_counter() - began) / seconds), 1)
            temperature = self.piece.scale * hot * (cold / hot) ** progress
            loop.anneal(self.piece, self.state, count, temperature, self.strict)
            done += count

    @property
    def complete(self) -> bool:
        """Whether the best routes serve every stop, with every vehicle that must be used."""
        sizes = self.state.best_tours[:, 0]
        all_served = sizes.sum() == len(self.piece.costs) - 2
        return bool(all_served and (sizes.all() or not self.piece.idle_price))

    def best_routes(self) -> list[list[int]]:
        """The best routes met that keep the limits. They may lack stops."""
        return [tour[1 : tour[0] + 1].tolist() for tour in self.state.best_tours]


def _empty_state(piece: Piece, anchored: Collection[int]) -> State:
    size, num_vehicles = len(piece.costs), len(piece.vehicles)
    shape = (num_vehicles, size + 1)
    routes = np.zeros(num_vehicles, ROUTE)
    routes["saved_size"] = NOWHERE
    nearness = np.minimum(piece.costs, piece.costs.T)[:, 1:-1].copy()
    np.fill_diagonal(nearness[1:], -1)
    is_anchored = np.isin(np.arange(size), [0, size - 1, *anchored])
    return State(
        tours=np.zeros(shape, np.int64),
        saved_tours=np.zeros(shape, np.int64),
        best_tours=np.zeros(shape, np.int64),
        arcs=np.zeros(shape),
        routes=routes,
        loads=np.zeros_like(piece.capacities),
        places=np.full((size, 2), NOWHERE),
        spans=np.zeros((size, 2, 4)),
        changed=np.zeros(num_vehicles, np.int64),
        pending=np.zeros(size, np.int64),
        sort_keys=np.zeros(size),
        least_detour=np.zeros(size),
        prices=np.full(NUM_LIMITS, FORBIDDING_PRICE),
        base_prices=_base_prices(piece),
        counters=np.zeros(1, COUNTERS)[0],
        costs_into=np.ascontiguousarray(piece.costs.T),
        neighbours=1 + nearness.argsort()[:, :NUM_NEIGHBOURS],
        movable=np.flatnonzero(~is_anchored).copy(),
        anchored=is_anchored.astype(np.int64),
    )


def _base_prices(piece: Piece) -> np.ndarray:
    """Prices at which a typical stop's load, time or length in excess costs a few arcs."""
    time = _short_arc(piece.times) if len(piece.times) else 1.0
    length = _short_arc(piece.distances)
    load = piece.loads.sum(dtype=float) / max(piece.loads.size, 1)
    return 4 * piece.scale / np.array([load or 1, time, length, length])


def _short_arc(table: np.ndarray) -> float:
    rows = table[1:-1]
    return float(np.median(rows.min(axis=1, where=rows > 0, initial=table.max()))) or 1.0
