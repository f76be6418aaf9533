"""Time and memory of the everyday jobs, on simulated firms.

python benchmarks/speed.py
"""

import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

from hybrid_vrp import History, read_history
from hybrid_vrp.evidence import Archive, gather_evidence, warm_up_evidence
from hybrid_vrp.io import write_history, write_orders
from hybrid_vrp.simulation import simulate

COMMAND = str(Path(sys.executable).with_name("hybrid-vrp"))


def seconds(job, repeats=3):
    times = []
    for _ in range(repeats):
        started = time.perf_counter()
        job()
        times.append(time.perf_counter() - started)
    return median(times)


def firm(folder, stops, days):
    """The first seed's firm whose last day has about as many stops as asked."""
    for seed in range(1000):
        if 1 <= simulate("templates", stops, 2, seed).days[-1].problem.num_stops / stops <= 1.1:
            *past, today = simulate("templates", stops, days + 1, seed).days
            if 1 <= today.problem.num_stops / stops <= 1.15:
                write_history(History(past), folder / "history.csv")
                write_orders(today.problem, folder / "orders.csv")
                return History(past), today.problem
    raise LookupError(f"no firm of {stops} stops")


def evidence_alone(path):
    """Run in a process of its own, so that its peak memory is this job's."""
    warm_up_evidence()
    started = time.perf_counter()
    history = read_history(path)
    gather_evidence(history.days[-1].problem, Archive(history))
    elapsed = time.perf_counter() - started
    visits = sum(day.problem.num_stops for day in history.days)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    print(f"Reading {visits:,} visits and gathering evidence: {elapsed:.2f} s, {peak:.0f} MB")


def main(folder):
    firm(folder, 500, 365)
    subprocess.run([sys.executable, __file__, folder / "history.csv"], check=True)

    from hybrid_vrp import Solver

    print("| Stops | Hybrid | Neural | OR-Tools alone | 5% detour | Hybrid, from the shell |")
    print("|---" * 6 + "|")
    for stops in (30, 150, 500):
        history, problem = firm(folder, stops, 200)
        solver = Solver(history=history)
        solver.warm_up()
        ways = ({}, {"mode": "neural"}, {"search": "ortools"}, {"max_detour": 0.05})
        times = [seconds(lambda s=solver, p=problem, w=way: s.solve(p, **w)) for way in ways]
        line = [COMMAND, "solve", folder / "orders.csv", "--history", folder / "history.csv"]
        times.append(seconds(lambda c=line: subprocess.run(c, check=True, capture_output=True)))
        print(f"| {problem.num_stops} | {' | '.join(f'{t:.2f} s' for t in times)} |", flush=True)


if __name__ == "__main__":
    if sys.argv[1:]:
        evidence_alone(sys.argv[1])
    else:
        with tempfile.TemporaryDirectory() as scratch:
            main(Path(scratch))
