"""How far the right order of zones would get a one-route history. It sees each day's answer.

python benchmarks/zone_oracle.py history.csv LAST
"""

import sys

import numpy as np

from hybrid_vrp import Fleet, arc_difference, read_history
from hybrid_vrp.plan import giant_tour
from hybrid_vrp.search import improve
from hybrid_vrp.search.costs import integer_costs


def shortest_in_zone_order(day):
    """The shortest route that finishes each zone in turn, in the order that the driver did."""
    tour, zones = giant_tour(day.routes)[1:-1], np.array(day.problem.zones)
    named = np.flatnonzero(zones != "")
    distances = day.problem.distance_matrix()
    zones = zones[named[distances[:, named].argmin(axis=1)]]
    middle = [0, *(1 + np.median(np.flatnonzero(zones[tour] == zone)) for zone in zones[1:])]
    turn = np.unique(middle, return_inverse=True)[1]
    steps = (turn - turn[:, None]) % (turn.max() + 1)
    costs = distances + distances[1:, 1:].max() * np.select([steps == 0, steps == 1], [0, 2], 20)
    problem, start = day.problem.with_fleet(Fleet(vehicles=1)), np.argsort(turn)[1:].tolist()
    return improve(problem, integer_costs(costs), [[start]])


if __name__ == "__main__":
    days = read_history(sys.argv[1]).days[-int(sys.argv[2]) :]
    mean = np.mean([arc_difference(shortest_in_zone_order(day), day.routes) for day in days])
    print(f"Arc difference with the true order of zones: {mean:.1%}")
