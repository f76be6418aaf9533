"""The course of one site: its own days to learn from, and its latest days to judge by."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import product
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from hybrid_vrp.errors import InfeasibleError
from hybrid_vrp.evidence import Archive
from hybrid_vrp.history import Day, History
from hybrid_vrp.metrics import arc_difference
from hybrid_vrp.plan import plan_cost, total_distance
from hybrid_vrp.policy.inference import MAX_DENSE_STOPS, Effort, propose
from hybrid_vrp.policy.network import Policy
from hybrid_vrp.search import ruin_and_recreate
from hybrid_vrp.search.costs import preference_costs
from hybrid_vrp.settings import CostSettings
from hybrid_vrp.training.examples import (
    Example,
    in_batches,
    join,
    likeness_example,
    posed,
)
from hybrid_vrp.training.loop import Stage
from hybrid_vrp.training.losses import example_loss, imitation_loss

STAGES = [
    Stage("imitation", preference=False, steps=300, time_share=0.7, rate=2e-3, validations=10),
    Stage("preference", preference=True, steps=40, time_share=0.3, rate=3e-4, validations=4),
]
# A site has too few days to train the whole network at full pace without overfitting. What differs
# most between sites is which past days to trust, and how far.
SITE_PARAMETERS = ("days.day", "days.stop", "days.score", "zones.embed.0", "_head", ".bias")
SLOW_PACE = 0.05
MIN_DAYS = 8
HELD_OUT_SHARE, MAX_HELD_OUT_DAYS, MAX_HELD_OUT_STOPS = 0.15, 20, 2_500
MAX_TRAINING_STOPS = 30_000  # of the latest days; each takes up to 50 kB as examples
HALF_LIFE = 0.5  # of a day's chance to be drawn, as a share of the history
NODES_PER_BATCH = 400
EXACT_FLEET = 0

SHAPES, BETAS = (1.0, 0.5, 0.1), (0.97, 0.85)
TRIAL_ROLLOUTS = Effort(cells=4_000, least=8, most=32)
TRIAL_ITERATIONS = 200  # a stop
DISTANCE_WEIGHT = 0.5
CLEAR_GAIN = 1.5  # standard errors by which other settings must beat the model's own


class Trial(NamedTuple):
    arc_differences: np.ndarray  # [choices, held-out days]
    extra_distance: np.ndarray  # [choices], as a share of the planners'


def usable_days(history: History) -> list[Day]:
    """The days that have earlier days to learn from, and are small enough to work on whole."""
    return [day for day in history.days[1:] if day.problem.num_stops <= MAX_DENSE_STOPS]


def _latest(days: Sequence[Day], max_stops: int, least: int) -> Sequence[Day]:
    totals = np.cumsum([day.problem.num_stops for day in reversed(days)])
    return days[-max(int((totals <= max_stops).sum()), least) :]


class FineTuning:
    keeps_best, weight_decay = True, 0.01

    def __init__(self, history: History, seed: int, name: str) -> None:
        self.seed, self.name, self.archive = seed, name, Archive(history)
        days, rng = usable_days(history), np.random.default_rng(seed)
        num_held_out = min(max(round(HELD_OUT_SHARE * len(days)), 2), MAX_HELD_OUT_DAYS)
        self.held_out = _latest(days[-num_held_out:], MAX_HELD_OUT_STOPS, least=2)
        self.days = _latest(days[: -len(self.held_out)], MAX_TRAINING_STOPS, least=MIN_DAYS)
        self.problems = [posed(day, EXACT_FLEET, rng)[0] for day in self.held_out]
        checks = [likeness_example(day, self.archive, rng) for day in self.held_out]
        self.checks = [join(group) for group in in_batches(checks, NODES_PER_BATCH)]
        self.examples: dict[tuple[int, int], Example] = {}

    def pace(self, parameter: str) -> float:
        return 1.0 if any(part in parameter for part in SITE_PARAMETERS) else SLOW_PACE

    def loss(self, policy: Policy, batch: Example, stage: Stage, draws: torch.Generator) -> Tensor:
        return example_loss(policy, batch, stage.preference, draws)

    def batches(self, stage: Stage, rng: np.random.Generator) -> Iterator[Example]:
        """Recent days are drawn more often. Each is posed in a few ways, each made once."""
        weights = 0.5 ** (np.linspace(1, 0, len(self.days)) / HALF_LIFE)
        per_round = max(4 * NODES_PER_BATCH // self.days[-1].problem.num_nodes, 2)
        while True:
            days = rng.choice(len(self.days), per_round, p=weights / weights.sum())
            examples = [self._example(day, int(rng.integers(3))) for day in days.tolist()]
            groups = in_batches(examples, NODES_PER_BATCH)
            yield from (join(groups[k]) for k in rng.permutation(len(groups)))

    def _example(self, day: int, variant: int) -> Example:
        if (day, variant) not in self.examples:
            rng = np.random.default_rng([self.seed, day, variant])
            self.examples[day, variant] = likeness_example(self.days[day], self.archive, rng)
        return self.examples[day, variant]

    def validate(self, policy: Policy) -> tuple[float, str]:
        """The loss on the held-out days, which is far steadier than their arc difference."""
        total = stops = 0.0
        for example in (example.to(policy.device) for example in self.checks):
            size = float(example.batch.is_node.sum())
            total += size * float(imitation_loss(policy, example, *policy.encode(example.batch)))
            stops += size
        return total / stops, f"loss {total / stops:.3f} on the held-out days"

    def try_settings(self, policy: Policy, choices: Sequence[CostSettings]) -> Trial:
        """Make a quick hybrid plan for each held-out day under each of `choices`."""
        differences, distances = np.zeros((2, len(choices), len(self.held_out)))
        for k, (day, problem) in enumerate(zip(self.held_out, self.problems, strict=True)):
            proposal = propose(
                policy, problem, self.archive, TRIAL_ROLLOUTS, temperature=1.0, seed=self.seed
            )
            for c, settings in enumerate(choices):
                chances = proposal.probabilities(settings.rollout_weight)
                costs = preference_costs(problem, chances, settings)
                start = min(proposal.plans, key=partial(plan_cost, costs))
                iterations = TRIAL_ITERATIONS * problem.num_stops
                try:
                    routes = ruin_and_recreate(problem, costs, start, iterations=iterations, seed=0)
                except InfeasibleError:  # a fleet too tight for a quick search: wholly unlike
                    routes = []
                differences[c, k] = arc_difference(routes, day.routes)
                distances[c, k] = total_distance(problem, routes)
        driven = sum(day.distance for day in self.held_out) or 1.0
        return Trial(differences, distances.sum(axis=1) / driven - 1)

    def fit_settings(self, policy: Policy, own: CostSettings) -> tuple[CostSettings, float]:
        """The cost settings whose plans are most like the planners', and their arc difference.

        Plans that are longer or shorter than the planners' are unlike them too.
        """
        others = (replace(own, shape=shape, beta=beta) for shape, beta in product(SHAPES, BETAS))
        choices = list(dict.fromkeys([own, *others]))
        differences, extra_distance = self.try_settings(policy, choices)
        unlikeness = differences + DISTANCE_WEIGHT * np.abs(extra_distance)[:, None]
        gains = unlikeness[0] - unlikeness
        doubt = CLEAR_GAIN * gains.std(axis=1, ddof=1) / np.sqrt(gains.shape[1])
        best = int((gains.mean(axis=1) - doubt).argmax())
        return choices[best], float(differences[best].mean())
