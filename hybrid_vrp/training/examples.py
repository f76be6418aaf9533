"""Days as training examples: what was known before each, and what was then driven."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from hybrid_vrp.errors import InfeasibleError
from hybrid_vrp.evidence import Archive, gather_evidence
from hybrid_vrp.geometry import Floats, signed_area
from hybrid_vrp.history import Day
from hybrid_vrp.plan import NodeRoutes, giant_tour, violation
from hybrid_vrp.policy.features import NUM_SYMMETRIES, Batch, collate, describe, pad_and_join
from hybrid_vrp.problem import Fleet, Problem
from hybrid_vrp.relaxation import relaxed
from hybrid_vrp.search import repair
from hybrid_vrp.search.costs import distance_costs

# How often a day is posed with its number of routes as exact, as an upper limit, or not at all.
FLEET_FORMS = (0.45, 0.2, 0.35)
REPAIR_EFFORT = 0.15  # a target needs to be near the planners' plan, not the nearest


class Example(NamedTuple):
    """One problem, or several padded to one size."""

    batch: Batch
    frequencies: Tensor  # [B, N, N]: 1 on each arc that was driven
    tours: Tensor  # [B, T]: the feasible plan nearest to that, to imitate
    beta: float  # of the reward: 1 for likeness, 0 for distance

    @property
    def size(self) -> int:
        return self.frequencies.shape[1]

    def to(self, device: torch.device) -> "Example":
        batch, frequencies, tours, beta = self
        return Example(batch.to(device), frequencies.to(device), tours.to(device), beta)


def join(examples: Sequence[Example]) -> Example:
    batches, frequencies, tours, betas = zip(*examples, strict=True)
    return Example(collate(batches), pad_and_join(frequencies), pad_and_join(tours), betas[0])


def in_batches(examples: Sequence[Example], nodes_per_batch: int) -> list[list[Example]]:
    """Group examples of one kind and like size, so that little of a batch is padding."""

    def kind(example: Example) -> tuple[float, int, bool]:
        return example.beta, example.batch.stop_days.shape[2], example.batch.is_zone.shape[1] > 2

    groups: list[list[Example]] = []
    for example in sorted(examples, key=lambda example: (kind(example), example.size)):
        last = groups[-1] if groups else []
        if last and kind(last[0]) == kind(example) and len(last) * example.size < nodes_per_batch:
            last.append(example)
        else:
            groups.append([example])
    return groups


def likeness_example(day: Day, archive: Archive, rng: np.random.Generator) -> Example:
    """The day with the evidence of strictly earlier days, and its own routes as the target."""
    problem, routes = posed(day, int(rng.choice(len(FLEET_FORMS), p=FLEET_FORMS)), rng)
    return _example(problem, archive, day.routes, routes, rng, beta=1.0, symmetry=0)


def distance_example(problem: Problem, routes: NodeRoutes, rng: np.random.Generator) -> Example:
    """A problem with no history, whose target is the short plan in `routes`."""
    symmetry = int(rng.integers(NUM_SYMMETRIES))
    return _example(problem, None, routes, routes, rng, beta=0.0, symmetry=symmetry)


def posed(day: Day, form: int, rng: np.random.Generator) -> tuple[Problem, NodeRoutes]:
    """The day with a fleet of the given form, and the feasible plan nearest to the planners'.

    Where the planners' fleet allows no plan, the fleet is left free.
    """
    plain = relaxed(day.problem)
    capacity = plain.fleet.capacity
    capacity = capacity and max(capacity, day.problem.demands.max())
    spare = int(rng.integers(3))
    fleets = [
        Fleet(capacity, len(day.routes), use_all_vehicles=True),
        Fleet(capacity, len(day.routes) + spare),
        Fleet(capacity),
    ]
    for fleet in (fleets[form], fleets[-1]):
        problem = plain.with_fleet(fleet)
        try:
            problem.check_solvable()
        except InfeasibleError:
            continue
        if violation(problem, day.routes) is None:
            return problem, day.routes
        if routes := repair(problem, distance_costs(problem), day.routes, REPAIR_EFFORT):
            return problem, routes
    problem = plain.with_fleet(fleets[-1])
    return problem, [[stop] for stop in range(1, problem.num_nodes)]


def _example(
    problem: Problem,
    archive: Archive | None,
    driven: NodeRoutes,
    feasible: NodeRoutes,
    rng: np.random.Generator,
    beta: float,
    symmetry: int,
) -> Example:
    evidence = gather_evidence(problem, archive)
    batch = describe(problem, evidence, symmetry)
    if beta == 0:
        driven = feasible = _anticlockwise(batch.points[0].numpy(), feasible)
    frequencies = torch.zeros_like(batch.distances)
    walk = giant_tour(driven)
    frequencies[0, walk[:-1], walk[1:]] = 1
    # Far routes tend to come first, which leaves the stops near the depot to fill the last ones.
    reach = [evidence.distances[0, list(route)].max() * rng.lognormal(0, 0.3) for route in feasible]
    tour = giant_tour([feasible[index] for index in np.argsort(reach)[::-1]])
    return Example(batch, frequencies, torch.from_numpy(tour)[None], beta)


def _anticlockwise(points: Floats, routes: NodeRoutes) -> NodeRoutes:
    """Distance leaves a route's direction open. Fixing it gives the policy one answer to learn."""
    return [route if signed_area(points[[0, *route]]) >= 0 else route[::-1] for route in routes]
