"""`hybrid-vrp bench`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from . import options
from .printing import amount, cell, counted, note, say, table

if TYPE_CHECKING:
    from hybrid_vrp.evaluation.bench import Bench


def bench(
    instances: Annotated[
        list[str], typer.Argument(help="VRPLIB files, folders, or CVRPLIB names to download.")
    ],
    mode: options.ModeOption = options.Mode.hybrid,
    search: options.SearchOption = options.Search.auto,
    model: options.ModelOption = None,
    rounding: Annotated[
        options.Rounding | None, typer.Option(help="Default: as in each instance's .sol file.")
    ] = None,
    time_limit: options.TimeLimitOption = None,
    workers: options.WorkersOption = 1,
    seed: options.SeedOption = 0,
    device: options.DeviceOption = options.Device.auto,
    output: Annotated[
        list[Path] | None,
        options.output_option("Write the results as .csv or .json. Repeatable."),
    ] = None,
) -> None:
    """Measure the gap to CVRPLIB's best-known solutions."""
    outputs = output or []
    options.check_outputs(outputs, [*instances, model])
    import hybrid_vrp
    from hybrid_vrp.evaluation.records import check_output

    for path in outputs:
        check_output(path)
    result = hybrid_vrp.bench(
        instances,
        mode=mode.value,
        search=search.value,
        model=model,
        rounding=rounding.value if rounding else None,
        time_limit=time_limit,
        workers=workers,
        seed=seed,
        device=device.value,
        progress=note,
    )
    for path in outputs:
        result.write(path)
    _print_bench(result)
    for path in outputs:
        say(f"Wrote {path}")


def _print_bench(result: "Bench") -> None:
    header = ("instance", "stops", "routes", "distance", "best known", "gap", "seconds", "status")
    rows = [
        (
            run.instance,
            cell(run.num_stops, "d"),
            cell(run.num_routes, "d"),
            amount(run.distance),
            amount(run.best_known),
            cell(run.gap, "z.2%"),
            cell(run.seconds, ".2f"),
            f"{run.status}; {run.note}" if run.note else run.status,
        )
        for run in result.runs
    ]
    table(header, rows, left={0, 7})
    say()
    say(f"{result.num_feasible} of {len(result.runs)} feasible.")
    if result.mean_gap is not None:
        say(f"Mean gap {result.mean_gap:z.2%} over {counted(len(result.gaps), 'instance')}.")
