"""The picture of a backtest: likeness to the planners against distance."""

from collections.abc import Mapping
from io import BytesIO
from itertools import cycle

from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

# Distance over the planners', and the part of their arcs that the plans have, both as shares.
Point = tuple[float, float]


def draw_tradeoff(
    curve: Mapping[float, Point],
    methods: Mapping[str, Point],
    best_possible: float | None,
    num_days: int,
) -> bytes:
    """Draw hybrid mode's `curve` over beta among the other `methods`, and return the PNG."""
    figure = Figure(figsize=(9, 5), dpi=130, layout="constrained")
    axes = figure.subplots()
    axes.axvline(0, color="0.6", linewidth=1, label="the planners' distance")
    if best_possible is not None:
        label = "nearest feasible plan\n(sees the answer)"
        axes.axhline(best_possible, color="0.3", linestyle="--", linewidth=1, label=label)
    if curve:
        points = [curve[beta] for beta in sorted(curve)]
        axes.plot(*zip(*points, strict=True), ".-", color="black", label="hybrid, by beta")
    for (name, point), marker in zip(methods.items(), cycle("osD^vP<X>")):
        axes.scatter(*point, marker=marker, s=55, label=name.replace("$", r"\$"), zorder=3)
    axes.margins(0.08)
    axes.set_ylim(0, 1.02)

    # Betas whose plans hardly differ share a label.
    width = axes.get_xlim()[1] - axes.get_xlim()[0]
    labels: dict[Point, list[str]] = {}
    for beta, (x, y) in sorted(curve.items()):
        near = (p for p in labels if abs(p[0] - x) < width / 8 and abs(p[1] - y) < 0.04)
        labels.setdefault(next(near, (x, y)), []).append(f"{beta:g}")
    for point, betas in labels.items():
        text = betas[0] if len(betas) == 1 else f"{betas[0]} to {betas[-1]}"
        axes.annotate(text, point, (7, -13), textcoords="offset points", fontsize=8)

    axes.set_title(f"Likeness against distance on {num_days} replayed days", loc="left")
    axes.set(xlabel="distance over the planners'", ylabel="share of the planners' arcs in the plan")
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_formatter(PercentFormatter(1))
    axes.grid(color="0.92")
    axes.set_axisbelow(True)
    axes.spines[["top", "right"]].set_visible(False)
    figure.legend(loc="outside right center", frameon=False)
    picture = BytesIO()
    figure.savefig(picture, format="png")
    return picture.getvalue()
