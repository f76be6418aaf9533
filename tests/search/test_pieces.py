"""Both searches on pieces of a plan: their own answers, before the draft checks them."""

import math
import subprocess
import sys
import time
from dataclasses import replace
from threading import Event

import numpy as np
import pytest
from rules import FEATURES, assert_keeps_the_rules, random_case, route_faults, to_problem

from hybrid_vrp.plan import Plan
from hybrid_vrp.search import Budget, minimise, routing
from hybrid_vrp.search.draft import Draft
from hybrid_vrp.search.objective import Objective
from hybrid_vrp.search.pieces import around, cut
from hybrid_vrp.search.rich.chain import Chain


def by_cost(case):
    problem = to_problem(case)
    return Objective(problem, np.rint(1000 * problem.distance_matrix()).astype(np.int32), 1000)


def annealed(piece, start):
    chain = Chain(piece, start, seed=0)
    chain.cool(1000, 1, 0.1, Budget())
    return chain.best_routes()


ENGINES = {
    "descent": lambda piece, start: routing.descend(piece, start, math.inf),
    "iterated": lambda piece, start: routing.iterate(piece, start, 20, math.inf),
    "compiled": annealed,
}


@pytest.mark.parametrize("engine", ENGINES)
def test_an_engine_keeps_every_rule_by_itself_and_gains(engine):
    gains = 0
    for seed in range(24):
        case, rng = random_case(seed, 20), np.random.default_rng(seed)
        objective = by_cost(case)
        start = minimise(objective, [], budget=Budget(effort=0.2))
        scrambled = rng.integers(1, 100_000, (21, 21)) * (1 - np.eye(21))  # so that limits bind
        draft = Draft(replace(objective, costs=scrambled), start)
        part = cut(draft, around(draft, 1, 20 if seed % 2 else 10, rng), 1, rng)
        found = part.in_plan(ENGINES[engine](part.piece, part.start))
        assert sum(map(len, found.values())) == sum(draft.sizes[part.vehicles])
        for vehicle, route in found.items():
            assert route_faults(case, route, case["vehicles"][vehicle]) == []
        gains += draft.offer(found)
    assert gains >= 16


def test_a_draft_takes_only_routes_that_fit_gain_and_steal_no_stop():
    case = random_case(0, 4, 2, features=["capacity"])
    case["points"] = [(0, 0), (1, 0), (2, 0), (0, 1), (0, 2)]
    case["demands"], case["vehicles"][0]["capacity"] = [0, 1, 1, 1, 1], 3
    draft = Draft(by_cost(case), [[1, 3], [2, 4]])
    assert not draft.offer({0: [1, 2]})
    assert not draft.offer({0: [1]})
    assert not draft.offer({0: [1, 2, 4, 3], 1: []})
    assert draft.offer({0: [1, 2], 1: [3, 4]})
    assert not draft.offer({0: [1, 3], 1: [2, 4]})


def test_a_plan_in_pieces_is_the_same_for_any_workers():
    case = random_case(1, 820, 60, features=set(FEATURES) - {"matrix", "durations", "max_duration"})
    for vehicle in case["vehicles"]:
        vehicle["capacity"] *= 1.2
        vehicle["volume"] *= 1.2
    objective, budget = by_cost(case), Budget(effort=0.02)
    one, three = (
        minimise(objective, [], budget=budget, workers=count, allow_unserved=True)
        for count in (1, 3)
    )
    assert one == three
    served = {str(stop) for route in one for stop in route}
    left = dict.fromkeys(set(objective.problem.ids[1:]) - served, "no room")
    assert len(left) < 0.05 * 820
    assert_keeps_the_rules(case, Plan.from_nodes(objective.problem, one, None, left))


@pytest.mark.parametrize("search", ["auto", "ortools"])
def test_a_stopped_search_returns_its_best_routes(search):
    case, stop, reported = random_case(2, 40, features=["windows", "named", "costs"]), Event(), []

    def report(routes):
        reported.append(routes)
        if len(reported) == 2:
            stop.set()

    objective, budget = by_cost(case), Budget(time.perf_counter() + 600, 1, stop, report)
    routes = minimise(objective, [], search=search, budget=budget)
    assert objective.judge(routes) == objective.judge(reported[-1]) < objective.judge(reported[0])


SCRIPT = """
import os, sys, time
from hybrid_vrp.search import routing_runs
print("began")
with routing_runs._processes(2) as submit:
    def job():
        from hybrid_vrp.search import routing
        return os.getpid(), "torch" in sys.modules
    while (answer := submit(job).result())[0] == os.getpid():
        time.sleep(0.01)
print(answer[1])
"""


def test_processes_neither_run_the_users_script_nor_import_torch(tmp_path):
    (tmp_path / "script.py").write_text(SCRIPT)
    run = subprocess.run([sys.executable, tmp_path / "script.py"], capture_output=True, text=True)
    assert (run.stdout.split(), run.stderr) == (["began", "False"], "")
