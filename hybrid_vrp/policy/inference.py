"""Running the policy on problems of any size: arc probabilities and whole plans."""

import math
import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import islice
from typing import NamedTuple

import numpy as np
import torch
from scipy.sparse import block_diag, csr_array

from hybrid_vrp.evidence import Archive, gather_evidence
from hybrid_vrp.geometry import Ints
from hybrid_vrp.plan import split_tour, total_distance, violation
from hybrid_vrp.policy.features import (
    NUM_SYMMETRIES,
    collate,
    describe,
    describe_plainly,
)
from hybrid_vrp.policy.network import Policy
from hybrid_vrp.policy.sectors import sectors, without_fleet_size
from hybrid_vrp.problem import Problem
from hybrid_vrp.settings import LEAST_PROBABILITY

MAX_DENSE_STOPS = 1_200  # larger problems are always split into sectors
NODES_PER_BATCH = 2_000
Routes = list[list[int]]


class Effort(NamedTuple):
    """How many rollouts to make: `cells` over the number of nodes, within bounds.

    A rollout's time follows its number of steps, so sectors that are rolled out side by side are
    quicker than the whole. Where the fleet's size is free, none has more than `sector_stops`.
    """

    cells: int
    least: int
    most: int
    sector_stops: int = MAX_DENSE_STOPS

    def rollouts(self, problem: Problem) -> int:
        return min(max(self.cells // problem.num_nodes, self.least), self.most)


STARTS = Effort(cells=1_000, least=4, most=16, sector_stops=200)  # for a search to start from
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


class _Part(NamedTuple):
    """A problem, or a sector of one, that is small enough for the network."""

    problem: Problem
    archive: Archive | None
    num_rollouts: int
    num_views: int


def propose(
    policy: Policy,
    problem: Problem,
    archive: Archive | None,
    effort: Effort,
    *,
    temperature: float = 0.0,
    seed: int = 0,
    deadline: float = math.inf,
    with_probabilities: bool = True,
) -> Proposal:
    """Roll the policy out greedily from distinct first stops, or sample at a `temperature`."""
    return propose_many(
        policy,
        [(problem, archive)],
        effort,
        temperature=temperature,
        seed=seed,
        deadline=deadline,
        with_probabilities=with_probabilities,
    )[0]


@torch.inference_mode()
def propose_many(
    policy: Policy,
    asked: Sequence[tuple[Problem, Archive | None]],
    effort: Effort,
    *,
    temperature: float = 0.0,
    seed: int = 0,
    deadline: float = math.inf,
    with_probabilities: bool = True,
) -> list[Proposal]:
    """As `propose` on each problem and its archive, with like problems in one batch."""
    splits = [_split(problem, effort) for problem, _ in asked]
    parts = []
    for (problem, archive), groups in zip(asked, splits, strict=True):
        pieces = [without_fleet_size(problem, nodes) for nodes in groups] or [problem]
        # A site's habits are tied to its map, so only problems without a history are turned.
        turn = not archive and not temperature
        parts += [_part(piece, archive, effort.rollouts(problem), turn) for piece in pieces]

    made = [_blank(part.problem, [[]]) for part in parts]
    roll = partial(_roll, policy, temperature, seed, deadline, with_probabilities)
    for indices, batches in _batches(policy, parts):
        rolled = roll([parts[index] for index in indices], batches)
        for index, proposal in zip(indices, rolled, strict=True):
            made[index] = proposal
        if time.perf_counter() > deadline:
            break

    results = zip(parts, made, strict=True)
    return [
        _joined(problem, groups, list(islice(results, len(groups)))) if groups else next(results)[1]
        for (problem, _), groups in zip(asked, splits, strict=True)
    ]


def _split(problem: Problem, effort: Effort) -> list[Ints]:
    """The problem's sectors, or none if it stays whole."""
    whole = MAX_DENSE_STOPS if problem.fleet.vehicles else min(effort.sector_stops, MAX_DENSE_STOPS)
    if problem.num_stops <= whole:
        return []
    return sectors(problem, min(effort.sector_stops, MAX_DENSE_STOPS // 2))


def _part(problem: Problem, archive: Archive | None, num_rollouts: int, turn: bool) -> _Part:
    # Each view costs a pass of the encoder, which only enough rollouts can repay.
    views = min(max(num_rollouts // min(problem.num_stops, 32), 1), NUM_SYMMETRIES) if turn else 1
    return _Part(problem, archive, max(num_rollouts // views, 1), views)


def _batches(policy: Policy, parts: list[_Part]) -> Iterator[tuple[list[int], list]]:
    """The numbers of parts that can share a batch, and all their views."""
    sizes = np.array([part.problem.num_nodes * part.num_views for part in parts])
    order = sizes.argsort(kind="stable")
    rounds = (sizes[order].cumsum() - 1) // NODES_PER_BATCH
    for indices in np.split(order, np.flatnonzero(np.diff(rounds)) + 1) if parts else []:
        alike: dict[tuple, tuple[list[int], list]] = defaultdict(lambda: ([], []))
        for index in indices.tolist():
            problem, archive, num_rollouts, num_views = parts[index]
            views: list
            if policy.config.blind:
                views = [describe_plainly(problem, turn) for turn in range(num_views)]
                kind = [problem.num_nodes]  # instance norm would count padding
            else:
                evidence = gather_evidence(problem, archive)
                views = [describe(problem, evidence, turn) for turn in range(num_views)]
                kind = [bool(views[0].stop_days.shape[2]), views[0].neighbours.shape[2]]
            numbers, batches = alike[num_rollouts, min(num_rollouts, problem.num_stops), *kind]
            numbers.append(index)
            batches += views
        yield from alike.values()


def _roll(
    policy: Policy,
    temperature: float,
    seed: int,
    deadline: float,
    with_probabilities: bool,
    parts: list[_Part],
    batches: list,
) -> Iterator[Proposal]:
    memory = policy.encode(collate(batches).to(policy.device))[1]
    num = parts[0].num_rollouts
    num = num if temperature else min(num, parts[0].problem.num_stops)
    tours, summed = policy.rollout(
        memory,
        policy.first_moves(memory, num, distinct=not temperature),
        temperature=temperature,
        generator=torch.Generator().manual_seed(seed),
        with_probabilities=with_probabilities,
        deadline=deadline,
    )
    views = slice(0, 0)
    for part in parts:
        views = slice(views.stop, views.stop + part.num_views)
        plans = list(map(split_tour, tours[views].flatten(0, 1).tolist()))
        if summed is None:
            yield _blank(part.problem, plans)
            continue
        size = part.problem.num_nodes
        chances, sums = memory.chances[views, :size, :size], summed[views, :size, :size]
        # Where the clock stopped the rollouts short of a stop, the encoder's estimate stands in.
        unreached = (1 - sums.sum(-1, keepdim=True)).clamp(min=0)
        yield Proposal(plans, _sparse(chances), _sparse(sums + unreached * chances))


def _blank(problem: Problem, plans: list[Routes]) -> Proposal:
    nothing: csr_array = csr_array((problem.num_nodes, problem.num_nodes))
    return Proposal(plans, nothing, nothing)


def _sparse(views: torch.Tensor) -> csr_array:
    mean = views.mean(0).cpu().numpy()
    arcs = np.nonzero(mean > LEAST_PROBABILITY)
    return csr_array((mean[arcs], arcs), mean.shape)


def _joined(problem: Problem, groups: list[Ints], made: list[tuple[_Part, Proposal]]) -> Proposal:
    """The sectors' proposals as one, whose only plan takes each sector's shortest."""
    plan: Routes = []
    for nodes, (part, proposal) in zip(groups, made, strict=True):
        ranked = sorted(proposal.plans, key=partial(total_distance, part.problem))
        feasible = (routes for routes in ranked if violation(part.problem, routes) is None)
        plan += [nodes[route].tolist() for route in next(feasible, ranked[0]) if route]
    node = np.concatenate(groups)

    def whole(blocks: list[csr_array]) -> csr_array:
        arcs = block_diag(blocks, format="coo")
        return csr_array((arcs.data, (node[arcs.row], node[arcs.col])), (problem.num_nodes,) * 2)

    return Proposal(
        [plan],
        whole([proposal.from_encoder for _, proposal in made]),
        whole([proposal.from_rollouts for _, proposal in made]),
    )
