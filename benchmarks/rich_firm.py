"""Likeness to the planners of simulated firms that have time windows and a mixed fleet.

    python benchmarks/rich_firm.py [--habit H...] [--firms N] [--train SECONDS]

The planners minimise costs that the solver never sees (a river, territories, a direction, early
customers, and drivers who like their own area), with some noise from day to day. Their habit
is the share by which they discount arcs that they drove lately; at 0 they plan each day afresh.
Each test day is planned from the days before it, by the shipped model unless `--train` is given.
"""

import argparse
from dataclasses import replace
from statistics import fmean

import numpy as np
from scipy.sparse import csr_array

from hybrid_vrp import Day, Fleet, History, Plan, Solver, Vehicle, arc_difference, train
from hybrid_vrp.geometry import euclidean
from hybrid_vrp.metrics import usual_vehicle_share
from hybrid_vrp.plan import giant_tour
from hybrid_vrp.search import minimise
from hybrid_vrp.search.costs import typical_arc
from hybrid_vrp.search.objective import Objective
from hybrid_vrp.simulation.firm import Firm
from hybrid_vrp.simulation.tastes import barrier, direction, early_customers, territories

CUSTOMERS, ORDER_CHANCE, SIDE_KM, SPEED = 50, 0.85, 30, 35
HABITS = (0, 0.2, 0.6)  # those of the simulated optimisers in pretraining
HISTORY_DAYS, TEST_DAYS = 60, 15
NOISE, AREA_LIKING, UNIT = 0.05, 0.5, 10_000  # the second in typical arcs, which cost the third

WINDOWS = np.array([(7, 17), (8, 10), (8, 12), (10, 13), (12, 16)]) * 60
FLEET = Fleet.of(
    Vehicle(name, capacity, fixed_cost=fixed, distance_cost=rate, max_duration=hours * 60)
    for name, capacity, fixed, rate, hours in (
        ("truck 1", 40, 30, 1.4, 9),
        ("truck 2", 40, 30, 1.4, 9),
        ("van 1", 24, 15, 1.0, 8),
        ("van 2", 24, 15, 1.0, 8),
        ("van 3", 24, 15, 1.0, 8),
        ("car", 12, 5, 0.7, 5),
    )
)


def firm_days(seed, habit):
    """The planners' plan for each day."""
    rng, size = np.random.default_rng(seed), CUSTOMERS + 1
    firm = Firm(
        points=np.vstack([(0, 0), SIDE_KM * (rng.random((CUSTOMERS, 2)) - 0.5)]).round(2),
        demands=np.append(0.0, rng.integers(1, 5, CUSTOMERS)),
        capacity=FLEET.capacity,
        zones=np.zeros(size, dtype=np.int64),
        shows_zones=False,
        attendance=np.full((7, size), ORDER_CHANCE),
        demand_noise=0.1,
        turnover=0.0,
    )
    windows = WINDOWS[np.append(0, rng.choice(5, CUSTOMERS, p=[0.4, 0.1, 0.2, 0.1, 0.2]))]
    services = np.append(0, rng.integers(5, 20, CUSTOMERS))
    costs = euclidean(firm.points[:, None], firm.points)
    arc = typical_arc(costs)
    costs /= arc
    for taste in (barrier, territories, direction, early_customers):
        costs = taste(rng, firm, costs)
    homes = firm.points[1 + rng.choice(CUSTOMERS, len(FLEET.named), replace=False)]
    nearest = euclidean(homes[:, None], firm.points).argmin(axis=0)
    liked = AREA_LIKING * UNIT * (nearest == np.arange(len(homes))[:, None])
    familiar = np.zeros_like(costs)

    for orders, here in firm.orders(rng, HISTORY_DAYS + TEST_DAYS):
        times = {"windows": windows[here], "service_times": services[here], "speed": SPEED}
        problem = replace(orders, fleet=FLEET, clock_times=True, **times)
        felt = UNIT * (costs * (1 - habit * familiar))[np.ix_(here, here)]
        felt *= rng.lognormal(0, NOISE, felt.shape)
        np.fill_diagonal(felt, 0)
        objective = Objective(problem, felt, UNIT / arc, csr_array(liked[:, here]))
        routes = minimise(objective, [], seed=int(rng.integers(2**31)))
        tour = here[giant_tour(filter(None, routes))]
        familiar[here] *= 0.7
        familiar[tour[:-1], tour[1:]] += 0.3
        yield Plan.from_nodes(problem, routes)


def scores(solver, history, driven, **options):
    plan = solver.solve(driven.problem, compare=False, workers=1, **options)
    usual = history.usual_vehicles(driven.problem.date)
    share = usual_vehicle_share([route.stops for route in plan.routes], plan.vehicles, usual)
    return arc_difference(plan.nodes, driven.nodes), share, plan.cost / driven.cost - 1


def measure(seed, habit, seconds):
    plans = list(firm_days(seed, habit))
    history = History(Day(plan.problem, plan.nodes, tuple(plan.vehicles)) for plan in plans)
    earlier, tests = History(history.days[:HISTORY_DAYS]), plans[HISTORY_DAYS:]
    solver = Solver(seconds and train(earlier, time_limit=seconds), history=history)
    ours = np.mean([scores(solver, history, day) for day in tests], axis=0)
    plain = np.mean([scores(solver, history, day, beta=0) for day in tests], axis=0)
    return ours[0], plain[0], ours[1], plain[1], ours[2]


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--habit", type=float, nargs="+", default=HABITS)
    parser.add_argument("--firms", type=int, default=5)
    parser.add_argument("--train", type=float, help="seconds of fine-tuning for each firm")
    options = parser.parse_args()
    print("| Firm | Arc difference | Cost only | Ratio | Usual vehicle | Cost only | Extra cost |")
    print("|---" * 7 + "|")
    for habit in options.habit:
        rows = []
        for seed in range(options.firms):
            rows.append(measure(seed, habit, options.train))
            print_row(f"{seed}, habit {habit:g}", *rows[-1])
        print_row(f"**mean, habit {habit:g}**", *map(fmean, zip(*rows, strict=True)))


def print_row(firm, ours, plain, usual, plain_usual, cost):
    cells = f"{ours:.1%} | {plain:.1%} | {ours / plain:.2f} | {usual:.1%} | {plain_usual:.1%}"
    print(f"| {firm} | {cells} | {cost:+.1%} |", flush=True)


if __name__ == "__main__":
    main()
