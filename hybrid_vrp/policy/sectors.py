"""Splitting a large problem into neighbouring groups of stops that the network can take whole."""

import math
from dataclasses import replace

import numpy as np

from hybrid_vrp.geometry import Ints
from hybrid_vrp.problem import Problem

ELONGATION = 6  # routes run to and from the depot, so a sector may be this much deeper than wide


def sectors(problem: Problem, most_stops: int) -> list[Ints]:
    """Groups of like size by bearing and distance from the depot, each with the depot first."""
    east, north = (problem.points - problem.points[0]).T
    bearing, radius = np.arctan2(north, east), np.hypot(north, east)

    def divide(stops: Ints, count: int) -> list[Ints]:
        if count == 1:
            return [np.append(0, stops)]
        width = np.ptp(bearing[stops]) * radius[stops].mean()
        key = bearing if ELONGATION * width >= np.ptp(radius[stops]) else radius
        stops, half = stops[key[stops].argsort(kind="stable")], count // 2
        first, second = np.split(stops, [len(stops) * half // count])
        return divide(first, half) + divide(second, count - half)

    return divide(np.arange(1, problem.num_nodes), math.ceil(problem.num_stops / most_stops))


def without_fleet_size(problem: Problem, nodes: Ints) -> Problem:
    """The problem on `nodes`. How many vehicles fall to them is left to the search."""
    free = replace(problem.fleet, vehicles=None, use_all_vehicles=False)
    return problem.select(nodes).with_fleet(free)
