"""`hybrid-vrp check`."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from . import options
from .printing import note, say, table


class Kind(StrEnum):
    history = "history"
    orders = "orders"
    fleet = "fleet"
    distances = "distances"
    durations = "durations"
    roads = "roads"
    vrplib = "vrplib"


def check(
    file: Annotated[Path, typer.Argument(help="Any input, or a folder of days.")],
    kind: Annotated[
        Kind | None,
        typer.Option("--as", metavar="KIND", help=f"{', '.join(Kind)}. Default: by its looks."),
    ] = None,
    history: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Past routes, to check orders against.")
    ] = None,
    column: options.ColumnOption = None,
    ignore_column: options.IgnoreOption = None,
    unit: options.UnitOption = None,
    depot: options.DepotOption = None,
    date_order: options.DateOrderOption = None,
    encoding: options.EncodingOption = None,
    sheet: options.SheetOption = None,
) -> None:
    """Say what is understood of a file, and what looks odd in it."""
    hints = options.hints(column, depot, date_order, encoding, sheet, ignore_column, unit)
    from hybrid_vrp.errors import InputError
    from hybrid_vrp.io import check_file, kind_of, read_history, share_hints

    past = None
    if history is not None:
        hints, for_history = share_hints([[file], [history]], hints)
        past = read_history(history, **for_history)
    read_as = kind.value if kind else kind_of(file, hints)
    try:
        findings = check_file(file, kind=read_as, history=past, **hints)
    except InputError:
        if kind is None:
            note(f"Read as {read_as}; --as names another kind.")
        raise
    say(f"Read {file} as {findings.kind}.")
    say()
    first, *others = findings.facts
    table(first, others, left={0, 1})
    say()
    say("Looks odd:" if findings.oddities else "Nothing looks odd.")
    for oddity in findings.oddities:
        say(f"- {oddity}")
