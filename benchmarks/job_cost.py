"""What one problem of a batch costs, for sizing a cluster.

    python benchmarks/job_cost.py [--history FILE] [--ray ADDRESS] [--count N]

With a history, the problems are its last days, each planned from the days before it.
"""

import argparse
import pickle
import resource
import time

import numpy as np

from hybrid_vrp import Fleet, History, Plan, Problem, Solver, read_history
from hybrid_vrp.jobs.executor import Executor
from hybrid_vrp.jobs.workers import run_job

SIZES = (30, 100, 300, 1000)
EMPTY_JOBS = 1000


def random_problems(num_stops, count):
    rng = np.random.default_rng(num_stops)
    return [
        Problem(rng.random((num_stops + 1, 2)), [0, *rng.integers(1, 10, num_stops)], Fleet(50))
        for _ in range(count)
    ]


def core_seconds(action):
    start = time.process_time()
    result = run_job(lambda _: action(), None, cores=1)
    return time.process_time() - start, result


def problem_row(title, solver, problems):
    solver.solve(problems[0], workers=1)
    alone, _ = core_seconds(lambda: [solver.solve(each, workers=1) for each in problems])
    batched, plans = core_seconds(lambda: solver.solve_many(problems, processes=1))
    assert all(isinstance(plan, Plan) for plan in plans)
    sent = len(pickle.dumps(problems)) + len(pickle.dumps(plans))
    count = len(problems)
    print(
        f"| {title} | {alone / count:.3f} | {batched / count:.3f} | {3600 * count / batched:,.0f} "
        f"| {sent / count / 1e3:.0f} |",
        flush=True,
    )


def executor_row(title, executor, solver):
    problem = random_problems(SIZES[0], 1)[0]

    def first_job(_):
        solver.solve(problem, workers=1)
        return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e3  # Linux counts in kB

    start = time.perf_counter()
    ((_, megabytes),) = executor.run(first_job, [0], 1, isolate=True)
    first = time.perf_counter() - start
    ends = [
        time.perf_counter() for _ in executor.run(abs, range(EMPTY_JOBS), EMPTY_JOBS, isolate=True)
    ]
    each = (ends[-1] - ends[0]) / (EMPTY_JOBS - 1)
    print(f"| {title} | {first:.1f} | {megabytes:.0f} | {1000 * each:.2f} |", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--history")
    parser.add_argument("--ray")
    parser.add_argument("--count", type=int, default=24, help="problems of 30 stops; fewer of more")
    options = parser.parse_args()

    solver = Solver(history=History())
    print(
        "| Where | Seconds to the first plan | MB a worker | ms an empty job |\n" + "|---" * 4 + "|"
    )
    executor_row("A local worker", Executor(1), solver)
    if options.ray:
        executor_row("Ray", Executor(1, options.ray), solver)

    print("\n| Problem | Core seconds alone | In a batch | Plans a core-hour | kB sent |")
    print("|---" * 5 + "|")
    for size in SIZES:
        count = max(options.count * SIZES[0] // size, 2)
        problem_row(f"{size} stops", solver, random_problems(size, count))
    if options.history:
        history = read_history(options.history)
        days = [day.problem for day in history.days[-options.count :]]
        stops = np.mean([day.num_stops for day in days])
        problem_row(
            f"{stops:.0f} stops, {len(history)} days of history", Solver(history=history), days
        )


if __name__ == "__main__":
    main()
