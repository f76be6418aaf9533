"""The one training loop: imitation, then preference optimisation, with checkpoints."""

import math
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple, Protocol

import numpy as np
import torch
from torch import Tensor

from hybrid_vrp.errors import InputError
from hybrid_vrp.files import StrPath
from hybrid_vrp.policy.model import read_tensors, with_prefix, write_tensors
from hybrid_vrp.policy.network import Policy
from hybrid_vrp.training import replicas

Progress = Callable[[str], None]

WARM_UP_STEPS = 20
CHECKPOINT_SECONDS = 20.0
TRAINING, VALIDATION, TESTING = 1, 2, 3  # streams of random numbers that never meet


class Stage(NamedTuple):
    """A stage with `preference` samples plans and learns from their rewards; others imitate."""

    name: str
    preference: bool
    steps: int
    time_share: float  # of a time limit
    rate: float
    validations: int


class Course(Protocol):
    """What to learn from, and how to tell that it is being learned."""

    name: str  # tells one training from another, so that a checkpoint resumes only its own
    keeps_best: bool  # end each stage with the weights that validated best, not with the last
    weight_decay: float

    def pace(self, parameter: str) -> float:
        """The share of a stage's rate at which the parameter of that name learns."""

    def batches(self, stage: Stage, rng: np.random.Generator) -> Iterator[Any]:
        """Endless batches, each with a method `to(device)`."""

    def loss(self, policy: Policy, batch: Any, stage: Stage, draws: torch.Generator) -> Tensor: ...

    def validate(self, policy: Policy) -> tuple[float, str]:
        """A score, lower for better, and the same in words."""


@dataclass
class Position:
    stage: int = 0
    step: int = 0
    seconds: float = 0.0  # spent in this stage
    validated: int = 0
    best_score: float = math.inf
    curve: list[tuple[int, float, float]] = field(default_factory=list)  # step, seconds, score


@dataclass
class Trainer:
    """Under torchrun, every process runs one on batches of its own, and all keep equal weights."""

    policy: Policy
    course: Course
    progress: Progress
    seed: int = 0
    checkpoint: StrPath | None = None
    at: Position = field(default_factory=Position)
    failure: str = ""  # why training ended early, if it did

    def __post_init__(self) -> None:
        by_pace = defaultdict(list)
        for name, weights in self.policy.named_parameters():
            by_pace[self.course.pace(name)].append(weights)
        self.paces = list(by_pace)
        groups = [{"params": group} for group in by_pace.values()]
        self.optimiser = torch.optim.AdamW(
            groups, betas=(0.9, 0.98), weight_decay=self.course.weight_decay, fused=True
        )
        self.best = self._weights()

    def run(self, stages: list[Stage], time_limit: float | None) -> None:
        """Train in place. A stage ends after its steps or its share of the time, if sooner."""
        if self.course.keeps_best and self.at.best_score == math.inf:
            self._validate("before training")
        self._save()  # a full disk shows now, not after the work
        while self.at.stage < len(stages) and not self.failure:
            stage = stages[self.at.stage]
            self._run_stage(
                stage, math.inf if time_limit is None else time_limit * stage.time_share
            )
            if self.course.keeps_best or self.failure:
                self.policy.load_state_dict(self.best)
            self.at = replace(self.at, stage=self.at.stage + 1, step=0, seconds=0.0, validated=0)
            self._save()

    def _run_stage(self, stage: Stage, seconds: float) -> None:
        at = self.at
        rng = np.random.default_rng([self.seed, at.stage, at.step, replicas.rank(), TRAINING])
        batches = self.course.batches(stage, rng)
        saved = time.perf_counter()
        started = saved - at.seconds

        def share_done() -> float:
            return max(at.step / stage.steps, at.seconds / seconds if seconds > 0 else 1.0)

        while (done := share_done()) < 1:
            rate = stage.rate * min((at.step + 1) / WARM_UP_STEPS, 1, 0.02 + 1.5 * (1 - done))
            if not self.step(next(batches).to(self.policy.device), stage, rate):
                self.failure = (
                    f"Training stopped, since the loss of step {at.step + 1} is not finite. "
                    "The last good weights are kept. "
                )
                return
            at.step += 1
            at.seconds = replicas.agreed(time.perf_counter() - started, self.policy.device)
            due = int(min(share_done(), 1) * stage.validations)
            if due > at.validated:
                at.validated = due
                self._validate(f"{stage.name} {due / stage.validations:.0%}, step {at.step}")
            if time.perf_counter() - saved > CHECKPOINT_SECONDS:
                self._save()
                saved = time.perf_counter()

    def step(self, batch: Any, stage: Stage, rate: float) -> bool:
        """Learn from one batch. If its gradient is not finite, change nothing and return False."""
        seed = hash((self.seed, self.at.stage, self.at.step, replicas.rank()))
        loss = self.course.loss(self.policy, batch, stage, torch.Generator().manual_seed(seed))
        self.optimiser.zero_grad()
        loss.backward()
        replicas.average_gradients(list(self.policy.parameters()))
        if not torch.nn.utils.clip_grad_norm_(
            self.policy.parameters(), 1.0, foreach=True
        ).isfinite():
            return False
        for group, pace in zip(self.optimiser.param_groups, self.paces, strict=True):
            group["lr"] = rate * pace
        self.optimiser.step()
        return True

    def _validate(self, when: str) -> None:
        with torch.no_grad():
            score, words = self.course.validate(self.policy)
        self.at.curve.append((self.at.step, self.at.seconds, score))
        self.progress(f"{when}: {words}")
        if score < self.at.best_score:
            self.at.best_score, self.best = score, self._weights()

    def _weights(self) -> dict[str, Tensor]:
        return {name: weights.clone() for name, weights in self.policy.state_dict().items()}

    def _save(self) -> None:
        if self.checkpoint is None or replicas.rank():
            return
        tensors = self.policy.state_dict(prefix="policy.")
        tensors |= {f"best.{name}": weights for name, weights in self.best.items()}
        for index, moments in self.optimiser.state_dict()["state"].items():
            tensors |= {f"adam.{index}.{name}": moment for name, moment in moments.items()}
        header = {"course": self.course.name, "position": asdict(self.at)}
        write_tensors(self.checkpoint, "checkpoint", tensors, header)

    def resume(self) -> None:
        if self.checkpoint is None:
            raise InputError("resuming needs the path of a checkpoint.")
        if not Path(self.checkpoint).exists():
            self.progress("there is no checkpoint yet, so training starts from the beginning")
            return
        tensors, header = read_tensors(self.checkpoint, "checkpoint")
        if header["course"] != self.course.name:
            raise InputError(
                f"{self.checkpoint}: the checkpoint is of a training with another history, "
                "base, seed or objective."
            )
        self.policy.load_state_dict(with_prefix(tensors, "policy."))
        self.best, self.at = with_prefix(tensors, "best."), Position(**header["position"])
        saved = self.optimiser.state_dict()
        indices = range(len(list(self.policy.parameters())))
        moments = {index: with_prefix(tensors, f"adam.{index}.") for index in indices}
        self.optimiser.load_state_dict(saved | {"state": {k: m for k, m in moments.items() if m}})
        self.progress(f"resuming stage {self.at.stage + 1} at step {self.at.step}")
