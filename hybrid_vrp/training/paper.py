"""The course of the paper: its network learns from rewards alone, on its simulated protocol."""

import hashlib
import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from numbers import Integral
from typing import NamedTuple, get_args

import numpy as np
import torch
from torch import Tensor

from hybrid_vrp.errors import InputError
from hybrid_vrp.geometry import Floats
from hybrid_vrp.policy.features import NO_VEHICLE_LIMIT, PlainBatch, in_square, turned
from hybrid_vrp.policy.model import Model
from hybrid_vrp.policy.network import Policy
from hybrid_vrp.problem import UNITS_PER_VEHICLE
from hybrid_vrp.settings import CostSettings
from hybrid_vrp.simulation.paper import CAPACITY, CUSTOMERS, Instances, draw_instances
from hybrid_vrp.training.loop import VALIDATION, Stage
from hybrid_vrp.training.losses import (
    ALPHA,
    Objective,
    along_tours,
    arcs_missing,
    objective_loss,
    reward,
)

BATCH_SIZE = 50
PUBLISHED_STEPS = 200_000  # 10 million instances
VALIDATION_SIZE, VALIDATIONS = 200, 20


@dataclass(frozen=True)
class Recipe:
    """How the paper's network is trained.

    Attributes
    ----------
    objective
        "bradley-terry" or "thurstone" (Eq. 7 and 9), "reinforce" (POMO), or "released": the sum
        of REINFORCE and a linear pairwise term that the authors' code minimises. "leaders"
        is not the paper's: Bradley-Terry on the pairs that one of the two best rollouts wins. It
        improves the best start, where the others improve the mean of the starts.
    reward_beta
        Eq. 2's weight of arc difference against distance, from 0 to 1.
    alpha
        Eq. 7's factor on the difference of two log-likelihoods.
    steps, rate
        The number of batches, and Adam's rate before it falls over the last two thirds of them.
    """

    objective: Objective = "bradley-terry"
    reward_beta: float = 1.0
    alpha: float = ALPHA
    steps: int = 20_000
    rate: float = 3e-4

    def __post_init__(self) -> None:
        if self.objective not in get_args(Objective):
            names = ", ".join(get_args(Objective))
            raise InputError(f'objective must be one of {names}, not "{self.objective}".')
        if not 0 <= self.reward_beta <= 1:
            raise InputError(f"the reward's beta must be from 0 to 1, not {self.reward_beta}.")
        for name in ("alpha", "rate"):
            if not 0 < getattr(self, name) < math.inf:
                raise InputError(f"{name} must be above 0, not {getattr(self, name)}.")
        if not (isinstance(self.steps, Integral) and self.steps >= 1):
            raise InputError(f"steps must be a whole number of 1 or more, not {self.steps}.")


class Lesson(NamedTuple):
    batch: PlainBatch  # with distances in the paper's unit, which Eq. 2 weighs
    frequencies: Tensor

    def to(self, device: torch.device) -> "Lesson":
        return Lesson(self.batch.to(device), self.frequencies.to(device))


def lesson_of(instances: Instances, symmetry: int = 0) -> Lesson:
    demands, column = torch.from_numpy(instances.demands), (len(instances.ids), 1)
    batch = PlainBatch(
        is_node=torch.ones_like(demands, dtype=torch.bool),
        points=torch.from_numpy(in_square(turned(instances.points, symmetry))[0]).float(),
        distances=torch.from_numpy(instances.distances).float(),
        load_units=demands * UNITS_PER_VEHICLE // CAPACITY,
        service=torch.zeros(demands.shape),
        length_limit=torch.full(column, math.inf),
        vehicles=torch.full(column, NO_VEHICLE_LIMIT),
        use_all_vehicles=torch.zeros(column, dtype=torch.bool),
    )
    return Lesson(batch, torch.from_numpy(instances.frequencies).float())


@torch.no_grad()
def greedy_tours(policy: Policy, batch: PlainBatch) -> Tensor:
    """One tour [B, S, T] for each first customer, from the policy's own first choice on."""
    memory = policy.encode(batch)[1]
    return policy.rollout(memory, policy.first_moves(memory, CUSTOMERS, distinct=True)).tours


def has_fast_bfloat16(device: torch.device) -> bool:
    """Without the instructions for it, bfloat16 is far slower than single precision."""
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    features = torch.cpu.get_capabilities()
    return bool(features.get("avx512_bf16") or features.get("amx_bf16"))


class PaperCourse:
    keeps_best, weight_decay = False, 1e-6

    def __init__(self, base: Floats | None, recipe: Recipe, seed: int) -> None:
        self.base, self.recipe, self.seed = base, recipe, seed
        told = repr((None if base is None else base.tolist(), recipe, seed))
        self.name = hashlib.sha256(told.encode()).hexdigest()
        self.stages = [Stage(recipe.objective, True, recipe.steps, 1.0, recipe.rate, VALIDATIONS)]

    def pace(self, parameter: str) -> float:
        return 1.0

    def batches(self, stage: Stage, rng: np.random.Generator) -> Iterator[Lesson]:
        while True:
            yield lesson_of(draw_instances(self.base, BATCH_SIZE, rng))

    def loss(self, policy: Policy, lesson: Lesson, stage: Stage, draws: torch.Generator) -> Tensor:
        """Sample without gradients, then score every move of every tour in one pass."""
        batch, recipe, device = lesson.batch, self.recipe, policy.device
        with torch.autocast(device.type, torch.bfloat16, enabled=has_fast_bfloat16(device)):
            memory = policy.encode(batch)[1]
            starts = torch.arange(1, CUSTOMERS + 1, device=device).expand(len(batch.points), -1)
            tours = policy.rollout(memory, starts, temperature=1.0, generator=draws).tours
            log_likelihoods = policy.score(memory, tours)[..., 1:].sum(-1)  # the first is forced
        rewards = reward(batch.distances, lesson.frequencies, tours, recipe.reward_beta)
        return objective_loss(recipe.objective, log_likelihoods, rewards, recipe.alpha)

    @cached_property
    def held_out(self) -> Lesson:
        rng = np.random.default_rng([0, 0, 0, 0, VALIDATION])
        return lesson_of(draw_instances(self.base, VALIDATION_SIZE, rng))

    def validate(self, policy: Policy) -> tuple[float, str]:
        batch, frequencies = self.held_out.to(policy.device)
        tours = greedy_tours(policy, batch)
        unlike = arcs_missing(frequencies, tours).amin(-1).mean().item()
        length = along_tours(batch.distances, tours).amin(-1).mean().item()
        return unlike, f"arc difference {unlike:.2f} and length {length:.3f}, best of 20 starts"

    def model_of(self, policy: Policy) -> Model:
        report = f"On new instances of the base: {self.validate(policy)[1]}."
        settings = CostSettings(beta=self.recipe.reward_beta, rollout_weight=1.0)
        return Model(policy.cpu(), settings, report=report)
