"""The library as a guest in someone else's process."""

import gc
import json
import subprocess
import sys
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

from sites import HABIT, history_of, orders, random_problem

from hybrid_vrp import Fleet, Solver

GUEST = """
import gc, json, logging, os, random, signal, sys, threading
import numpy as np, torch

def state():
    return [
        random.getstate(),
        np.random.get_state()[1].tolist(),
        np.geterr(),
        torch.get_rng_state().tolist(),
        torch.get_num_threads(),
        torch.get_default_dtype().itemsize,
        torch.is_grad_enabled(),
        [repr(signal.getsignal(number)) for number in signal.valid_signals()],
        len(logging.root.handlers),
        gc.get_threshold(),
        os.getcwd(),
        [pair for pair in os.environ.items() if "THREADS" in pair[0]],
        threading.active_count(),
    ]

before = state()
import hybrid_vrp as hv
from hybrid_vrp.simulation import simulate

history = simulate("templates", 8, 12, seed=0)
solver = hv.Solver(hv.train(history.before(history.days[-1].date), time_limit=0.2))
for options in ({"mode": "neural"}, {"workers": 2}, {"search": "ortools", "time_limit": 0.1}):
    plan = solver.solve(history.days[-1].problem, **options)
plan.write(sys.argv[1] + "/plan.html")
changed = [index for index, pair in enumerate(zip(before, state())) if pair[0] != pair[1]]
with open(sys.argv[1] + "/result.json", "w") as file:
    json.dump([len(plan.unserved), changed], file)
"""
OR_TOOLS = "ortools.constraint_solver.pywrapcp"


def test_it_solves_with_or_tools_imported_before_torch():
    program = f"import {OR_TOOLS}, torch, hybrid_vrp as hv; "
    program += "print(hv.Solver().solve(hv.Problem([[0, 0], [3, 0], [3, 4]])).distance)"
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "12.0\n"


def test_it_prints_nothing_and_changes_no_global_state(tmp_path):
    command = [sys.executable, "-c", f"import torch, {OR_TOOLS}{GUEST}", tmp_path]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")
    assert json.loads((tmp_path / "result.json").read_text()) == [0, []]


def test_one_solver_serves_several_threads():
    solver = Solver(history=history_of(HABIT, HABIT))
    problems = [orders("abcdefghijkl"[:size], 2) for size in (12, 9, 7)]
    problems += [random_problem(20, seed, Fleet(12)) for seed in range(3)]

    def solve(problem):
        return solver.solve(problem, workers=1).nodes

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(solve, problems)) == list(map(solve, problems))


def test_solves_leave_nothing_behind():
    """`benchmarks/memory.py` watches the whole process over 1,000 solves."""
    solver = Solver(history=history_of(HABIT, HABIT))

    def held_after(count):
        for seed in range(count):
            solver.solve(orders("abcde", 2 + seed), seed=seed, workers=1)
        gc.collect()
        sys._clear_type_cache()  # it holds on to a few thousand attribute names
        return tracemalloc.get_traced_memory()[0]

    held_after(3)
    tracemalloc.start()
    try:
        settled = held_after(5)
        assert held_after(20) - settled < 20 * 1000
    finally:
        tracemalloc.stop()
