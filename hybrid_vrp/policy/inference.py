"""Running the policy on one problem of any size: arc probabilities and whole plans."""

import math
import time
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import torch
from scipy.sparse import block_diag, csr_array

from hybrid_vrp.evidence import Archive, gather_evidence
from hybrid_vrp.geometry import Ints
from hybrid_vrp.plan import plan_cost, split_tour, violation
from hybrid_vrp.policy.decoder import Memory
from hybrid_vrp.policy.features import NUM_SYMMETRIES, collate, describe
from hybrid_vrp.policy.network import Policy
from hybrid_vrp.problem import Problem
from hybrid_vrp.settings import LEAST_PROBABILITY

MAX_DENSE_STOPS = 1_200  # larger problems are split into neighbouring groups
Routes = list[list[int]]


class Effort(NamedTuple):
    """How many rollouts to make: `cells` over the number of nodes, within bounds."""

    cells: int
    least: int
    most: int

    def rollouts(self, problem: Problem) -> int:
        return min(max(self.cells // problem.num_nodes, self.least), self.most)


STARTS = Effort(cells=2_000, least=4, most=16)  # greedy plans for a search to start from
SAMPLES = Effort(cells=16_000, least=16, most=128)  # for arc probabilities


class Proposal(NamedTuple):
    """What the policy makes of a problem. Its plans may break a limit or leave stops out."""

    plans: list[Routes]
    from_encoder: csr_array  # each arc's probability, as estimated before any rollout
    from_rollouts: csr_array

    def probabilities(self, rollout_weight: float) -> csr_array:
        return csr_array(
            (1 - rollout_weight) * self.from_encoder + rollout_weight * self.from_rollouts
        )


@torch.inference_mode()
def propose(
    policy: Policy,
    problem: Problem,
    archive: Archive | None,
    effort: Effort,
    *,
    temperature: float = 0.0,
    seed: int = 0,
    deadline: float = math.inf,
) -> Proposal:
    """Roll the policy out greedily from distinct first stops, or sample at a `temperature`."""
    generator, greedy = torch.Generator().manual_seed(seed), not temperature

    def on_part(part: Problem) -> Proposal:
        if time.perf_counter() > deadline and part is not problem:
            return Proposal([[]], *[csr_array((part.num_nodes,) * 2)] * 2)
        num_rollouts = effort.rollouts(part)
        # A site's habits are tied to its map, so only problems without a history are turned.
        num_views = 1 if archive or not greedy else _num_views(num_rollouts, part)
        evidence = gather_evidence(part, archive)
        batch = collate([describe(part, evidence, symmetry) for symmetry in range(num_views)])
        memory = policy.encode(batch.to(policy.device))[1]
        num = max(num_rollouts // num_views, 1)
        rollouts = policy.rollout(
            memory,
            policy.first_moves(memory, min(num, part.num_stops) if greedy else num, greedy),
            temperature=temperature,
            generator=generator,
            with_probabilities=True,
            deadline=deadline,
        )
        assert rollouts.probabilities is not None
        plans = list(map(split_tour, rollouts.tours.flatten(0, 1).tolist()))
        from_rollouts = _completed(rollouts.probabilities, memory)
        return Proposal(plans, _sparse(memory.chances), _sparse(from_rollouts))

    if problem.num_stops <= MAX_DENSE_STOPS:
        return on_part(problem)
    groups = list(_wedges(problem))
    free = replace(problem.fleet, vehicles=None, use_all_vehicles=False)
    parts = [problem.select(nodes).with_fleet(free) for nodes in groups]
    return _joined(problem, groups, parts, list(map(on_part, parts)))


def _num_views(num_rollouts: int, problem: Problem) -> int:
    """Each view costs a pass of the encoder, which only enough rollouts can repay."""
    return min(max(num_rollouts // max(min(problem.num_stops, 32), 1), 1), NUM_SYMMETRIES)


def _completed(probabilities: torch.Tensor, memory: Memory) -> torch.Tensor:
    """Where the clock stopped the rollouts short of a stop, the encoder's estimate stands in."""
    unreached = (1 - probabilities.sum(-1, keepdim=True)).clamp(min=0)
    return probabilities + unreached * memory.chances


def _sparse(views: torch.Tensor) -> csr_array:
    mean = views.mean(0).cpu().numpy()
    return csr_array(np.where(mean > LEAST_PROBABILITY, mean, 0))


def _wedges(problem: Problem) -> Iterator[Ints]:
    """Equal groups of stops by their bearing from the depot, each with the depot first."""
    east, north = (problem.points[1:] - problem.points[0]).T
    order = 1 + np.argsort(np.arctan2(north, east), kind="stable")
    for stops in np.array_split(order, math.ceil(2 * len(order) / MAX_DENSE_STOPS)):
        yield np.append(0, stops)


def _joined(
    problem: Problem, groups: list[Ints], parts: list[Problem], proposals: list[Proposal]
) -> Proposal:
    """The groups' proposals as one, whose only plan takes each group's shortest."""
    plan: Routes = []
    for nodes, part, proposal in zip(groups, parts, proposals, strict=True):
        distances = part.distance_matrix()
        ranked = sorted(proposal.plans, key=lambda routes: plan_cost(distances, routes))
        best = next((routes for routes in ranked if violation(part, routes) is None), ranked[0])
        plan += [nodes[route].tolist() for route in best]
    node = np.concatenate(groups)

    def whole(blocks: list[csr_array]) -> csr_array:
        arcs = block_diag(blocks, format="coo")
        return csr_array((arcs.data, (node[arcs.row], node[arcs.col])), (problem.num_nodes,) * 2)

    return Proposal(
        [plan],
        whole([proposal.from_encoder for proposal in proposals]),
        whole([proposal.from_rollouts for proposal in proposals]),
    )
