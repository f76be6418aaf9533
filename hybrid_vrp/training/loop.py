"""The one training loop: imitation, then preference optimisation, with checkpoints."""

import math
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass, field
from typing import NamedTuple, Protocol

import torch
from torch import Tensor

from hybrid_vrp.errors import HybridVrpError, InputError
from hybrid_vrp.files import StrPath
from hybrid_vrp.policy.model import read_tensors, with_prefix, write_tensors
from hybrid_vrp.policy.network import Policy
from hybrid_vrp.training.examples import Example
from hybrid_vrp.training.losses import example_loss

Progress = Callable[[str], None]

WARM_UP_STEPS = 20
CHECKPOINT_SECONDS = 20.0


class Stage(NamedTuple):
    """Every stage imitates. With `preference` it also samples plans and learns from their ranks."""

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

    def pace(self, parameter: str) -> float:
        """The share of a stage's rate at which the parameter of that name learns."""

    def batches(self, stage: Stage, first_step: int) -> Iterator[Example]: ...

    def validate(self, policy: Policy) -> tuple[float, str]:
        """A score, lower for better, and the same in words."""


@dataclass
class Position:
    stage: int = 0
    step: int = 0
    seconds: float = 0.0  # spent in this stage
    validated: int = 0
    best_score: float = math.inf


@dataclass
class Trainer:
    policy: Policy
    course: Course
    progress: Progress
    seed: int = 0
    checkpoint: StrPath | None = None
    at: Position = field(default_factory=Position)

    def __post_init__(self) -> None:
        by_pace = defaultdict(list)
        for name, weights in self.policy.named_parameters():
            by_pace[self.course.pace(name)].append(weights)
        self.paces = list(by_pace)
        groups = [{"params": group} for group in by_pace.values()]
        self.optimiser = torch.optim.AdamW(groups, betas=(0.9, 0.98), weight_decay=0.01, fused=True)
        self.best = self._weights()

    def run(self, stages: list[Stage], time_limit: float | None) -> None:
        """Train in place. A stage ends after its steps or its share of the time, if sooner."""
        if self.course.keeps_best and self.at.best_score == math.inf:
            self._validate("before training")
        while self.at.stage < len(stages):
            stage = stages[self.at.stage]
            self._run_stage(
                stage, math.inf if time_limit is None else time_limit * stage.time_share
            )
            if self.course.keeps_best:
                self.policy.load_state_dict(self.best)
            self.at = Position(self.at.stage + 1, best_score=self.at.best_score)
            self._save()

    def _run_stage(self, stage: Stage, seconds: float) -> None:
        at, batches = self.at, self.course.batches(stage, self.at.step)
        saved = time.perf_counter()
        started = saved - at.seconds

        def share_done() -> float:
            return max(at.step / stage.steps, at.seconds / seconds if seconds > 0 else 1.0)

        while (done := share_done()) < 1:
            rate = stage.rate * min((at.step + 1) / WARM_UP_STEPS, 1, 0.02 + 1.5 * (1 - done))
            self._step(next(batches).to(self.policy.device), stage, rate)
            at.step, at.seconds = at.step + 1, time.perf_counter() - started
            due = int(min(share_done(), 1) * stage.validations)
            if due > at.validated:
                at.validated = due
                self._validate(f"{stage.name} {due / stage.validations:.0%}, step {at.step}")
            if time.perf_counter() - saved > CHECKPOINT_SECONDS:
                self._save()
                saved = time.perf_counter()

    def _step(self, example: Example, stage: Stage, rate: float) -> None:
        generator = torch.Generator().manual_seed(hash((self.seed, self.at.stage, self.at.step)))
        loss = example_loss(self.policy, example, stage.preference, generator)
        self.optimiser.zero_grad()
        loss.backward()
        if not torch.nn.utils.clip_grad_norm_(self.policy.parameters(), 1.0).isfinite():
            raise HybridVrpError(
                f"training stopped: the loss of step {self.at.step} is not finite."
            )
        for group, pace in zip(self.optimiser.param_groups, self.paces, strict=True):
            group["lr"] = rate * pace
        self.optimiser.step()

    def _validate(self, when: str) -> None:
        with torch.no_grad():
            score, words = self.course.validate(self.policy)
        self.progress(f"{when}: {words}")
        if score < self.at.best_score:
            self.at.best_score, self.best = score, self._weights()

    def _weights(self) -> dict[str, Tensor]:
        return {name: weights.clone() for name, weights in self.policy.state_dict().items()}

    def _save(self) -> None:
        if self.checkpoint is None:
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
        tensors, header = read_tensors(self.checkpoint, "checkpoint")
        if header["course"] != self.course.name:
            raise InputError(
                f"{self.checkpoint}: the checkpoint is of a training with another history, "
                "base model or seed."
            )
        self.policy.load_state_dict(with_prefix(tensors, "policy."))
        self.best, self.at = with_prefix(tensors, "best."), Position(**header["position"])
        saved = self.optimiser.state_dict()
        indices = range(len(list(self.policy.parameters())))
        moments = {index: with_prefix(tensors, f"adam.{index}.") for index in indices}
        self.optimiser.load_state_dict(saved | {"state": {k: m for k, m in moments.items() if m}})
        self.progress(f"resuming stage {self.at.stage + 1} at step {self.at.step}")
