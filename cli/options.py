"""The options that several commands share."""

import math
import os
from collections.abc import Iterable
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from hybrid_vrp.errors import InputError
from hybrid_vrp.files import check_writable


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
WorkersOption = Annotated[int, typer.Option(min=1, metavar="N", help="Searches to run at once.")]
TimeLimitOption = Annotated[
    float | None,
    seconds_option("--time-limit", "Time for one plan. Default: a fixed, repeatable effort."),
]


def check_outputs(outputs: Iterable[Path], inputs: Iterable[str | Path | None]) -> None:
    """Refuse an output that cannot be written, or that is an input under any name."""
    sources = [source for source in inputs if source is not None and os.path.exists(source)]
    for output in outputs:
        check_writable(output)
        if output.exists() and any(map(output.samefile, sources)):
            raise InputError(f"{output}: this is an input of the command; choose another output.")
