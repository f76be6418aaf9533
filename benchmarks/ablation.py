"""What each part of the solver adds to a plan for distance alone, as Markdown.

    python benchmarks/ablation.py X_FOLDER [--time-limit 10] [--every 5]

Each row is the mean gap to the best known on one core. Five rows run for the time limit, policy
and set-up included, so the defaults take 17 minutes.
"""

import argparse
from collections import defaultdict
from functools import partial
from pathlib import Path
from statistics import fmean
from unittest.mock import patch

import numpy as np
import torch
import vrplib

from hybrid_vrp import Solver, read_problem
from hybrid_vrp.evaluation.cvrplib import find_instances
from hybrid_vrp.plan import Plan, total_distance
from hybrid_vrp.policy.inference import STARTS, propose
from hybrid_vrp.search import annealing, instance, routing_runs
from hybrid_vrp.search.costs import distance_costs, preference_costs
from hybrid_vrp.search.neighbours import neighbours
from hybrid_vrp.search.savings import savings_routes
from hybrid_vrp.settings import CostSettings


def whole(solver, problem, solve):
    """The solver as it ships, and its distance just before OR-Tools' last descent."""
    before, descend = [], routing_runs.descend

    def watched(draft, *arguments, **options):
        before.append(total_distance(draft.problem, draft.plan()))
        descend(draft, *arguments, **options)

    with patch.object(routing_runs, "descend", watched):
        distance = solve().distance
    yield "The whole solver", distance
    yield "Before OR-Tools' last descent", before[0] if before else distance


def without_policy(solver, problem, solve):
    with patch.object(Solver, "_starts", lambda *_: []):
        yield "Without the policy's starts", solve().distance


def with_policy_arcs(solver, problem, solve):
    """The loop tries each stop beside those that the policy links it to, before nearer ones."""

    def likely(day, costs, count):
        chances = propose(solver.model.policy, day, None, STARTS).probabilities(0.4)
        return neighbours(day, preference_costs(day, chances, CostSettings(beta=0.3)), count)

    def same_scale(costs, near, scale=instance.cost_scale):
        return scale(
            costs, np.take_along_axis(near, np.take_along_axis(costs, near, 1).argsort(), 1)
        )

    with patch.multiple(instance, neighbours=likely, cost_scale=same_scale):
        yield "With candidate arcs from the policy", solve().distance


def without_breeding(solver, problem, solve):
    with patch.object(annealing, "MIN_BRED_STOPS", problem.num_nodes):
        yield "Without breeding", solve().distance


def without_loop(solver, problem, solve):
    yield 'Without the compiled loop (`search="ortools"`)', solve(search="ortools").distance


def starts_alone(solver, problem, solve):
    plans = propose(solver.model.policy, problem, None, STARTS, with_probabilities=False).plans
    yield "The policy's start alone", min(Plan.from_nodes(problem, p).distance for p in plans)
    costs = distance_costs(problem)
    routes = savings_routes(instance.prepare(problem, costs), costs)
    yield "The savings start alone", Plan.from_nodes(problem, routes).distance


VARIANTS = (whole, without_policy, with_policy_arcs, without_breeding, without_loop, starts_alone)


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("folder", type=Path)
    parser.add_argument("--time-limit", type=float, default=10)
    parser.add_argument("--every", type=int, default=5, help="take every k-th instance by size")
    options = parser.parse_args()
    torch.set_num_threads(1)
    solver, gaps = Solver(device="cpu"), defaultdict(list)
    paths = find_instances(options.folder, print)[options.every - 1 :: options.every]
    for path in paths:
        problem, best = read_problem(path), vrplib.read_solution(path.with_suffix(".sol"))["cost"]
        solve = partial(solver.solve, problem, time_limit=options.time_limit, workers=1)
        for variant in VARIANTS:
            for title, distance in variant(solver, problem, solve):
                gaps[title].append(distance / best - 1)
    print(f"{len(paths)} instances, {options.time_limit:g} s each\n")
    print("| | Mean gap | Its difference from the first row, ± one standard error |\n|---|---|---|")
    for title, values in gaps.items():
        more = np.subtract(values, gaps["The whole solver"])
        error = more.std() / np.sqrt(max(len(more) - 1, 1))
        print(f"| {title} | {fmean(values):.3%} | {more.mean():+.3%} ± {error:.3%} |")


if __name__ == "__main__":
    main()
