import itertools

import numpy as np
import pytest
import torch
from sites import HABIT, OTHER_HABIT, date_of, day, history_of, orders, spelled

from hybrid_vrp import Fleet, History, InputError, Model, Solver, Vehicle, train
from hybrid_vrp.evidence import Archive
from hybrid_vrp.policy.network import NetworkConfig, Policy
from hybrid_vrp.simulation import TRAINED_KINDS, UNSEEN_KINDS, simulate
from hybrid_vrp.training import fine_tuning, loop, losses, pretraining
from hybrid_vrp.training.examples import join, likeness_example
from hybrid_vrp.training.loop import Stage, Trainer

TINY = NetworkConfig(width=16, arc_width=16, heads=2, layers=1)
HISTORY = history_of(*[HABIT] * 10)


@pytest.fixture
def short_training(monkeypatch):
    stages = [
        Stage("imitation", False, 50, 0.5, 1e-2, 2),
        Stage("preference", True, 2, 0.5, 1e-4, 1),
    ]
    monkeypatch.setattr(fine_tuning, "STAGES", stages)
    monkeypatch.setattr(fine_tuning, "SLOW_PACE", 0.9)
    monkeypatch.setattr(fine_tuning, "NODES_PER_BATCH", 30)


class OneDay:
    name, keeps_best, weight_decay = "one day", False, 0.01
    loss = pretraining.Pretraining.loss

    def __init__(self):
        rng = np.random.default_rng(0)
        self.example = join([likeness_example(HISTORY.days[3], Archive(HISTORY), rng)] * 2)

    def pace(self, parameter):
        return 1.0 if "encoder" in parameter else 0.5

    def batches(self, stage, rng):
        return itertools.repeat(self.example)

    def validate(self, policy):
        memory = policy.encode(self.example.batch)[1]
        tours = policy.rollout(memory, policy.first_moves(memory, 3, True)).tours
        return losses.arcs_missing(self.example.frequencies, tours).mean().item(), ""


def test_an_untrained_policy_learns_a_planted_preference(short_training):
    untrained, tomorrow = Model(Policy.untrained(TINY, seed=1)), orders("abcdefghijkl", 10)
    assert spelled(Solver(untrained, history=HISTORY).solve(tomorrow, mode="neural")) != sorted(
        HABIT
    )
    model = train(HISTORY, base=untrained)
    assert spelled(Solver(model).solve(tomorrow, mode="neural")) == sorted(HABIT)
    assert "0.0% fine-tuned. Keeping the fine-tuned weights" in model.report
    assert model.trained_until == date_of(9)


def test_the_preference_loss_alone_teaches_it_too(monkeypatch):
    monkeypatch.setattr(losses, "imitation_loss", lambda *_: 0)
    policy, course = Policy.untrained(TINY), OneDay()
    before = course.validate(policy)[0]
    Trainer(policy, course, print).run([Stage("preference", True, 60, 1, 1e-2, 1)], None)
    assert course.validate(policy)[0] < before / 2


def test_weights_that_do_not_beat_the_shipped_ones_are_dropped(short_training):
    model = train(HISTORY)  # which the shipped model already plans without a fault
    assert "did not beat the shipped model" in model.report
    assert all(map(torch.equal, model.policy.parameters(), Model.of(None).policy.parameters()))
    assert model.history is HISTORY


def test_days_with_windows_and_shifts_can_be_learned_from_and_saved(short_training, tmp_path):
    fleet = Fleet.of([Vehicle(name, 4, shift_end=600, capacities={"m3": 9}) for name in "ABC"])
    limits = {"windows": [(0, 500)] * 13, "other_demands": {"m3": [0] + [1] * 12}, "fleet": fleet}
    history = History(day(HABIT, number, **limits) for number in range(10))
    train(history, time_limit=0.01).save(tmp_path / "model")
    assert spelled(Solver(tmp_path / "model").solve(orders("abcdefghijkl", 10))) == sorted(HABIT)


def test_a_short_history_keeps_the_shipped_weights_and_is_still_used():
    model = train(history_of(HABIT, HABIT, HABIT))
    assert "Fine-tuning needs 9 days" in model.report
    assert spelled(Solver(model).solve(orders("abcdefghijkl", 3))) == sorted(HABIT)


def test_a_resumed_training_ends_as_an_unbroken_one(tmp_path, monkeypatch):
    monkeypatch.setattr(loop, "CHECKPOINT_SECONDS", 0)
    stages = [
        Stage("imitation", False, 4, 0.5, 1e-2, 2),
        Stage("preference", True, 4, 0.5, 1e-2, 2),
    ]
    unbroken, path = Policy.untrained(TINY), tmp_path / "checkpoint"
    Trainer(unbroken, OneDay(), print).run(stages, None)

    def interrupt(line):
        if line.startswith("preference 50%"):
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        Trainer(Policy.untrained(TINY), OneDay(), interrupt, checkpoint=path).run(stages, None)
    resumed = Trainer(Policy.untrained(TINY, seed=1), OneDay(), print, checkpoint=path)
    resumed.resume()
    assert (resumed.at.stage, resumed.at.step) == (1, 1)
    resumed.run(stages, None)
    torch.testing.assert_close(resumed.policy.state_dict(), unbroken.state_dict())


def test_a_checkpoint_resumes_only_its_own_training(short_training, tmp_path):
    options = {"base": Model(Policy.untrained(TINY)), "checkpoint": tmp_path / "checkpoint"}
    train(HISTORY, time_limit=0.01, **options)
    with pytest.raises(InputError, match="another history"):
        train(history_of(*[OTHER_HABIT] * 10), resume=True, **options)


@pytest.mark.parametrize("preference", [False, True])
def test_a_loss_that_is_not_finite_stops_training_at_the_last_good_weights(preference):
    policy, course = Policy.untrained(TINY), OneDay()
    good, bad = course.example, OneDay().example
    bad.batch.arcs[0, 1, 1] = torch.nan
    course.batches = lambda *_: iter([good, good, good, bad])
    expected = Policy.untrained(TINY)
    trainer = Trainer(policy, course, lambda _: expected.load_state_dict(policy.state_dict()))
    trainer.run([Stage("any", preference, 6, 1, 1e-2, 3)], None)
    assert "the loss of step 4 is not finite" in trainer.failure
    assert all(map(torch.equal, policy.parameters(), expected.parameters()))
    assert not all(map(torch.equal, policy.parameters(), Policy.untrained(TINY).parameters()))


def test_pretraining_learns_from_simulated_planners(monkeypatch):
    stages = [
        Stage("imitation", False, 40, 0.5, 1e-2, 1),
        Stage("preference", True, 1, 0.5, 1e-4, 1),
    ]
    monkeypatch.setattr(pretraining, "STAGES", stages)
    monkeypatch.setattr(pretraining, "NODES_PER_BATCH", 60)
    monkeypatch.setattr(pretraining, "_size", lambda *_: 12)
    base, course = Model(Policy.untrained(TINY)), pretraining.Pretraining(1, "")
    assert course.validate(train(base=base).policy)[0] < course.validate(base.policy)[0] / 2


@pytest.mark.parametrize("kind", TRAINED_KINDS | UNSEEN_KINDS)
def test_a_simulation_repeats_with_its_seed(kind):
    first, again, other = (simulate(kind, 20, 6, seed) for seed in (0, 0, 1))
    assert len(first) == 6
    assert [day.routes for day in first.days] == [day.routes for day in again.days]
    assert [day.routes for day in first.days] != [day.routes for day in other.days]
