import subprocess
import sys
from typing import get_args

import numpy as np
import pytest
import torch
from sites import HABIT, history_of, keeps_limits, orders, random_problem, spelled

from hybrid_vrp import Fleet, InputError, Model, Problem, Solver, train
from hybrid_vrp.metrics import arcs
from hybrid_vrp.plan import split_tour
from hybrid_vrp.policy import pomo
from hybrid_vrp.policy.inference import Effort, propose
from hybrid_vrp.policy.network import PAPER_NETWORK, NetworkConfig, Policy
from hybrid_vrp.simulation.paper import draw_instances, generated_base, nearest_neighbour
from hybrid_vrp.training import paper
from hybrid_vrp.training.loop import Trainer
from hybrid_vrp.training.losses import Objective
from hybrid_vrp.training.paper import PaperCourse, Recipe, greedy_tours, lesson_of

TINY = NetworkConfig(width=32, arc_width=0, heads=2, layers=1, blind=True)
needs_gpu = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device")


@pytest.fixture
def small_batches(monkeypatch):
    monkeypatch.setattr(paper, "BATCH_SIZE", 8)
    monkeypatch.setattr(paper, "VALIDATION_SIZE", 16)
    monkeypatch.setattr(paper, "VALIDATIONS", 1)


def instances(num=4):
    return draw_instances(generated_base(), num, np.random.default_rng(0))


def test_the_network_has_pomos_number_of_weights():
    layer = 3 * 128**2 + (128**2 + 128) + (2 * 128 * 512 + 512 + 128) + 4 * 128
    decoder = 129 * 128 + 2 * 128**2 + (128**2 + 128)
    total = sum(weights.numel() for weights in Policy.untrained(PAPER_NETWORK).parameters())
    assert total == 3 * 128 + 4 * 128 + 6 * layer + decoder


def test_instance_norm_is_torchs():
    nodes = torch.randn(7, 3, 4, generator=torch.Generator().manual_seed(0))
    expected = torch.nn.InstanceNorm1d(4)(nodes.permute(1, 2, 0)).permute(2, 0, 1)
    torch.testing.assert_close(pomo.InstanceNorm(4)(nodes), expected)


def test_folded_tables_give_the_plain_decoders_scores(monkeypatch):
    policy, batch = Policy.untrained(TINY), lesson_of(instances()).batch
    tours = greedy_tours(policy, batch)
    folded = policy.score(policy.encode(batch)[1], tours)
    monkeypatch.setattr(pomo, "MAX_FOLDED_NODES", 0)
    torch.testing.assert_close(policy.score(policy.encode(batch)[1], tours), folded)


def test_the_planner_goes_home_when_the_nearest_customer_does_not_fit():
    line = np.abs(np.subtract.outer([0.0, 1, 2, 4], [0.0, 1, 2, 4]))[None]
    demands = np.array([[0, 20, 15, 5]])
    assert nearest_neighbour(line, demands).tolist() == [[0, 1, 0, 2, 3, 0]]
    assert nearest_neighbour(line, demands, np.array([3])).tolist() == [[0, 3, 2, 0, 1, 0]]


def test_the_history_is_one_feasible_plan_and_29_near_copies():
    drawn = instances(40)
    assert drawn.plans.shape[:2] == (40, 30)
    assert (np.sort(drawn.plans)[..., -20:] == np.arange(1, 21)).all()
    assert all(keeps_limits(drawn.problem(k), split_tour(drawn.plans[k, 0])) for k in range(40))
    untouched = (drawn.plans[:, 1:] == drawn.plans[:, :1]).all(-1).mean()
    assert untouched == pytest.approx((1 - 0.05 * 19 / 20) ** 20, abs=0.05)
    having = sum((3, 0) in {(a, b or 0) for a, b in arcs(split_tour(x))} for x in drawn.plans[0])
    assert drawn.frequencies[0, 3, 0] == having / 30


@pytest.mark.parametrize("objective", get_args(Objective))
def test_each_objective_teaches_the_planners_habit(objective, small_batches):
    course = PaperCourse(generated_base(), Recipe(objective, steps=50, rate=1e-2), seed=0)
    policy = Policy.untrained(TINY)
    before = course.validate(policy)[0]
    Trainer(policy, course, print).run(course.stages, None)
    assert course.validate(policy)[0] < before - 1


def test_the_preset_makes_a_model_that_both_modes_run(small_batches, tmp_path):
    train(preset="paper", steps=2, reward_beta=0.9).save(tmp_path / "model")
    model = Model.load(tmp_path / "model")
    assert (model.policy.config, model.settings.beta) == (PAPER_NETWORK, 0.9)
    problem = random_problem(60, 0, Fleet(20))
    for mode in ("neural", "hybrid"):
        assert keeps_limits(problem, Solver(model).solve(problem, mode=mode).nodes)
    with pytest.raises(InputError, match="cannot learn from a history"):
        train(history_of(HABIT), base=model)


def test_with_a_history_the_papers_reward_picks_the_start():
    policy, tomorrow = Policy.untrained(TINY), orders("abcdefghijkl", 3)
    rollouts = propose(policy, tomorrow, None, Effort(0, 12, 12)).plans
    habits = {tuple(sorted("".join(tomorrow.ids[k] for k in r) for r in x)) for x in rollouts}
    assert len(habits) > 3
    for habit in sorted(habits)[:3]:
        solver = Solver(Model(policy), history=history_of(habit, habit, HABIT))
        assert spelled(solver.solve(tomorrow, mode="neural", compare=False)) == list(habit)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"alpha": 0.1}, "paper's preset only"),
        ({"preset": "paper", "objective": "ppo"}, "objective must be one of"),
        ({"preset": "paper", "reward_beta": 2}, "from 0 to 1, not 2"),
        ({"preset": "paper", "base": Problem([[0, 0], [1, 1]])}, "20 customers or more"),
        ({"epochs": 3}, 'no option "epochs"'),
    ],
)
def test_wrong_options_are_refused(options, message):
    with pytest.raises(InputError, match=message):
        train(**options)


UNDER_TORCHRUN = """
import sys, torch
from hybrid_vrp.policy.inference import Effort, propose
from hybrid_vrp.policy.network import NetworkConfig, Policy
from hybrid_vrp.training import paper, replicas
from hybrid_vrp.training.loop import Trainer

class Course(paper.PaperCourse):
    def loss(self, policy, lesson, *rest):
        seen.append(lesson.batch.points.sum())
        return super().loss(policy, lesson, *rest)

paper.BATCH_SIZE = paper.VALIDATION_SIZE = 4
policy, seen = Policy.untrained(NetworkConfig(32, 0, 2, 1, True)), []
with replicas.joined(torch.device("cpu")):
    course = Course(None, paper.Recipe(steps=10_000), 0)
    Trainer(policy, course, print).run(course.stages, 0.5)
    one = torch.zeros(1, requires_grad=True)
    one.grad = torch.tensor([10.0]) if replicas.rank() else None
    replicas.average_gradients([one])
    torch.save((policy.state_dict(), seen, one.grad), f"{sys.argv[1]}/{replicas.rank()}.pt")
"""


def test_two_processes_learn_from_their_own_batches_and_keep_equal_weights(tmp_path):
    (tmp_path / "script.py").write_text(UNDER_TORCHRUN)
    launch = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node", "2"]
    launch += ["--rdzv-backend", "c10d", "--rdzv-endpoint", "127.0.0.1:0"]
    launch += ["--local-addr", "127.0.0.1", tmp_path / "script.py", tmp_path]
    subprocess.run(launch, check=True, timeout=300, capture_output=True)
    (first, seen, mean), (second, also_seen, _) = (torch.load(tmp_path / f"{k}.pt") for k in (0, 1))
    assert len(seen) == len(also_seen)
    assert seen[0] != also_seen[0]
    assert mean.item() == 5
    assert all(map(torch.equal, first.values(), second.values()))
    assert not all(map(torch.equal, first.values(), Policy.untrained(TINY).state_dict().values()))


@needs_gpu
def test_a_model_trained_on_a_gpu_solves_on_a_cpu(small_batches, tmp_path):
    train(preset="paper", steps=3, device="cuda").save(tmp_path / "model")
    problem = random_problem(20, 0, Fleet(20))
    for device in ("cpu", "cuda"):
        plan = Solver(tmp_path / "model", device=device).solve(problem, mode="neural")
        assert keeps_limits(problem, plan.nodes)
