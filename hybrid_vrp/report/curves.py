"""Learning curves."""

from collections.abc import Mapping, Sequence
from io import BytesIO

from matplotlib.figure import Figure


def draw_curves(curves: Mapping[str, Sequence[tuple[float, float]]], x: str, y: str) -> bytes:
    """Draw each named list of points as a line, and return the PNG."""
    figure = Figure(figsize=(8, 4.5), dpi=110, layout="constrained")
    axes = figure.subplots()
    for name, points in curves.items():
        axes.plot(*zip(*points, strict=True), ".-", label=name)
    axes.set(xlabel=x, ylabel=y)
    axes.grid(color="0.92")
    axes.spines[["top", "right"]].set_visible(False)
    figure.legend(loc="outside right center", frameon=False)
    figure.savefig(picture := BytesIO(), format="png")
    return picture.getvalue()
