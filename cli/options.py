"""The options that several commands share."""

import math
import os
from collections.abc import Iterable
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from hybrid_vrp.errors import InputError
from hybrid_vrp.files import check_writable

if TYPE_CHECKING:
    from hybrid_vrp.io import Hints


class Mode(StrEnum):
    hybrid = "hybrid"
    neural = "neural"


class Search(StrEnum):
    auto = "auto"
    ortools = "ortools"


class Device(StrEnum):
    auto = "auto"
    cpu = "cpu"
    cuda = "cuda"


class Rounding(StrEnum):
    nearest = "nearest"
    none = "none"
    dimacs = "dimacs"


class DateOrder(StrEnum):
    dmy = "dmy"
    mdy = "mdy"
    ymd = "ymd"


def seconds(text: str) -> float:
    try:
        if 0 < (value := float(text)) < math.inf:
            return value
    except ValueError:
        pass
    raise typer.BadParameter(f'give a number of seconds above 0, not "{text}".')


def seconds_option(name: str, meaning: str) -> typer.models.OptionInfo:
    return typer.Option(name, parser=seconds, metavar="SECONDS", help=meaning)


def output_option(meaning: str) -> typer.models.OptionInfo:
    return typer.Option("--output", "-o", metavar="FILE", help=meaning)


ModeOption = Annotated[
    Mode, typer.Option(help="hybrid: the policy, then search. neural: the policy alone.")
]
SearchOption = Annotated[
    Search, typer.Option(help="auto: ruin-and-recreate, then OR-Tools. ortools: OR-Tools alone.")
]
ModelOption = Annotated[
    Path | None, typer.Option(metavar="FILE", help="A trained model. Default: the shipped one.")
]
DeviceOption = Annotated[Device, typer.Option(help="Where the policy runs.")]
SeedOption = Annotated[
    int, typer.Option(min=0, max=2**31 - 1, metavar="N", help="Seed of every random choice.")
]
TimeLimitOption = Annotated[
    float | None,
    seconds_option("--time-limit", "Time for one plan. Default: a fixed, repeatable effort."),
]


def _table_option(name: str, metavar: str | None, meaning: str) -> typer.models.OptionInfo:
    return typer.Option(name, metavar=metavar, help=meaning, rich_help_panel="Reading tables")


ColumnOption = Annotated[
    list[str] | None,
    _table_option("--column", "NAME=TITLE", 'A column\'s title: stop="Customer No". Repeatable.'),
]
IgnoreOption = Annotated[
    list[str] | None,
    _table_option("--ignore-column", "TITLE", "A column that is not to be read. Repeatable."),
]
UnitOption = Annotated[
    list[str] | None,
    _table_option(
        "--unit", "NAME=UNIT", "Such as distances=m, durations=s, service=min. Repeatable."
    ),
]
DepotOption = Annotated[
    str | None, _table_option("--depot", "ID|LAT,LON", "The depot, where no row marks it.")
]
DateOrderOption = Annotated[
    DateOrder | None, _table_option("--date-order", None, "How to read a date such as 03/04/26.")
]
EncodingOption = Annotated[
    str | None,
    _table_option("--encoding", "NAME", "The code page, such as cp1250. Default: detected."),
]
SheetOption = Annotated[
    str | None, _table_option("--sheet", "NAME", "The one sheet of a workbook to read.")
]


def hints(
    column: list[str] | None,
    depot: str | None,
    date_order: DateOrder | None,
    encoding: str | None,
    sheet: str | None,
    ignore: list[str] | None = None,
    unit: list[str] | None = None,
) -> "Hints":
    """The reading options, as the keyword arguments of `read_history` and `read_problem`."""
    return {
        "columns": assignments("--column", column, 'stop="Customer No"'),
        "depot": depot,
        "date_order": date_order.value if date_order else None,
        "encoding": encoding,
        "sheet": sheet,
        "ignore": ignore,
        "units": assignments("--unit", unit, "durations=s"),
    }


def assignments(option: str, given: list[str] | None, example: str) -> dict[str, str]:
    """The values of a repeatable NAME=VALUE option, by name."""
    values: dict[str, str] = {}
    for text in given or ():
        name, _, value = (part.strip() for part in text.partition("="))
        if not (name and value):
            raise InputError(f'{option} takes a name and a value, as in {example}, not "{text}".')
        if name.lower() in values:
            raise InputError(f"{option} gives {name} twice.")
        values[name.lower()] = value
    return values


def check_outputs(outputs: Iterable[Path], inputs: Iterable[str | Path | None]) -> None:
    """Refuse an output that cannot be written, or that is an input under any name."""
    sources = [Path(source) for source in inputs if source is not None and os.path.exists(source)]
    for output in outputs:
        check_writable(output)
        if output.exists() and any(map(output.samefile, sources)):
            raise InputError(f"{output}: this is an input of the command; choose another output.")
