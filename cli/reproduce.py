"""`hybrid-vrp reproduce`."""

from pathlib import Path
from typing import Annotated

import typer

from . import options
from .printing import note, say


def reproduce(
    table: Annotated[
        list[int] | None,
        typer.Option(min=1, max=5, metavar="N", help="Only this table. Repeatable."),
    ] = None,
    data: Annotated[
        Path | None,
        typer.Option(
            metavar="DIR",
            help="A folder with tai75a, tai75b, tai100a and E-n76-k10 as .vrp files. "
            "Default: download them, or with --quick generate stand-ins.",
        ),
    ] = None,
    quick: Annotated[bool, typer.Option("--quick", help="A small run of a few minutes.")] = False,
    steps: Annotated[
        int | None,
        typer.Option(min=1, metavar="N", help="Of each model's training. Default: 5000."),
    ] = None,
    output: Annotated[
        Path,
        typer.Option("--output", "-o", metavar="DIR", help="For the results and the work so far."),
    ] = Path("reproduction"),
    seed: options.SeedOption = 0,
    device: options.DeviceOption = options.Device.auto,
) -> None:
    """Reproduce the tables and the figure of Pan et al. (IJCAI 2025). A second run resumes."""
    from hybrid_vrp.evaluation.paper.reproduce import reproduce

    tables = reproduce(
        output,
        tables=table or (),
        data=data,
        quick=quick,
        steps=steps,
        seed=seed,
        device=device.value,
        progress=note,
    )
    say(tables)
    say(f"Wrote tables.md and the figures in {output}")
