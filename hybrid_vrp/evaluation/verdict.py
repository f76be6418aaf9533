"""A backtest in words: the table and the notes that the terminal and the page both show."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from hybrid_vrp.evaluation.methods import FLOOR
from hybrid_vrp.phrases import amount, cell, counted

if TYPE_CHECKING:
    from hybrid_vrp.evaluation.scores import Backtest, Interval


def summary_table(result: "Backtest") -> list[list[str]]:
    """A header, one row a method, and the planners' row. Empty columns are left out."""
    against = f"against {result.reference}"
    header = ("method", "arcs", against, "routes", against, "usual vehicle", "distance", "extra")
    rows = [
        (
            name,
            f"{each.arc_difference:.1%}",
            _points(each.arcs_against_reference),
            f"{each.route_difference:.1%}",
            _points(each.routes_against_reference),
            _share(each.usual_vehicle),
            amount(each.distance),
            cell(each.extra_distance, "+.1%"),
            f"{each.seconds:.2f}",
        )
        for name, each in result.summaries.items()
    ]
    driven = (_share(result.driven_usual_vehicle), amount(result.driven_distance))
    lines = [(*header, "s/day"), *rows, ("planners", "", "", "", "", *driven, "", "")]
    columns = [column for column in zip(*lines, strict=True) if any(column[1:])]
    return list(map(list, zip(*columns, strict=True)))


def notes(result: "Backtest") -> Iterator[str]:
    yield "arcs: the planners' arcs that a plan lacks. routes: stops on another route than theirs."
    if len(result.methods) > 1 and len(result.dates) > 1:
        yield (
            f"against {result.reference}: points worse (+) or better (-), "
            "with the paired 95% confidence interval."
        )
    if result.driven_usual_vehicle is not None:
        yield "usual vehicle: stops on the vehicle that has served them most of late."
    if FLOOR in result.methods:
        yield f"{FLOOR} sees the answer: it is the feasible plan nearest to what was driven."
    if relaxed := result.relaxed_dates:
        yield (
            f"{counted(len(relaxed), 'day')} could not be planned as given. There, all methods "
            "had more capacity, just enough for a plan, and no more routes than stops."
        )
    for name, summary in result.summaries.items():
        if summary.num_unplanned:
            yield (
                f"{name} found no plan on {counted(summary.num_unplanned, 'day')}, "
                "scored as 100% different and left out of its distance."
            )
    for date, cause in result.lost.items():
        yield f"{date} is left out for all methods: {cause}"


def _share(value: float | None) -> str:
    return "" if value is None else f"{value:.1%}"


def _points(interval: "Interval | None") -> str:
    if interval is None:
        return ""
    return f"{100 * interval.mean:+.1f} [{100 * interval.low:+.1f}, {100 * interval.high:+.1f}]"
