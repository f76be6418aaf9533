"""How unlike two sets of routes are, as defined by Mandi et al. (CP 2021)."""

from collections.abc import Hashable, Mapping, Sequence
from itertools import pairwise

# Routes by node number or by id, depot left out.
AnyRoutes = Sequence[Sequence[Hashable]]


def arcs(routes: AnyRoutes) -> set[tuple[Hashable, Hashable]]:
    """The directed arcs of `routes`, with None for the depot."""
    return {arc for route in routes for arc in pairwise((None, *route, None)) if arc[0] != arc[1]}


def arc_difference(planned: AnyRoutes, driven: AnyRoutes) -> float:
    """The share of the directed arcs in `driven` that `planned` lacks."""
    wanted = arcs(driven)
    return len(wanted - arcs(planned)) / max(len(wanted), 1)


def route_difference(planned: AnyRoutes, driven: AnyRoutes) -> float:
    """The share of the stops, depot counted, that are on another route than they were driven on.

    Routes are paired greedily by the smallest symmetric difference of their stops. A route left
    without a partner differs in all its stops.
    """
    ours, theirs = [set(route) for route in planned], [set(route) for route in driven]
    num_nodes = len(set().union(*ours, *theirs)) + 1
    pairs = sorted(
        (len(a ^ b), -len(a & b), i, j) for i, a in enumerate(ours) for j, b in enumerate(theirs)
    )
    moved: set[Hashable] = set()
    free_ours, free_theirs = set(range(len(ours))), set(range(len(theirs)))
    for _, _, i, j in pairs:
        if i in free_ours and j in free_theirs:
            free_ours.remove(i)
            free_theirs.remove(j)
            moved |= ours[i] ^ theirs[j]
    moved.update(*(ours[i] for i in free_ours), *(theirs[j] for j in free_theirs))
    return len(moved) / num_nodes


def usual_vehicle_share(
    routes: Sequence[Sequence[str]], vehicles: Sequence[str], usual: Mapping[str, str]
) -> float | None:
    """Of the stops that have a `usual` vehicle, the share on its route. None if no stop has one."""
    served = zip(routes, vehicles, strict=True)
    kept = [usual[stop] == name for route, name in served for stop in route if stop in usual]
    return sum(kept) / len(kept) if kept else None
