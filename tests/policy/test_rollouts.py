import pytest
import torch
from sites import HABIT, history_of, keeps_limits, orders, random_problem
from torch.utils._pytree import tree_map_only

from hybrid_vrp import Fleet, Model, Problem
from hybrid_vrp.evidence import Archive, gather_evidence
from hybrid_vrp.plan import split_tour
from hybrid_vrp.policy import inference
from hybrid_vrp.policy.features import collate, describe, describe_plainly
from hybrid_vrp.policy.inference import Effort, propose, propose_many
from hybrid_vrp.policy.network import NetworkConfig, Policy
from hybrid_vrp.policy.state import advance, replay

FEW = Effort(cells=0, least=16, most=16)


def batch_of(*problems, archive=None):
    return collate([describe(problem, gather_evidence(problem, archive)) for problem in problems])


def sample(policy, batch, num=16):
    memory = policy.encode(batch)[1]
    starts, generator = policy.first_moves(memory, num, True), torch.Generator().manual_seed(0)
    return policy.rollout(memory, starts, temperature=3.0, generator=generator).tours


@pytest.mark.parametrize(
    "fleet",
    [
        Fleet(),
        Fleet(7),
        Fleet(vehicles=2),
        Fleet(20, 4),
        Fleet(20, 9, use_all_vehicles=True),
        Fleet(20, max_route_length=2.9),
    ],
)
def test_masks_alone_keep_the_limits_in_a_padded_batch(fleet):
    problems = [random_problem(12, 0, fleet), random_problem(15, 1, fleet)]
    for problem, tours in zip(
        problems, sample(Policy.untrained(), batch_of(*problems)), strict=True
    ):
        assert all(keeps_limits(problem, split_tour(tour)) for tour in tours.tolist())


def test_a_vehicle_can_be_filled_exactly():
    problem = Problem([[0, 0], [1, 0], [1, 1]], [0, 0.1, 0.2], Fleet(0.3, 1))
    tours = sample(Policy.untrained(), batch_of(problem))[0]
    assert {len(split_tour(tour)) for tour in tours.tolist()} == {1}


def test_multi_start_tries_every_first_stop():
    tours = sample(Policy.untrained(), batch_of(random_problem(9, 0, Fleet(9))), num=9)
    assert sorted(tours[0, :, 1].tolist()) == list(range(1, 10))


def test_replay_gives_the_states_that_stepping_gives():
    batch = batch_of(random_problem(6, 0, Fleet(8)), random_problem(9, 1, Fleet(8)))
    tours = sample(Policy.untrained(), batch, num=1)
    whole, state = replay(batch, tours), replay(batch, tours[..., :1])
    for step in range(1, tours.shape[-1]):
        state = advance(batch, state, tours[..., step])
        for stepped, replayed in zip(state, whole, strict=True):
            torch.testing.assert_close(stepped[:, 0], replayed[:, step])


def test_padding_changes_no_score():
    policy, archive = Model.of(None).policy, Archive(history_of(HABIT, HABIT))
    small, large = orders("abcdefghi", 2), orders("abcdefghijkl", 2)
    alone = batch_of(small, archive=archive)
    tours = sample(policy, alone, num=2)
    padded = policy.encode(batch_of(small, large, archive=archive))[1]
    torch.testing.assert_close(
        policy.score(padded, tours.expand(2, -1, -1))[:1],
        policy.score(policy.encode(alone)[1], tours),
        atol=1e-3,
        rtol=1e-3,
    )


def test_a_stops_probabilities_sum_to_one_and_the_depots_to_the_routes():
    problem = random_problem(10, 0, Fleet(20, 3, use_all_vehicles=True))
    proposal = propose(Policy.untrained(), problem, None, FEW, temperature=1.0)
    assert proposal.from_rollouts.sum(axis=1) == pytest.approx([3] + [1] * 10, abs=0.01)


def test_a_large_problem_is_planned_in_groups(monkeypatch):
    monkeypatch.setattr(inference, "MAX_DENSE_STOPS", 20)
    problem = random_problem(45, 0, Fleet(12))
    proposal = propose(Model.of(None).policy, problem, None, FEW)
    assert keeps_limits(problem, proposal.plans[0])
    assert proposal.from_rollouts.sum(axis=1)[1:] == pytest.approx(1, abs=0.01)


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device")
def test_cuda_gives_the_cpus_scores():
    policy, batch = Model.of(None).policy, batch_of(random_problem(20, 0, Fleet(12)))
    tours = sample(policy, batch)
    on_cpu = policy.score(policy.encode(batch)[1], tours)
    on_gpu = policy.cuda().score(policy.encode(batch.to(policy.device))[1], tours.cuda())
    torch.testing.assert_close(on_gpu.cpu(), on_cpu, atol=1e-2, rtol=1e-2)


@pytest.mark.parametrize("config", [NetworkConfig(), NetworkConfig(16, 0, 2, 1, blind=True)])
def test_off_the_cpu_a_rollout_never_reads_a_value(config):
    problem, policy = (
        random_problem(4, 0, Fleet(20, 3, max_route_length=9)),
        Policy.untrained(config),
    )
    memory = policy.encode(describe_plainly(problem) if config.blind else batch_of(problem))[1]
    starts = policy.first_moves(memory, 2, True).to("meta")
    # Meta tensors have shapes alone, so anything that would stall a GPU raises an error.
    memory = tree_map_only(torch.Tensor, lambda tensor: tensor.to("meta"), memory)
    rollouts = policy.to("meta").rollout(memory, starts, temperature=1.0, with_probabilities=True)
    assert rollouts.tours.shape == (1, 2, 9)


def test_a_batch_gives_each_problem_its_own_proposal():
    policy, archive = Model.of(None).policy, Archive(history_of(HABIT, HABIT))
    asked = [(random_problem(size, size, Fleet(12)), None) for size in (40, 34, 5)]
    asked.insert(1, (orders("abcdefghijkl", 2), archive))
    together = propose_many(policy, asked, FEW, temperature=1.0)
    for (problem, known), proposal in zip(asked, together, strict=True):
        alone = propose(policy, problem, known, FEW, temperature=1.0)
        assert proposal.plans == alone.plans
        assert abs(proposal.probabilities(0.5) - alone.probabilities(0.5)).max() < 1e-3
