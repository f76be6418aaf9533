"""The course of the shipped model: simulated planners, and distance where there is no history."""

from collections import deque
from collections.abc import Iterator
from functools import cached_property

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor

from hybrid_vrp.evidence import Archive
from hybrid_vrp.plan import NodeRoutes
from hybrid_vrp.policy.network import Policy
from hybrid_vrp.problem import Problem
from hybrid_vrp.simulation import simulate
from hybrid_vrp.simulation.maps import distance_problem, log_uniform
from hybrid_vrp.training.examples import (
    Example,
    distance_example,
    in_batches,
    join,
    likeness_example,
)
from hybrid_vrp.training.loop import VALIDATION, Stage
from hybrid_vrp.training.losses import along_tours, arcs_missing, example_loss

STAGES = [
    Stage("imitation", preference=False, steps=200_000, time_share=0.75, rate=2e-3, validations=12),
    Stage("preference", preference=True, steps=30_000, time_share=0.25, rate=3e-4, validations=6),
]
KINDS = {"templates": 0.44, "optimiser": 0.15, "courier": 0.29, "list": 0.12}
NODES_PER_BATCH = 500
DAYS_PER_SITE = 20
# Making examples costs as much as learning from them, so each is kept for a few rounds.
SITES_PER_ROUND, PROBLEMS_PER_ROUND = 6, 16
ROUNDS_KEPT = 24
LIKENESS_USES, DISTANCE_USES = 4, 7


class Pretraining:
    keeps_best, weight_decay = False, 0.01

    def __init__(self, seed: int, name: str) -> None:
        self.seed, self.name = seed, name

    def pace(self, parameter: str) -> float:
        return 1.0

    def loss(self, policy: Policy, batch: Example, stage: Stage, draws: torch.Generator) -> Tensor:
        return example_loss(policy, batch, stage.preference, draws)

    def batches(self, stage: Stage, rng: Generator) -> Iterator[Example]:
        days: deque[Example] = deque(maxlen=ROUNDS_KEPT * SITES_PER_ROUND * DAYS_PER_SITE)
        problems: deque[tuple[Problem, NodeRoutes]] = deque(
            maxlen=8 * ROUNDS_KEPT * PROBLEMS_PER_ROUND
        )
        largest = 130 if stage.preference else 300  # rollouts take a time in the square of this
        while True:
            fresh = [day for _ in range(SITES_PER_ROUND) for day in _site_examples(rng, largest)]
            days.extend(fresh)
            sizes = (_size(rng, 20, 130, largest) for _ in range(PROBLEMS_PER_ROUND))
            problems.extend(distance_problem(rng, size) for size in sizes)
            num_days = len(fresh) * (2 if stage.preference else LIKENESS_USES)
            num_problems = PROBLEMS_PER_ROUND * DISTANCE_USES * (2 if stage.preference else 1)
            examples = [days[k] for k in rng.integers(len(days), size=num_days)] + [
                distance_example(*problems[k], rng)
                for k in rng.integers(len(problems), size=num_problems)
            ]
            groups = in_batches(examples, NODES_PER_BATCH)
            yield from (join(groups[k]) for k in rng.permutation(len(groups)))

    @cached_property
    def held_out(self) -> list[Example]:
        rng = np.random.default_rng([self.seed, 0, 0, 0, VALIDATION])
        examples = [day for _ in range(24) for day in _site_examples(rng, 100, days=3)]
        examples += [distance_example(*distance_problem(rng, 100), rng) for _ in range(16)]
        return [join(group) for group in in_batches(examples, 2 * NODES_PER_BATCH)]

    @torch.no_grad()
    def validate(self, policy: Policy) -> tuple[float, str]:
        """Greedy rollouts on new sites and problems, against the planners and the search."""
        unlike, longer = [], []
        for example in (example.to(policy.device) for example in self.held_out):
            memory = policy.encode(example.batch)[1]
            starts = policy.first_moves(memory, 1 if example.beta else 16, distinct=True)
            tours, distances = policy.rollout(memory, starts).tours, example.batch.distances
            if example.beta:
                missing = arcs_missing(example.frequencies, tours)[:, 0]
                unlike += (missing / example.frequencies.sum((1, 2))).tolist()
            else:
                searched = along_tours(distances, example.tours[:, None])[:, 0]
                longer += (along_tours(distances, tours).amin(-1) / searched - 1).tolist()
        words = f"arc difference {np.mean(unlike):.1%}, {np.mean(longer):.1%} longer than search"
        return float(np.mean(unlike) + np.mean(longer)), words


def _size(rng: Generator, least: int, usual: int, largest: int) -> int:
    """Mostly small sizes, which teach more for their cost."""
    return int(log_uniform(rng, least, min(usual, largest) if rng.random() < 0.85 else largest))


def _site_examples(rng: Generator, largest: int, days: int = DAYS_PER_SITE) -> list[Example]:
    kind = str(rng.choice(list(KINDS), p=list(KINDS.values())))
    size = _size(rng, *((30, 100) if kind == "courier" else (10, 60)), largest)
    longest = min(300, (12_000 if kind in ("templates", "list") else 4_000) // size + 20)
    num_days = int(log_uniform(rng, days + 1, longest))
    history = simulate(kind, size, num_days, int(rng.integers(2**62)))
    archive = Archive(history)
    # Later days are likelier, but a history of a day or two must be met too.
    weights = np.sqrt(np.arange(num_days))
    chosen = rng.choice(num_days, days, replace=False, p=weights / weights.sum())
    return [likeness_example(history.days[k], archive, rng) for k in chosen]
