"""`hybrid-vrp bench`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from . import options
from .batch import RayOption
from .printing import amount, cell, counted, note, say, table

if TYPE_CHECKING:
    from hybrid_vrp.evaluation.runs import Bench


def bench(
    instances: Annotated[
        list[str], typer.Argument(help="VRPLIB files, folders, or CVRPLIB names to download.")
    ],
    against: Annotated[
        str | None,
        typer.Option(
            metavar="PEERS", help="Run pyvrp, ortools or pyvrp,ortools on the same clock."
        ),
    ] = None,
    peers_only: Annotated[
        bool, typer.Option("--peers-only", help="Leave hybrid-vrp itself out.")
    ] = False,
    every: Annotated[
        int, typer.Option(min=1, metavar="K", help="Take every K-th instance by size.")
    ] = 1,
    skip_faulty: Annotated[
        bool, typer.Option("--skip-faulty", help="Leave out instances without a sound .sol file.")
    ] = False,
    mode: options.ModeOption = options.Mode.hybrid,
    search: options.SearchOption = options.Search.auto,
    model: options.ModelOption = None,
    rounding: Annotated[
        options.Rounding | None, typer.Option(help="Default: as in each instance's .sol file.")
    ] = None,
    time_limit: options.TimeLimitOption = None,
    workers: Annotated[
        int, typer.Option(min=1, metavar="N", help="Cores for each run, ours or a peer's.")
    ] = 1,
    processes: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="Runs to make at once. Default: 1.")
    ] = None,
    ray: RayOption = None,
    seed: options.SeedOption = 0,
    device: options.DeviceOption = options.Device.auto,
    journal: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Add each run to this file, and resume from it."),
    ] = None,
    output: Annotated[
        list[Path] | None,
        options.output_option("Write results (.csv, .json) or a plot (.png). Repeatable."),
    ] = None,
) -> None:
    """Measure the gap to CVRPLIB's best-known solutions."""
    outputs = output or []
    options.check_outputs(outputs, [*instances, model, journal])
    from hybrid_vrp.evaluation.bench import bench as run_bench
    from hybrid_vrp.evaluation.records import check_output
    from hybrid_vrp.evaluation.runs import BENCH_SUFFIXES

    for path in outputs:
        check_output(path, BENCH_SUFFIXES)
    result = run_bench(
        instances,
        against=() if against is None else against,
        peers_only=peers_only,
        every=every,
        skip_faulty=skip_faulty,
        mode=mode.value,
        search=search.value,
        model=model,
        rounding=rounding.value if rounding else None,
        time_limit=time_limit,
        workers=workers,
        seed=seed,
        device=device.value,
        processes=processes,
        ray=ray,
        journal=journal,
        progress=note,
    )
    for path in outputs:
        result.write(path)
    _print_runs(result)
    _print_standings(result)
    for path in outputs:
        say(f"Wrote {path}")


def _print_runs(result: "Bench") -> None:
    header = "instance,solver,stops,routes,cost,best known,gap,seconds,MB,status"
    rows = [
        (
            run.instance,
            run.solver,
            cell(run.num_stops, "d"),
            cell(run.num_routes, "d"),
            amount(run.cost),
            amount(run.best_known),
            cell(run.gap, "z.2%"),
            cell(run.seconds, ".2f"),
            cell(run.megabytes, ".0f"),
            f"{run.status}; {run.note}" if run.note else run.status,
        )
        for run in result.runs
    ]
    table(header.split(","), rows, left={0, 1, 9})


def _print_standings(result: "Bench") -> None:
    for solver, each in result.standings.items():
        say()
        say(f"{solver}: {each.num_feasible} of {len(result.runs_of(solver))} feasible.")
        if each.mean_gap is not None:
            say(f"Mean gap {each.mean_gap:z.2%} over {counted(each.num_gaps, 'instance')}.")
        if each.gap_ratio is not None:
            shared = counted(each.num_shared, "instance")
            say(f"hybrid-vrp has {each.gap_ratio:z.2f} times that gap, on {shared} in common.")
        if each.import_seconds is not None:
            compiling = f", {each.compile_seconds:.1f} s to compile or load code"
            start_up = f"{each.import_seconds:.1f} s to import"
            say(f"Not on the clock: {start_up}{compiling if each.compile_seconds else ''}.")
