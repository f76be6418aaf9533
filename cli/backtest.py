"""`hybrid-vrp backtest`."""

from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from . import options
from .printing import amount, cell, counted, note, say, table

if TYPE_CHECKING:
    from hybrid_vrp.evaluation.scores import Backtest, Interval


class FleetRule(StrEnum):
    exact = "exact"
    free = "free"


def backtest(
    history: Annotated[Path, typer.Argument(help="Past routes, one row a visit.")],
    last: Annotated[
        int | None,
        typer.Option(metavar="N", help="Replay the last N days. Default: a fifth, at most 30."),
    ] = None,
    days: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Replay these days, one YYYY-MM-DD a line.")
    ] = None,
    model: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="A model to use as it is. Default: train one first."),
    ] = None,
    no_train: Annotated[
        bool, typer.Option("--no-train", help="Use the shipped model as it is.")
    ] = False,
    train_time_limit: Annotated[
        float | None, options.seconds_option("--train-time-limit", "Time for training.")
    ] = None,
    method: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME",
            help="hybrid, neural, shortest, markov, markov-weekday, markov-distance, "
            "last-same-weekday or floor. Repeatable. Default: all.",
        ),
    ] = None,
    fleet: Annotated[
        FleetRule, typer.Option(help="exact: the planners' number of routes. free: any number.")
    ] = FleetRule.exact,
    search: options.SearchOption = options.Search.auto,
    time_limit: options.TimeLimitOption = None,
    seed: options.SeedOption = 0,
    device: options.DeviceOption = options.Device.auto,
    output: Annotated[
        list[Path] | None,
        options.output_option("Write scores (.csv, .json) or a plot (.png). Repeatable."),
    ] = None,
) -> None:
    """Replay past days and compare the plans with what was driven."""
    outputs = output or []
    options.check_outputs(outputs, [history, days, model])
    from hybrid_vrp.evaluation import backtest as replay
    from hybrid_vrp.evaluation.records import check_output
    from hybrid_vrp.evaluation.scores import BACKTEST_SUFFIXES
    from hybrid_vrp.io import read_history

    for path in outputs:
        check_output(path, BACKTEST_SUFFIXES)
    wants_plot = any(path.suffix.lower() == ".png" for path in outputs)
    result = replay.backtest(
        read_history(history),
        last=last,
        days=replay.read_days(days) if days else None,
        model=model,
        fine_tune=False if no_train else None,
        train_time_limit=train_time_limit,
        methods=method or replay.DEFAULT_METHODS,
        fleet=fleet.value,
        betas=replay.BETAS if wants_plot else (),
        search=search.value,
        time_limit=time_limit,
        seed=seed,
        device=device.value,
        progress=note,
    )
    for path in outputs:
        result.write(path)
    _print_backtest(result, fleet)
    for path in outputs:
        say(f"Wrote {path}")


def _print_backtest(result: "Backtest", fleet: FleetRule) -> None:
    from hybrid_vrp.evaluation.scores import FLOOR

    dates, summaries, against = result.dates, result.summaries, f"against {result.reference}"
    routes = "the planners'" if fleet is FleetRule.exact else "any"
    say(f"{counted(len(dates), 'day')}, {dates[0]} to {dates[-1]}, with {routes} number of routes.")
    say()
    header = ("method", "arcs", against, "routes", against, "distance", "extra", "s/day")
    rows = [
        (
            f"{name} (sees the answer)" if name == FLOOR else name,
            f"{summary.arc_difference:.1%}",
            _points(summary.arcs_against_reference),
            f"{summary.route_difference:.1%}",
            _points(summary.routes_against_reference),
            amount(summary.distance),
            cell(summary.extra_distance, "+.1%"),
            f"{summary.seconds:.2f}",
        )
        for name, summary in summaries.items()
    ]
    table(header, [*rows, ("planners", *[""] * 4, amount(result.driven_distance), "", "")], {0})
    say()
    say("arcs: the planners' arcs that a plan lacks. routes: stops on another route than theirs.")
    say(f"{against}: points worse (+) or better (-), with the paired 95% confidence interval.")
    if relaxed := result.relaxed_dates:
        say(
            f"{counted(len(relaxed), 'day')} could not be planned as given. There, all methods "
            "had more capacity, just enough for a plan, and no more routes than stops."
        )
    for name, summary in summaries.items():
        if summary.num_unplanned:
            say(
                f"{name} found no plan on {counted(summary.num_unplanned, 'day')}, "
                "scored as 100% different and left out of its distance."
            )


def _points(interval: "Interval | None") -> str:
    if interval is None:
        return ""
    return f"{100 * interval.mean:+.1f} [{100 * interval.low:+.1f}, {100 * interval.high:+.1f}]"
