"""Which colour each route has, on pages and in pictures."""

from collections import Counter

from hybrid_vrp.plan import NodeRoutes

# Each is dark enough to carry white text, and unlike the one before it.
PALETTE = (
    *("#1f6fd0", "#d9600b", "#15915a", "#a23fb5", "#0d8c9e", "#b08400"),
    *("#d6337f", "#5b53d6", "#6a8a12", "#8a5636", "#274b7a", "#9c2140"),
)


def route_colours(routes: NodeRoutes, reference: NodeRoutes = ()) -> list[str]:
    """Each route's colour: where it is free, that of the `reference` route that is most like it."""
    return [PALETTE[slot % len(PALETTE)] for slot in route_slots(routes, reference)]


def route_slots(routes: NodeRoutes, reference: NodeRoutes) -> list[int]:
    """A different number for each route: where it is free, that of its likest reference route."""
    owner = {node: j for j, route in enumerate(reference) for node in route}
    overlaps = Counter(
        (i, owner[node]) for i, route in enumerate(routes) for node in route if node in owner
    )
    slots: dict[int, int] = {}
    free = set(range(len(reference)))
    for (i, j), _ in overlaps.most_common():
        if i not in slots and j in free:
            slots[i] = j
            free.remove(j)
    spare = iter(range(len(reference), len(reference) + len(routes)))
    return [slots[i] if i in slots else next(spare) for i in range(len(routes))]
