"""Eq. 3 on the protocol of Pan et al. (IJCAI 2025), with each instance's 30 plans as history.

python benchmarks/paper_protocol.py tai75a.vrp [INSTANCES]
"""

import datetime
import sys

import numpy as np

from hybrid_vrp import Day, Fleet, History, Model, Problem, Solver, read_problem
from hybrid_vrp.metrics import arcs
from hybrid_vrp.plan import giant_tour, split_tour

BASE_CUSTOMERS, CUSTOMERS, CAPACITY, PLANS, SWAP_CHANCE = 73, 20, 30, 30, 0.05
FIRST_DATE = datetime.date(2025, 1, 1)


def nearest_neighbour(problem, rng):
    """On distances times U(0.8, 1.2), back to the depot when the nearest does not fit."""
    costs = problem.distance_matrix() * rng.uniform(0.8, 1.2, (problem.num_nodes,) * 2)
    routes, left = [[]], list(range(1, problem.num_nodes))
    while left:
        nearest = left[costs[routes[-1][-1] if routes[-1] else 0, left].argmin()]
        if problem.demands[[*routes[-1], nearest]].sum() > CAPACITY:
            routes.append([])
        else:
            routes[-1].append(nearest)
            left.remove(nearest)
    return routes


def perturbed(routes, rng):
    tour = giant_tour(routes)
    places = np.flatnonzero(tour)
    for place in places[rng.random(len(places)) < SWAP_CHANCE]:
        other = rng.choice(places)
        tour[[place, other]] = tour[[other, place]]
    return split_tour(tour)


def main(path, num_instances=200):
    base, rng, model = read_problem(path).coordinates, np.random.default_rng(0), Model.of(None)
    scores = {"floor": [], "hybrid": [], "neural": [], "shortest": []}
    for _ in range(int(num_instances)):
        nodes = [0, *(1 + rng.choice(BASE_CUSTOMERS, CUSTOMERS, replace=False))]
        asked = (base[nodes] / 100, [0, *rng.integers(1, 10, CUSTOMERS)], Fleet(CAPACITY))
        problem = Problem(*asked)
        hidden = nearest_neighbour(problem, rng)
        plans = [hidden, *(perturbed(hidden, rng) for _ in range(PLANS - 1))]
        history = History(
            Day(Problem(*asked, date=FIRST_DATE + datetime.timedelta(int(number))), routes)
            for number, routes in zip(rng.permutation(PLANS), plans, strict=True)
        )
        solver = Solver(model, history=history)
        made = {
            "floor": hidden,
            "hybrid": solver.solve(problem, compare=False).nodes,
            "neural": solver.solve(problem, mode="neural", compare=False).nodes,
            "shortest": solver.solve(problem, beta=0, compare=False).nodes,
        }
        for name, routes in made.items():
            scores[name].append(np.mean([len(arcs(routes) - arcs(plan)) for plan in plans]))
    for name, values in scores.items():
        above = np.mean(values) / np.mean(scores["floor"]) - 1
        print(f"| {name} | {np.mean(values):.3f} | {above:+.1%} |")


if __name__ == "__main__":
    main(*sys.argv[1:])
