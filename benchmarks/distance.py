"""Gaps to the best known on CVRPLIB's set X, with no history.

python benchmarks/distance.py hybrid X_FOLDER            twelve instances, 10 s, beside PyVRP
python benchmarks/distance.py starts X_FOLDER            those, from policy and plain starts
python benchmarks/distance.py neural X_FOLDER [MODEL]    all of them; MODEL may be "untrained"
"""

import sys
import time
from pathlib import Path
from statistics import fmean

from hybrid_vrp import Model, Plan, bench, read_problem
from hybrid_vrp.policy.network import Policy
from hybrid_vrp.search import Budget, improve
from hybrid_vrp.search.costs import distance_costs

TWELVE = (125, 167, 219, 266, 322, 393, 469, 561, 670, 766, 895, 1001)
SECONDS = 10


def twelve(folder):
    return [next(Path(folder).glob(f"X-n{size}-*.vrp")) for size in TWELVE]


def pyvrp_distance(path):
    import pyvrp
    from pyvrp.stop import MaxRuntime

    data = pyvrp.read(path, round_func="round")
    best = pyvrp.solve(data, MaxRuntime(SECONDS), collect_stats=False, display=False).best
    routes = [[step.idx + 1 for step in route if step.is_client()] for route in best.routes()]
    return Plan.from_nodes(read_problem(path), routes).distance


def hybrid(folder):
    gaps = []
    print("| Instance | hybrid-vrp | seconds | PyVRP |\n|---|---|---|---|")
    for path in twelve(folder):
        run = bench(path, time_limit=SECONDS).runs[0]
        gaps.append((run.gap, pyvrp_distance(path) / run.best_known - 1))
        print(
            f"| {path.stem} | {run.gap:.2%} | {run.seconds:.2f} | {gaps[-1][1]:.2%} |", flush=True
        )
    ours, theirs = map(fmean, zip(*gaps, strict=True))
    print(f"| mean | {ours:.2%} | | {theirs:.2%} |")


def starts(folder, seconds=2):
    """The policy's time counts against its starts."""
    for search in ("auto", "ortools"):
        runs = bench(twelve(folder), search=search, time_limit=seconds).runs
        plain = []
        for path, run in zip(twelve(folder), runs, strict=True):
            problem, budget = read_problem(path), Budget(time.perf_counter() + seconds)
            routes = improve(problem, distance_costs(problem), [], search=search, budget=budget)
            plain.append(Plan.from_nodes(problem, routes).distance / run.best_known - 1)
        print(f"| {search} | {fmean(run.gap for run in runs):.2%} | {fmean(plain):.2%} |")


def neural(folder, model=None):
    model = Model(Policy.untrained()) if model == "untrained" else model
    runs = bench(folder, mode="neural", model=model).runs
    for low, high in ((0, 200), (201, 500), (501, 1000), (0, 1000)):
        part = [run for run in runs if low <= run.num_stops <= high]
        print(
            f"| {len(part)} instances of {low} to {high} stops | {fmean(r.gap for r in part):.2%} "
            f"| at most {max(run.seconds for run in part):.2f} s |"
        )


if __name__ == "__main__":
    {"hybrid": hybrid, "starts": starts, "neural": neural}[sys.argv[1]](*sys.argv[2:])
