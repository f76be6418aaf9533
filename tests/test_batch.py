import os
import signal
from dataclasses import replace

import pytest
from sites import HABIT, day, history_of, keeps_limits, orders, random_problem, spelled

from hybrid_vrp import Fleet, History, InfeasibleError, InputError, Plan, Problem, Solver
from hybrid_vrp.jobs.executor import Executor
from hybrid_vrp.jobs.workers import WorkerError
from hybrid_vrp.policy.network import Policy
from hybrid_vrp.solving import batch


def test_results_keep_their_order_and_a_failure_its_own_place():
    problems = [
        random_problem(6, 0, Fleet(10)),
        random_problem(9, 1, Fleet(5, 1)),
        Problem([[0, 0]]),
        random_problem(12, 2, Fleet(10)),
    ]
    heard = {}
    results = Solver().solve_many(iter(problems), progress=heard.__setitem__)
    assert isinstance(results[1], InfeasibleError)
    assert heard == dict(enumerate(results))
    for number in (0, 2, 3):
        assert results[number].problem is problems[number]
        assert keeps_limits(problems[number], results[number].nodes)
    assert Solver().solve_many([]) == []


def test_one_pass_of_the_policy_serves_a_batch_and_each_day_sees_only_its_past(monkeypatch):
    passes, encode = [], Policy.encode
    monkeypatch.setattr(Policy, "encode", lambda *given: passes.append(1) or encode(*given))
    solver = Solver(history=history_of(*[HABIT] * 8))
    problems = [orders("abcdefghijkl", number) for number in (8, 9, 10, 11, 0)]
    *later, first = solver.solve_many(problems)
    assert len(passes) == 2  # one with a history, and one without
    assert [spelled(plan) for plan in later] == [sorted(HABIT)] * 4
    assert first.distance == pytest.approx(Solver().solve(problems[-1]).distance)


def test_a_crash_fails_one_problem_of_its_batch():
    class Fragile:  # stands in for a solver, which each new worker would take seconds to import
        def warm_up(self):
            pass

        def proposals(self, problems, **_):
            return [None] * len(problems)

        def solve(self, problem, **_):
            if problem.name == "fatal":
                os.kill(os.getpid(), signal.SIGKILL)
            return Plan.from_nodes(problem, [[node] for node in range(1, problem.num_nodes)])

    small = random_problem(3, 0, Fleet())
    problems = [small, replace(small, name="fatal"), small, random_problem(300, 0, Fleet())]
    results = batch.solve_all(Fragile(), problems, Executor(2), None)
    assert list(map(type, results)) == [Plan, WorkerError, Plan, Plan]
    assert results[3].problem is problems[3]


@pytest.mark.parametrize(
    ("sizes", "time_limit", "batches"),
    [
        ((9, 299, 99, 99), None, [[1], [2, 3, 0]]),
        ((9, 9, 9), 1, [[0, 1], [2]]),
        ((9, 9), 5, [[0], [1]]),
    ],
)
def test_a_batch_is_small_and_short(sizes, time_limit, batches):
    problems = [random_problem(size, 0, Fleet()) for size in sizes]
    assert list(batch._batches(problems, time_limit)) == batches


@pytest.mark.parametrize(
    ("problems", "options", "cause"),
    [
        (["orders.csv"], {}, "must be a Problem, not str"),
        ([], {"mode": "fast"}, 'not "fast"'),
        ([], {"workers": 0}, "1 or more"),
        ([], {"start_from": [["a"]]}, "for one problem"),
    ],
)
def test_a_bad_call_raises(problems, options, cause):
    with pytest.raises(InputError, match=cause):
        Solver().solve_many(problems, **options)


def test_a_history_of_latitudes_serves_many_problems():
    solver = Solver(history=History(day(HABIT, k, geographic=True) for k in range(3)))
    plans = solver.solve_many([orders("abcdefghijkl", 3, geographic=True)] * 2)
    assert list(map(spelled, plans)) == [sorted(HABIT)] * 2
