"""A first plan in a few milliseconds: Clarke and Wright's savings (1964), on neighbours' arcs."""

import numpy as np

from hybrid_vrp.geometry import Ints
from hybrid_vrp.plan import split_tour
from hybrid_vrp.problem import CAPACITY_UNITS
from hybrid_vrp.search.arcs import arc_cost, arc_length
from hybrid_vrp.search.compiled import entry
from hybrid_vrp.search.costs import Costs
from hybrid_vrp.search.instance import Instance

NUM_PAIRED = 24  # neighbours of each stop
NUM_ENDS = 400  # then this many ends of the lightest routes are all paired with one another

# `load`, `length` and `far_end` are those of the stop's route, and hold only at its two ends.
STOP = np.dtype([(name, "i8") for name in ("one", "other", "far_end", "load", "length")])


def savings_routes(instance: Instance, costs: Costs) -> list[list[int]]:
    """Routes that keep the limits on load and length, though there may be too many of them."""
    nodes = np.arange(len(costs))
    stops = np.zeros(len(nodes), STOP)
    stops["far_end"], stops["load"], stops["length"] = nodes, instance.loads, instance.service
    depot_arcs = costs[0, nodes] / 2 + costs[nodes, 0] / 2

    def join(first: Ints, second: Ints, arcs: np.ndarray) -> None:
        savings = depot_arcs[first] + depot_arcs[second] - arcs
        order = np.argsort(-savings)[: np.count_nonzero(savings >= 0)]
        _join(instance, stops, first[order], second[order])

    near = instance.neighbours[1:, :NUM_PAIRED].ravel()
    first = nodes[1:].repeat(len(near) // len(nodes[1:]))
    join(first, near["stop"].astype(np.int64), np.minimum(near["into"], near["onward"]))
    ends = 1 + np.flatnonzero(stops["other"][1:] == 0)
    ends = ends[np.argsort(stops["load"][ends], kind="stable")[:NUM_ENDS]]
    first, second = ends[np.array(np.triu_indices(len(ends), 1))]
    join(first, second, np.minimum(costs[first, second], costs[second, first]))
    tour = np.zeros(2 * len(nodes), dtype=np.int64)
    _walk(instance, stops, tour)
    return split_tour(tour.tolist())


@entry
def _join(instance: Instance, stops: np.ndarray, first: Ints, second: Ints) -> None:
    """Link each pair in turn if both are ends, of two routes that fit in one."""
    num_routes, site = len(stops) - 1, instance.site_of
    for stop in stops:
        num_routes -= ((stop.one > 0) + (stop.other > 0)) / 2
    for index in range(len(first)):
        i, j = first[index], second[index]
        a, b = stops[i], stops[j]
        load, length = a.load + b.load, a.length + b.length
        if a.other or b.other or a.far_end == j or load > CAPACITY_UNITS:
            continue
        if num_routes <= instance.min_routes:
            break
        if instance.limits_length:
            length += arc_length(instance, site[i], site[j])
            legs = arc_length(instance, 0, site[a.far_end]) + arc_length(
                instance, site[b.far_end], 0
            )
            if length + legs > instance.max_length:
                continue
        a.one, a.other, b.one, b.other = j, a.one, i, b.one
        head, tail = stops[a.far_end], stops[b.far_end]
        head.far_end, tail.far_end = b.far_end, a.far_end
        head.load, head.length = tail.load, tail.length = load, length
        num_routes -= 1


@entry
def _walk(instance: Instance, stops: np.ndarray, tour: Ints) -> None:
    """Write the routes into a giant tour of zeros, each in its cheaper direction."""
    end, site = 1, instance.site_of
    for first in range(1, len(stops)):
        if stops[first].other or stops[first].far_end < first:
            continue
        start, last, node, dearer = (
            end,
            0,
            first,
            arc_cost(instance, 0, site[first]) - arc_cost(instance, site[first], 0),
        )
        while node:
            tour[end] = node
            last, node, end = node, stops[node].one + stops[node].other - last, end + 1
            dearer += arc_cost(instance, site[last], site[node]) - arc_cost(
                instance, site[node], site[last]
            )
        if dearer > 0:
            for offset in range((end - start) // 2):
                left, right = start + offset, end - 1 - offset
                tour[left], tour[right] = tour[right], tour[left]
        end += 1
