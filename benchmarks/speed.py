"""Time and memory of each feature, from the shell and from Python, at two sizes.

python benchmarks/speed.py [FEATURE...]

The firms are simulated, with 200 days of history. A shell time is the whole process's. A Python
time is the call's alone, in a process that has imported and warmed up already.
"""

import os
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import hybrid_vrp as hv

COMMAND = str(Path(sys.executable).with_name("hybrid-vrp"))
SIZES, DAYS, FIRST_SEED = (30, 300), 200, 500
SOLVE = "solve orders.csv --history history.csv"
BACKTEST = "backtest history.csv --last 5 --no-train -o report.html"

# Each feature's command, if it has one of its own.
FEATURES = {
    "start-up": "--help",
    "reading": "check history.csv",
    "evidence": None,
    "hybrid": SOLVE,
    "neural": f"{SOLVE} --mode neural",
    "ortools": f"{SOLVE} --search ortools",
    "detour": f"{SOLVE} --max-detour 5%",
    "replanning": f"{SOLVE} --from stale.csv",
    "html": f"{SOLVE} -o plan.html",
    "xlsx": f"{SOLVE} -o plan.xlsx",
    "png": f"{SOLVE} -o plan.png",
    "backtest": BACKTEST,
    "train": "train history.csv -o model.safetensors",
}


def write_firm(folder, stops):
    """The first firm whose last day has about as many stops as asked."""
    from hybrid_vrp.io import write_history, write_orders
    from hybrid_vrp.simulation import simulate

    for seed in range(FIRST_SEED, FIRST_SEED + 1000):
        if 0.9 <= simulate("templates", stops, 2, seed).days[-1].problem.num_stops / stops <= 1.1:
            *past, today = simulate("templates", stops, DAYS + 1, seed).days
            if 0.95 <= today.problem.num_stops / stops <= 1.05:
                write_history(hv.History(past), folder / "history.csv")
                write_history(hv.History(past[-5:-4]), folder / "stale.csv")
                return write_orders(today.problem, folder / "orders.csv")
    raise LookupError(f"no firm of {stops} stops")


def calls():
    from hybrid_vrp.evidence import Archive, gather_evidence
    from hybrid_vrp.io import read_routes

    history, problem = hv.read_history("history.csv"), hv.read_problem("orders.csv")
    solve = partial(hv.Solver(history=history).solve, problem)
    earlier = read_routes("stale.csv", problem)
    plan = solve()
    solve(start_from=earlier)  # which has compiled code of its own
    return {
        "reading": lambda: hv.read_history("history.csv"),
        "evidence": lambda: gather_evidence(problem, Archive(history)),
        "hybrid": solve,
        "neural": lambda: solve(mode="neural"),
        "ortools": lambda: solve(search="ortools"),
        "detour": lambda: solve(max_detour=0.05),
        "replanning": lambda: solve(start_from=earlier),
        **{kind: partial(plan.write, f"plan.{kind}") for kind in ("html", "xlsx", "png")},
        "backtest": lambda: hv.backtest(history, last=5, fine_tune=False).write("report.html"),
        "train": lambda: hv.train(history),
    }


def fastest(job):
    """Seconds: the least of up to three runs, fewer for a long job."""
    times = []
    while len(times) < 3 and sum(times) < 4:
        started = time.perf_counter()
        job()
        times.append(time.perf_counter() - started)
    return min(times)


def from_the_shell(line, folder):
    peaks = []

    def run():
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        process = subprocess.Popen([COMMAND, *line.split()], cwd=folder, **quiet)
        _, status, usage = os.wait4(process.pid, 0)
        if status:
            raise RuntimeError(f"{line} failed")
        peaks.append(usage.ru_maxrss / 1024)

    return f"{fastest(run):.2f} s, {max(peaks):.0f} MB"


def measure(stops, names):
    """Each feature's two cells. This process stays small, since a child starts at its size."""
    with tempfile.TemporaryDirectory() as folder:
        inner = [sys.executable, os.path.abspath(__file__), "--in-python", str(stops), *names]
        in_python = subprocess.check_output(inner, cwd=folder, text=True).split("\n")
        shell = [from_the_shell(FEATURES[name], folder) if FEATURES[name] else "" for name in names]
    return [f"{a} | {b}" for a, b in zip(shell, in_python, strict=False)]


if __name__ == "__main__":
    if sys.argv[1:2] == ["--in-python"]:
        write_firm(Path(), int(sys.argv[2]))
        ready = calls()
        for name in sys.argv[3:]:
            print(f"{fastest(ready[name]):.2f} s" if name in ready else "")
    else:
        wanted = sys.argv[1:] or list(FEATURES)
        titles = [f"{stops} stops, {way}" for stops in SIZES for way in ("shell", "Python")]
        print(f"| Feature | {' | '.join(titles)} |\n{'|---' * 5}|")
        for row in zip(wanted, *(measure(stops, wanted) for stops in SIZES), strict=True):
            print(f"| {' | '.join(row)} |")
