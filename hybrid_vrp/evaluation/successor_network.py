"""Mandi et al.'s network ("Data Driven VRP", CP 2021): a small model of each stop's successor.

A candidate's score is one linear layer over a summary of the arc's last uses, its distance, its
weekday Markov log-probability, and the day: its weekday, vehicles and stops. Where all candidates
share that layer, the day adds the same to every score and cancels in the softmax. So it is computed
only where each candidate has a layer of its own, and the variants without the weekday or the stops
differ from the full network in nothing but their first weights and their number of epochs.

Distances are counted in mean distances from the depot, not as the authors' kilometres, so that the
result does not depend on the unit.

Shapes: S stops whose models train together, T visits of each, N candidates.
"""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import pad

from hybrid_vrp.errors import InputError
from hybrid_vrp.evaluation.baselines import (
    LATEST_DAY_WEIGHT,
    SMOOTHING,
    ArcCosts,
    rows_of_one,
    surprise,
)
from hybrid_vrp.geometry import Floats
from hybrid_vrp.history import History
from hybrid_vrp.plan import giant_tour
from hybrid_vrp.problem import Problem
from hybrid_vrp.search.costs import Costs

LOOKBACK = 30
WEEKDAY_WIDTH = 6
STOP_WIDTH = 40
NO_WEEKDAY = 7  # of a problem without a date

# Of a batch's (S, T, N) tensors. An LSTM keeps some hundreds of them for the backward pass.
MAX_CELLS = 2**20
MAX_LSTM_CELLS = 2**16
MAX_LSTM_STOPS = 300  # each stop's LSTM has 8 N^2 weights

Weights = dict[str, Tensor]  # each with one row a stop


@dataclass(frozen=True)
class Variant:
    without: str = ""
    epochs: int = 50
    rate: float = 0.1
    lstm: bool = False
    separate: bool = False

    @property
    def arc_inputs(self) -> list[str]:
        return [name for name in ("past", "distance", "markov") if name != self.without]


# The epochs and rates are the authors'.
VARIANTS = {
    "network": Variant(),
    "network-no-weekday": Variant("weekday"),
    "network-lstm": Variant(lstm=True),
    "network-separate": Variant(epochs=100, rate=0.01, separate=True),
    "network-no-past": Variant("past", epochs=100),
    "network-no-distance": Variant("distance", epochs=100),
    "network-no-markov": Variant("markov", epochs=100),
    "network-no-stops": Variant("stops", epochs=100),
}


class Days(NamedTuple):
    """What is known of days before they are planned, in any leading shape."""

    weekdays: Tensor
    vehicles: Tensor
    served: Tensor  # (..., N), of booleans


class Visits(NamedTuple):
    """Some stops' visits, padded at the front so that the latest of each comes last."""

    successors: Tensor  # (S, T, N); all 0 in the padding
    distances: Tensor  # (S, 1, N)
    days: Days  # (S, T)


class SuccessorNetwork:
    """The stops' models, fitted once on `history`, for any number of later problems.

    A problem's stops are matched by id and may lie elsewhere. After a stop that has no model, every
    other is equally likely.

    Parameters
    ----------
    variant
        A name from `VARIANTS`.
    stops
        The ids of the stops that need a model. All those of the history by default.
    """

    def __init__(
        self,
        history: History,
        variant: str = "network",
        *,
        stops: Collection[str] | None = None,
        seed: int = 0,
    ) -> None:
        if variant not in VARIANTS:
            raise InputError(f'variant must be one of {", ".join(VARIANTS)}, not "{variant}".')
        if not history:
            raise InputError("the network needs a history of 1 day or more.")
        self._variant = VARIANTS[variant]
        self._past = past = _Past(history)
        if self._variant.lstm and len(past.numbers) > MAX_LSTM_STOPS:
            raise InputError(
                f"{variant} takes a history of at most {MAX_LSTM_STOPS} different stops, "
                f"not {len(past.numbers)}."
            )
        wanted = past.numbers.keys() if stops is None else past.numbers.keys() & stops
        sources = [0, *sorted(past.numbers[stop] for stop in wanted)]
        batches = list(past.batches(sources, MAX_LSTM_CELLS if self._variant.lstm else MAX_CELLS))
        generator = torch.Generator().manual_seed(seed)
        fits = []
        for batch in batches:
            weights = first_weights(self._variant, len(batch), past.width, generator)
            fits.append(fit(self._variant, weights, past.visits(batch)))
        self._fitted = {name: torch.cat([each[name] for each in fits]) for name in fits[0]}
        self._rows = np.full(past.width, -1)
        self._rows[np.concatenate(batches)] = np.arange(len(sources))

    def probabilities(self, problem: Problem) -> Floats:
        """How likely each node of `problem` is to follow each other."""
        past, columns = self._past, self._past.columns(problem)
        known = np.flatnonzero(self._rows[columns] >= 0)
        fitted = {name: each[self._rows[columns[known]]] for name, each in self._fitted.items()}
        weekday = problem.date.weekday() if problem.date else NO_WEEKDAY
        if self._variant.separate:
            for name in (*self._variant.arc_inputs, "day"):
                fitted[name] = fitted[name][..., columns]
        inputs = {
            "past": fitted["next summary"][:, None, columns],
            "distance": past.distances(problem, known),
            "markov": fitted["next markov"][:, weekday, None, columns],
        }
        fleet = problem.fleet
        served = torch.zeros(1, 1, past.width, dtype=torch.bool)
        served[..., columns] = True
        vehicles = fleet.vehicles if fleet.use_all_vehicles else past.days.vehicles.mean()
        today = Days(torch.tensor([[weekday]]), torch.tensor([[vehicles]]).float(), served)
        scores = torch.zeros(problem.num_nodes, problem.num_nodes, dtype=torch.float64)
        scores[known] = _scores(self._variant, fitted, inputs, today)[:, 0].double()
        chances = scores.fill_diagonal_(-torch.inf).softmax(-1).numpy()
        return rows_of_one(np.maximum(chances, np.finfo(float).tiny))

    def costs(self, problem: Problem) -> Costs:
        return surprise(self.probabilities(problem))


class _Past:
    """A history over one numbering of its stops: the depot first, and last "any other stop"."""

    def __init__(self, history: History) -> None:
        places: dict[str, Floats] = {}
        for day in history.days:
            assert day.problem.coordinates is not None
            depot, *others = day.problem.coordinates
            places.update(zip(day.problem.ids[1:], others, strict=True))
        self.numbers = {stop: number for number, stop in enumerate(sorted(places), start=1)}
        self.width = len(places) + 2
        points = [depot, *(places[stop] for stop in self.numbers), depot]
        self._places = Problem(points, geographic=day.problem.geographic)
        self._unit = self._places.distances(0, np.arange(1, self.width - 1)).mean() or 1.0

        tours = [self.columns(day.problem)[giant_tour(day.routes)] for day in history.days]
        self._day = np.repeat(np.arange(len(tours)), [len(tour) - 1 for tour in tours])
        self._source = np.concatenate([tour[:-1] for tour in tours])
        self._target = np.concatenate([tour[1:] for tour in tours])
        served = torch.zeros(len(tours), self.width, dtype=torch.bool)
        served[self._day, self._source] = True
        self.days = Days(
            torch.tensor([day.date.weekday() for day in history.days]),
            torch.tensor([float(len(day.routes)) for day in history.days]),
            served,
        )

    def columns(self, problem: Problem) -> np.ndarray:
        return np.array([0, *(self.numbers.get(stop, self.width - 1) for stop in problem.ids[1:])])

    def distances(self, problem: Problem, sources: np.ndarray) -> Tensor:
        """From `sources` to every node, as the crow flies, as in the history."""
        if problem.coordinates is not None:
            problem = Problem(problem.coordinates, geographic=problem.geographic)
        found = problem.distances(sources[:, None], np.arange(problem.num_nodes))
        return torch.tensor(found / self._unit, dtype=torch.float32)[:, None]

    def batches(self, sources: list[int], max_cells: int) -> Iterator[np.ndarray]:
        """The sources, most visited first, in batches of which at most a third is padding."""
        counts = self.days.served.sum(0).tolist()
        batch: list[int] = []
        for source in sorted(sources, key=lambda source: -counts[source]):
            rows = [counts[each] + LOOKBACK for each in (*batch, source)]
            padded = rows[0] * len(rows)
            if batch and (padded * self.width > max_cells or padded > 1.5 * sum(rows)):
                yield np.array(batch)
                batch = []
            batch.append(source)
        yield np.array(batch)

    def visits(self, sources: np.ndarray) -> Visits:
        served = self.days.served[:, sources].T.numpy()  # (S, days)
        length = served.sum(axis=1).max()
        days = served.argsort(axis=1, kind="stable")[:, -length:]  # those with a visit come last
        place = length - served[:, ::-1].cumsum(axis=1)[:, ::-1]
        row_of = np.full(self.width, -1)
        row_of[sources] = np.arange(len(sources))
        arcs = np.flatnonzero(row_of[self._source] >= 0)
        rows = row_of[self._source[arcs]]
        successors = torch.zeros(len(sources), length, self.width)
        successors[rows, place[rows, self._day[arcs]], self._target[arcs]] = 1
        distances = self.distances(self._places, sources)
        return Visits(successors, distances, Days(*(each[days] for each in self.days)))


def first_weights(variant: Variant, count: int, width: int, generator: torch.Generator) -> Weights:
    """Weights for `count` stops, drawn as PyTorch's own layers draw them."""

    def uniform(num_inputs: int, *shape: int) -> Tensor:
        return (2 * torch.rand(count, *shape, generator=generator) - 1) / num_inputs**0.5

    day_width = 1 + WEEKDAY_WIDTH * (variant.without != "weekday")
    day_width += STOP_WIDTH * (variant.without != "stops")
    num_inputs = day_width + len(variant.arc_inputs)
    layers = width if variant.separate else 1
    weights = {name: uniform(num_inputs, 1, layers) for name in variant.arc_inputs}
    if variant.lstm:
        weights["gates from input"] = uniform(width, width, 4 * width)
        weights["gates from state"] = uniform(width, width, 4 * width)
        weights["gate bias"] = uniform(width, 1, 4 * width)
    elif variant.without != "past":
        weights["lags"] = uniform(LOOKBACK, 1, LOOKBACK)
    if variant.separate:
        weights["lag bias"] = uniform(LOOKBACK, 1, 1)
        weights["day"] = uniform(num_inputs, day_width + 1, width)  # the last row is the bias
        weights["weekdays"] = torch.randn(count, 7, WEEKDAY_WIDTH, generator=generator)
        weights["stops"] = torch.randn(count, width, STOP_WIDTH, generator=generator)
    return weights


@torch.enable_grad()
def fit(variant: Variant, weights: Weights, visits: Visits) -> Weights:
    """Train by cross-entropy. Adam treats each weight alone, so the stops do not interact.

    Returns the last layer, and the summary and the Markov input of each stop's next visit.
    """
    visited = visits.successors.any(-1, keepdim=True)
    targets = visits.successors / visited.sum(1, keepdim=True)
    # Before a stop's first visit, all successors are alike. Where that cancels, 0 spares Adam a
    # gradient of mere rounding errors, which it would follow at full speed.
    unknown = 1 / targets.shape[-1] if variant.lstm or variant.separate else 0.0
    uses = pad(visits.successors.where(visited, unknown), (0, 0, LOOKBACK, 0), value=unknown)
    markov, next_markov = _weekday_markov(visits)
    optimiser = torch.optim.Adam(
        [each.requires_grad_() for each in weights.values()], variant.rate, fused=True
    )
    for _ in range(variant.epochs):
        optimiser.zero_grad()
        summaries = _summaries(variant, weights, uses[:, :-1])
        inputs = {"past": summaries, "distance": visits.distances, "markov": markov}
        scores = _scores(variant, weights, inputs, visits.days)
        (-(scores.log_softmax(-1) * targets).sum()).backward()
        optimiser.step()
    weights = {name: each.detach() for name, each in weights.items()}
    next_summary = _summaries(variant, weights, uses[:, -LOOKBACK:])[:, 0]
    kept = {name: each for name, each in weights.items() if not name.startswith(("gate", "lag"))}
    return kept | {"next summary": next_summary, "next markov": next_markov}


def _weekday_markov(visits: Visits) -> tuple[Tensor, Tensor]:
    """Log-probabilities before each visit, (S, T, N), and after the last on each weekday."""
    successors, weekdays = visits.successors.numpy(), visits.days.weekdays.numpy()
    stops = np.arange(len(successors))
    counts = np.zeros((len(stops), NO_WEEKDAY + 1, successors.shape[-1]), dtype=np.float32)
    before = np.empty_like(successors)
    for visit, weekday in enumerate(weekdays.T):
        before[:, visit] = counts[stops, weekday]
        counts[stops, weekday] += LATEST_DAY_WEIGHT * (successors[:, visit] - before[:, visit])
    each_visit, after = (torch.from_numpy(each + SMOOTHING).log() for each in (before, counts))
    return each_visit.log_softmax(-1), after.log_softmax(-1)


def _summaries(variant: Variant, weights: Weights, uses: Tensor) -> Tensor:
    """One number for each arc and each run of `LOOKBACK` rows of `uses`."""
    count, rows, width = uses.shape
    runs = rows - LOOKBACK + 1
    if variant.without == "past":
        return uses[:, :runs]  # never read
    if not variant.lstm:
        # Rows that are one too long shift by one when they are cut anew: a banded matrix.
        band = pad(weights["lags"], (0, runs)).expand(-1, runs, -1).flatten(1)[:, : runs * rows]
        return band.view(count, runs, rows) @ uses + weights.get("lag bias", 0)
    inputs = torch.baddbmm(weights["gate bias"], uses, weights["gates from input"])
    state = memory = uses.new_zeros(count, runs, width)
    for lag in range(LOOKBACK):
        gates = torch.baddbmm(inputs[:, lag : lag + runs], state, weights["gates from state"])
        write, keep, new, show = gates.chunk(4, dim=-1)
        memory = keep.sigmoid() * memory + write.sigmoid() * new.tanh()
        state = show.sigmoid() * memory.tanh()
    return state


def _scores(variant: Variant, weights: Weights, inputs: dict[str, Tensor], days: Days) -> Tensor:
    terms = [weights[name] * inputs[name] for name in variant.arc_inputs]
    if variant.separate:
        weekday = (days.weekdays[..., None] == torch.arange(7)).float() @ weights["weekdays"]
        stops = days.served.float() @ weights["stops"]
        vehicles = days.vehicles[..., None].expand(*stops.shape[:2], 1)
        day = torch.cat([weekday, vehicles, stops, torch.ones_like(vehicles)], dim=-1)
        terms.append(day @ weights["day"])
    return sum(terms[1:], terms[0])


def refitted(variant: str, seed: int) -> ArcCosts:
    """Costs as in the published protocol: from models that are fitted afresh for each day."""
    return lambda problem, earlier: SuccessorNetwork(
        earlier, variant, stops=problem.ids, seed=seed
    ).costs(problem)
