"""`hybrid-vrp train`."""

from pathlib import Path
from typing import Annotated

import typer

from . import options
from .printing import note, say


def train(
    output: Annotated[Path, options.output_option("The model file to write.")],
    history: Annotated[
        Path | None,
        typer.Argument(help="Past routes, one row a visit. Without it: simulated planners."),
    ] = None,
    base: Annotated[
        Path | None, typer.Option(metavar="FILE", help="The model to start from.")
    ] = None,
    time_limit: Annotated[
        float | None, options.seconds_option("--time-limit", "Time for training.")
    ] = None,
    resume: Annotated[
        bool, typer.Option("--resume", help="Go on from an interrupted run with the same output.")
    ] = False,
    seed: options.SeedOption = 0,
    device: options.DeviceOption = options.Device.auto,
) -> None:
    """Learn from past routes and write a model."""
    checkpoint = Path(f"{output}.checkpoint")
    options.check_outputs([output, checkpoint], [history, base])
    import hybrid_vrp

    days = None if history is None else hybrid_vrp.read_history(history)
    try:
        model = hybrid_vrp.train(
            days,
            base=base,
            time_limit=time_limit,
            seed=seed,
            device=device.value,
            checkpoint=checkpoint,
            resume=resume,
            progress=note,
        )
    except KeyboardInterrupt:
        if checkpoint.exists():
            note("Interrupted. To go on, run the same command with --resume.")
        raise
    model.save(output)
    checkpoint.unlink(missing_ok=True)
    say(model.report)
    say(f"Wrote {output}")
