"""The experiments, each run once and kept in a folder, so that a reproduction can be resumed."""

import hashlib
import io
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property, partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from hybrid_vrp.evaluation.baselines import markov
from hybrid_vrp.evaluation.paper import planners
from hybrid_vrp.evaluation.paper.counts import Scores, score
from hybrid_vrp.evaluation.paper.published import (
    DEFAULT_MODES,
    FLOOR,
    NEAREST,
    POLICIES,
    TRAINING_BASE,
)
from hybrid_vrp.evaluation.successor_network import SuccessorNetwork
from hybrid_vrp.files import write_atomically
from hybrid_vrp.geometry import Floats, Ints
from hybrid_vrp.history import History
from hybrid_vrp.policy.network import PAPER_NETWORK, Policy, choose_device
from hybrid_vrp.simulation.paper import Instances, draw_instances
from hybrid_vrp.training.loop import TESTING, Trainer
from hybrid_vrp.training.paper import PaperCourse, Recipe

MARKOV_DAYS = 100  # a stop's earlier visits weigh next to nothing


class Size(NamedTuple):
    steps: int  # of each model's training
    instances: int  # to test on, for each base
    days: int  # that Markov and the networks learn from


@dataclass
class Study:
    bases: Mapping[str, Floats]
    size: Size
    folder: Path
    seed: int
    device: str
    progress: Callable[[str], None]
    _trainers: dict[str, Trainer] = field(default_factory=dict)
    _networks: dict[str, SuccessorNetwork] = field(default_factory=dict)

    def instances(self, base: str) -> Instances:
        rng = np.random.default_rng([self.seed, 0, 0, 0, TESTING])
        return draw_instances(self.bases[base], self.size.instances, rng)

    def scores(self, method: str, base: str) -> Scores:
        return score(self.instances(base), self.tours(method, base))

    def tours(self, method: str, base: str) -> Ints:
        size = self.size if method in POLICIES else self.size[1:]
        told = [method, size, self.seed, *(self.bases[b].tolist() for b in (TRAINING_BASE, base))]
        path = self.folder / f"{base}-{hashlib.sha256(repr(told).encode()).hexdigest()[:12]}.npy"
        if not path.exists():
            self.progress(f"{method} on {base}")
            np.save(content := io.BytesIO(), self._plan(method, self.instances(base)))
            write_atomically(path, content.getvalue())
        return np.load(path)

    def trained(self, method: str) -> Trainer:
        """The method's training, taken from its checkpoint to its end."""
        if method not in self._trainers:
            objective, beta = POLICIES[method]
            recipe = Recipe(objective, beta, steps=self.size.steps)
            course = PaperCourse(self.bases[TRAINING_BASE], recipe, self.seed)
            policy = Policy.untrained(PAPER_NETWORK, self.seed).to(choose_device(self.device))
            checkpoint = self.folder / f"{objective}-{beta:g}-{course.name[:8]}.checkpoint"
            trainer = Trainer(policy, course, self.progress, self.seed, checkpoint)
            if checkpoint.exists():
                trainer.resume()
            trainer.run(course.stages, None)
            if trainer.failure:
                self.progress(f"{method}: {trainer.failure}")
            self._trainers[method] = trainer
        return self._trainers[method]

    @cached_property
    def earlier(self) -> History:
        """The paper does not say what its baselines learn from: here, earlier instances."""
        rng = np.random.default_rng([self.seed, 1, 0, 0, TESTING])
        return planners.as_history(draw_instances(self.bases[TRAINING_BASE], self.size.days, rng))

    def _plan(self, method: str, instances: Instances) -> Ints:
        if method == FLOOR:
            return instances.plans[:, :1]
        if method == NEAREST:
            return planners.by_nearest_neighbour(instances)
        if method in DEFAULT_MODES:
            return planners.by_default_model(DEFAULT_MODES[method], instances, self.device)
        if method in POLICIES:
            return planners.by_policy(self.trained(method).policy, instances)
        if method == "markov":
            costs = partial(markov, earlier=History(self.earlier.days[-MARKOV_DAYS:]))
            return planners.by_costs(costs, instances, self.size.days)
        if method not in self._networks:
            self._networks[method] = SuccessorNetwork(self.earlier, method, seed=self.seed)
        return planners.by_costs(self._networks[method].costs, instances, self.size.days)
