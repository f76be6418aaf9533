"""Pictures of plans."""

import io
import textwrap
import warnings
from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.colors import to_rgba_array
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from hybrid_vrp.metrics import arcs
from hybrid_vrp.plan import NodeRoutes, Plan, total_distance
from hybrid_vrp.problem import Problem
from hybrid_vrp.report.colours import PALETTE, route_colours
from hybrid_vrp.report.ground import distance_unit, walk

PANEL_INCHES = 5.5
MOST_LABELS = 40  # more ids than this cover the routes
LETTER_SIZE = 0.012  # the width of a label's letter, as a share of the map's
SHORTEST_ARROW = 0.035  # an arc needs this share of the map's width to hold an arrow
INK, ALARM = "#222222", "#c62828"
DASHES = (0, (2.5, 2.0))


def draw_plan(plan: Plan) -> bytes:
    """Draw `plan` with its vehicles, unfamiliar arcs and unserved stops, and return the PNG."""
    problem, colours = plan.problem, route_colours(plan.nodes)
    figure, (axes,) = _figure(1)
    unfamiliar = [
        dashed
        for route in plan.routes
        for dashed in [not arc.familiar for arc in route.arcs]
        or [False] * (len(route.nodes) + route.returns)
    ]
    walks = [walk(route.nodes, route.returns) for route in plan.routes]
    _draw_routes(axes, problem, walks, colours, unfamiliar)
    _draw_stops(axes, problem)
    caption = _caption(problem.name or "Plan", problem, len(walks), plan.distance)
    _set_title(axes, caption + f", cost {plan.cost:,.2f}" * (plan.cost != plan.distance))
    key = []
    if len(walks) <= len(PALETTE):
        named = [pair for pair in zip(plan.vehicles, colours, strict=True) if pair[0]]
        key += [Line2D([], [], color=colour, label=_short(name)) for name, colour in named]
    if any(unfamiliar):
        key.append(Line2D([], [], color=INK, linestyle=DASHES, label="unfamiliar arc"))
    if plan.unserved:
        x, y = problem.points[[stop in plan.unserved_reasons for stop in problem.ids]].T
        key += axes.plot(x, y, "X", color=ALARM, zorder=4, label=f"{len(x)} not served")
    return _png(figure, key)


def draw_plans(
    panels: Sequence[tuple[str, Problem, NodeRoutes]], highlight: NodeRoutes | None = None
) -> bytes:
    """Draw each (title, problem, routes) side by side, and return the PNG.

    With `highlight`, arcs that those routes do not drive are dashed, and a route has the colour of
    the one among them that it shares most stops with.
    """
    figure, all_axes = _figure(len(panels))
    for axes, (title, problem, routes) in zip(all_axes, panels, strict=True):
        walks = [walk(route, problem.fleet.returns) for route in routes]
        known = arcs(routes if highlight is None else highlight)
        dashed = [(i or None, j or None) not in known for w in walks for i, j in pairwise(w)]
        _draw_routes(axes, problem, walks, route_colours(routes, highlight or ()), dashed)
        _draw_stops(axes, problem)
        _set_title(axes, _caption(title, problem, len(routes), total_distance(problem, routes)))
    key = []
    if highlight is not None:
        titles = (title for title, _, routes in panels if arcs(routes) == arcs(highlight))
        reference = next(titles, "the reference plan").partition("\n")[0]
        key.append(Line2D([], [], color=INK, linestyle=DASHES, label=f"arc not in: {reference}"))
    return _png(figure, key)


def _figure(num_panels: int) -> tuple[Figure, list[Axes]]:
    figure = Figure(figsize=(PANEL_INCHES * num_panels, PANEL_INCHES + 0.6), layout="constrained")
    all_axes = list(figure.subplots(1, num_panels, squeeze=False)[0])
    for axes in all_axes:
        axes.set(xticks=[], yticks=[])
        axes.set_aspect("equal", adjustable="datalim")
        axes.margins(0.07)
        axes.spines[:].set_color("#cccccc")
    return figure, all_axes


def _png(figure: Figure, key: list[Line2D]) -> bytes:
    key = [Line2D([], [], color=INK, marker="s", linestyle="none", label="depot"), *key]
    labels = [str(line.get_label()) for line in key]
    legend = figure.legend(key, labels, loc="outside lower center", ncols=3, frameon=False)
    for text in legend.get_texts():
        text.set(parse_math=False, usetex=False, size=9)
    buffer = io.BytesIO()
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # an id in a script the font lacks
        figure.savefig(buffer, format="png", dpi=120)
    return buffer.getvalue()


def _set_title(axes: Axes, title: str) -> None:
    axes.set_title(title, parse_math=False, usetex=False, size=11)


def _caption(title: str, problem: Problem, num_routes: int, distance: float) -> str:
    amount = f"{distance:,.0f}" if distance >= 1000 else f"{distance:.4g}"
    unit = distance_unit(problem)
    length = f"{amount} {unit}" if unit else f"distance {amount}"
    lines = [textwrap.fill(_drawable(line), 55) for line in title.splitlines()]
    return "\n".join([*lines, f"{num_routes} route{'s' * (num_routes != 1)}, {length}"])


def _short(name: str) -> str:
    return _drawable(name if len(name) <= 16 else f"{name[:15]}…")


def _drawable(text: str) -> str:
    return "".join(letter if letter.isprintable() else " " for letter in text)


def _draw_routes(
    axes: Axes,
    problem: Problem,
    walks: NodeRoutes,
    walk_colours: Sequence[str],
    dashed: Sequence[bool],
) -> None:
    """Draw `walks`, whose arcs `dashed` lists one after another."""
    if not walks:
        return
    ends = np.array([arc for nodes in walks for arc in pairwise(nodes)])
    segments, crowded = problem.points[ends], problem.num_stops > 200
    tails, heads = segments[:, 0], segments[:, 1]
    colours = to_rgba_array(walk_colours).repeat([len(nodes) - 1 for nodes in walks], axis=0)
    if crowded:  # the many long arcs at the depot would hide all others
        colours[(ends == 0).any(axis=1), 3] = 0.2
    marked, width = np.array(dashed), 0.7 if crowded else 1.5
    for chosen, style in ((~marked, "solid"), (marked, DASHES)):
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


def _draw_stops(axes: Axes, problem: Problem) -> None:
    points = problem.points
    x, y = points.T
    area = float(np.clip(1200 / problem.num_nodes, 1, 16))
    axes.scatter(x[1:], y[1:], s=area, color=INK, linewidths=0, zorder=3)
    axes.scatter(x[0], y[0], s=90, color=INK, marker="s", edgecolors="white", zorder=4)
    if problem.num_stops > MOST_LABELS:
        return
    labels = [_short(stop) for stop in problem.ids]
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
