"""Pictures of plans."""

import io
import textwrap
import warnings
from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from hybrid_vrp.metrics import arcs
from hybrid_vrp.plan import NodeRoutes, giant_tour, total_distance
from hybrid_vrp.problem import Problem

PANEL_INCHES = 5.5
MOST_LABELS = 40  # more ids than this cover the routes
LETTER_SIZE = 0.012  # the width of a label's letter, as a share of the map's
SHORTEST_ARROW = 0.035  # an arc needs this share of the map's width to hold an arrow
INK = "#222222"
DASHES = (0, (2.5, 2.0))
_COLOURS = np.vstack([colormaps["tab10"](np.arange(10)), colormaps["tab20b"](np.arange(1, 20, 2))])


def draw_plans(
    panels: Sequence[tuple[str, Problem, NodeRoutes]], highlight: NodeRoutes | None = None
) -> bytes:
    """Draw each (title, problem, routes) side by side, and return the PNG.

    With `highlight`, arcs that those routes do not drive are dashed, and a route has the colour of
    the one among them that it shares most stops with.
    """
    figure = Figure(figsize=(PANEL_INCHES * len(panels), PANEL_INCHES + 0.6), layout="constrained")
    all_axes = figure.subplots(1, len(panels), squeeze=False)[0]
    for axes, (title, problem, routes) in zip(all_axes, panels, strict=True):
        _draw_routes(axes, problem, routes, highlight)
        _draw_stops(axes, problem)
        axes.set_title(_caption(title, problem, routes), parse_math=False, usetex=False, size=11)
        axes.set(xticks=[], yticks=[])
        axes.set_aspect("equal", adjustable="datalim")
        axes.margins(0.07)
        axes.spines[:].set_color("#cccccc")
    key = [Line2D([], [], color=INK, marker="s", linestyle="none", label="depot")]
    if highlight is not None:
        titles = (title for title, _, routes in panels if arcs(routes) == arcs(highlight))
        reference = next(titles, "the reference plan").partition("\n")[0]
        key.append(Line2D([], [], color=INK, linestyle=DASHES, label=f"arc not in: {reference}"))
    legend = figure.legend(handles=key, loc="outside lower center", ncols=2, frameon=False)
    for text in legend.get_texts():
        text.set(parse_math=False, usetex=False, size=9)
    buffer = io.BytesIO()
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # an id in a script the font lacks
        figure.savefig(buffer, format="png", dpi=120)
    return buffer.getvalue()


def _caption(title: str, problem: Problem, routes: NodeRoutes) -> str:
    distance = total_distance(problem, routes)
    amount = f"{distance:,.0f}" if distance >= 1000 else f"{distance:.4g}"
    length = (
        f"{amount} km" if problem.geographic and problem.matrix is None else f"distance {amount}"
    )
    lines = [textwrap.fill(line, 55) for line in title.splitlines()]
    return "\n".join([*lines, f"{len(routes)} route{'s' * (len(routes) != 1)}, {length}"])


def _draw_routes(
    axes: Axes, problem: Problem, routes: NodeRoutes, highlight: NodeRoutes | None
) -> None:
    if not routes:
        return
    tour, crowded = giant_tour(routes), problem.num_stops > 200
    tails, heads = problem.points[tour[:-1]], problem.points[tour[1:]]
    slots = np.repeat(_colour_slots(routes, highlight or ()), [len(route) + 1 for route in routes])
    colours = _COLOURS[slots % len(_COLOURS)]
    if crowded:  # the many long arcs at the depot would hide all others
        colours[(tour[:-1] == 0) | (tour[1:] == 0), 3] = 0.2
    known = arcs(routes if highlight is None else highlight)
    shared = np.array([(i or None, j or None) in known for i, j in pairwise(tour.tolist())])
    segments, width = np.stack([tails, heads], axis=1), 0.7 if crowded else 1.5
    for chosen, style in ((shared, "solid"), (~shared, DASHES)):
        lines = LineCollection(
            list(segments[chosen]), colors=colours[chosen], linewidths=width, linestyles=style
        )
        axes.add_collection(lines)

    steps = heads - tails
    lengths = np.hypot(*steps.T)
    roomy = lengths > SHORTEST_ARROW * np.ptp(problem.points, axis=0).max()
    if roomy.any():
        # Past the middle, so that the two arrows of an out-and-back trip stay apart.
        places, directions = (tails + 0.6 * steps)[roomy], steps[roomy] / lengths[roomy, None]
        head = 0.05 if crowded else 0.09  # inches
        axes.quiver(
            *places.T,
            *directions.T,
            color=colours[roomy],
            angles="xy",
            pivot="middle",
            units="inches",
            scale=1 / head,
            width=head / 5,
            headwidth=4,
            headlength=5,
            headaxislength=4.2,
        )


def _colour_slots(routes: NodeRoutes, reference: NodeRoutes) -> list[int]:
    """A different number for each route: where it is free, that of its likest reference route."""
    theirs = list(map(set, reference))
    overlaps = [
        (len(b.intersection(a)), i, j) for i, a in enumerate(routes) for j, b in enumerate(theirs)
    ]
    slots: dict[int, int] = {}
    for overlap, i, j in sorted(overlaps, reverse=True):
        if overlap and i not in slots and j not in slots.values():
            slots[i] = j
    spare = iter(range(len(theirs), len(theirs) + len(routes)))
    return [slots[i] if i in slots else next(spare) for i in range(len(routes))]


def _draw_stops(axes: Axes, problem: Problem) -> None:
    points = problem.points
    x, y = points.T
    area = float(np.clip(1200 / problem.num_nodes, 1, 16))
    axes.scatter(x[1:], y[1:], s=area, color=INK, linewidths=0, zorder=3)
    axes.scatter(x[0], y[0], s=90, color=INK, marker="s", edgecolors="white", zorder=4)
    if problem.num_stops > MOST_LABELS:
        return
    labels = [stop if len(stop) <= 16 else f"{stop[:15]}…" for stop in problem.ids]
    letter = LETTER_SIZE * np.ptp(points, axis=0).max()
    ends = points + letter * np.array([(len(label) + 1, 1.8) for label in labels])
    shown: list[int] = []
    for node in range(1, problem.num_nodes):
        overlaps = (points[shown] <= ends[node]) & (points[node] <= ends[shown])
        if not overlaps.all(axis=1).any():
            shown.append(node)
            axes.annotate(
                labels[node],
                points[node],
                xytext=(3, 3),
                textcoords="offset points",
                size=6.5,
                color="#555555",
                parse_math=False,
                usetex=False,
                in_layout=False,
            )
