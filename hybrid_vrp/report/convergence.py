"""The picture of a bench: each solver's mean gap against time."""

from collections.abc import Mapping
from io import BytesIO

from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator, NullFormatter, SymmetricalLogLocator

from hybrid_vrp.geometry import Floats

LINEAR_BELOW = 0.001  # a gap can be 0, or less


def draw_convergence(curves: Mapping[str, tuple[Floats, Floats, int]]) -> bytes:
    """Draw each solver's times, mean gaps and number of instances, and return the PNG."""
    figure = Figure(figsize=(8, 5), dpi=130, layout="constrained")
    axes = figure.subplots()
    axes.set_xscale("log")
    axes.set_yscale("symlog", linthresh=LINEAR_BELOW, linscale=0.3)
    for solver, (times, gaps, count) in curves.items():
        if count:
            label = f"{solver}: {gaps[-1]:z.2%} on {count} instance{'s' * (count > 1)}"
            axes.step(times, gaps, "o-", where="post", markevery=[-1], label=label)
    if axes.lines:
        axes.legend(frameon=False)
    axes.set_title("Gap to the best known against time", loc="left")
    axes.set(xlabel="seconds, from when every instance has a plan", ylabel="mean gap")
    axes.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
    axes.xaxis.set_major_formatter("{x:g}")
    axes.xaxis.set_minor_formatter(NullFormatter())
    axes.yaxis.set_major_locator(
        SymmetricalLogLocator(base=10, linthresh=LINEAR_BELOW, subs=(1, 2, 5))
    )
    axes.yaxis.set_major_formatter(FuncFormatter(lambda gap, _: f"{100 * gap:g}%"))
    axes.grid(color="0.92")
    axes.spines[["top", "right"]].set_visible(False)
    picture = BytesIO()
    figure.savefig(picture, format="png")
    return picture.getvalue()
