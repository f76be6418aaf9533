"""`hybrid-vrp backtest`."""

from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from . import options
from .batch import ProcessesOption, RayOption
from .printing import counted, note, say, table
from .progress import saying_if_compiling

if TYPE_CHECKING:
    from hybrid_vrp.evaluation.scores import Backtest


class FleetRule(StrEnum):
    exact = "exact"
    free = "free"


def backtest(
    history: Annotated[Path, typer.Argument(help="Past routes: a table or a folder of days.")],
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
            "last-same-weekday and floor run by default. Mandi et al.'s network is network, or "
            "network- and one of lstm, separate, no-weekday, no-past, no-distance, no-markov, "
            "no-stops. Repeatable.",
        ),
    ] = None,
    fleet: Annotated[
        FleetRule, typer.Option(help="exact: the planners' number of routes. free: any number.")
    ] = FleetRule.exact,
    search: options.SearchOption = options.Search.auto,
    time_limit: options.TimeLimitOption = None,
    seed: options.SeedOption = 0,
    device: options.DeviceOption = options.Device.auto,
    processes: ProcessesOption = None,
    ray: RayOption = None,
    column: options.ColumnOption = None,
    ignore: options.IgnoreOption = None,
    unit: options.UnitOption = None,
    depot: options.DepotOption = None,
    date_order: options.DateOrderOption = None,
    encoding: options.EncodingOption = None,
    sheet: options.SheetOption = None,
    output: Annotated[
        list[Path] | None,
        options.output_option("Write a page (.html), scores (.csv, .json) or a plot (.png)."),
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
    hints = options.hints(column, depot, date_order, encoding, sheet, ignore, unit)
    wants_plot = any(path.suffix.lower() == ".png" for path in outputs)
    with saying_if_compiling():
        result = replay.backtest(
            read_history(history, **hints),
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
            processes=processes,
            ray=ray,
            progress=note,
        )
    for path in outputs:
        result.write(path)
    _print_backtest(result, fleet)
    for path in outputs:
        say(f"Wrote {path}")


def _print_backtest(result: "Backtest", fleet: FleetRule) -> None:
    from hybrid_vrp.evaluation.verdict import notes, summary_table

    dates = result.dates
    routes = "the planners'" if fleet is FleetRule.exact else "any"
    say(f"{counted(len(dates), 'day')}, {dates[0]} to {dates[-1]}, with {routes} number of routes.")
    say()
    header, *rows = summary_table(result)
    table(header, rows, left={0})
    say()
    for line in notes(result):
        say(line)
