"""`hybrid-vrp train`."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import typer

from . import options
from .printing import note, say
from .progress import saying_if_compiling


class Preset(StrEnum):
    default = "default"
    paper = "paper"


class Objective(StrEnum):
    bradley_terry = "bradley-terry"
    thurstone = "thurstone"
    reinforce = "reinforce"
    released = "released"
    leaders = "leaders"


def _paper_option(meaning: str, metavar: str | None = None) -> Any:
    return typer.Option(metavar=metavar, help=f"With --preset paper: {meaning}")


def train(
    output: Annotated[Path, options.output_option("The model file to write.")],
    history: Annotated[
        Path | None,
        typer.Argument(
            help="Past routes: a table or a folder of days. Without it: simulated planners."
        ),
    ] = None,
    preset: Annotated[
        Preset, typer.Option(help="paper: the published network on its simulated protocol.")
    ] = Preset.default,
    base: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE",
            help="The model to start from. With --preset paper: the base instance.",
        ),
    ] = None,
    time_limit: Annotated[
        float | None, options.seconds_option("--time-limit", "Time for training.")
    ] = None,
    resume: Annotated[
        bool, typer.Option("--resume", help="Go on from an interrupted run with the same output.")
    ] = False,
    seed: options.SeedOption = 0,
    device: options.DeviceOption = options.Device.auto,
    column: options.ColumnOption = None,
    ignore: options.IgnoreOption = None,
    unit: options.UnitOption = None,
    depot: options.DepotOption = None,
    date_order: options.DateOrderOption = None,
    encoding: options.EncodingOption = None,
    sheet: options.SheetOption = None,
    objective: Annotated[
        Objective | None, _paper_option("the loss. Default: bradley-terry.")
    ] = None,
    reward_beta: Annotated[
        float | None, _paper_option("from 0 (distance) to 1 (arc difference, the default).", "B")
    ] = None,
    alpha: Annotated[float | None, _paper_option("the scale of preferences.", "A")] = None,
    steps: Annotated[int | None, _paper_option("batches of 50 instances.", "N")] = None,
    rate: Annotated[float | None, _paper_option("the learning rate.", "R")] = None,
) -> None:
    """Learn from past routes and write a model. Under torchrun, the processes share the work."""
    checkpoint = Path(f"{output}.checkpoint")
    options.check_outputs([output, checkpoint], [history, base])
    import hybrid_vrp

    hints = options.hints(column, depot, date_order, encoding, sheet, ignore, unit)
    days = None if history is None else hybrid_vrp.read_history(history, **hints)
    from hybrid_vrp.policy.network import choose_device
    from hybrid_vrp.training import replicas

    recipe: dict[str, Any] = {
        "objective": objective and objective.value,
        "reward_beta": reward_beta,
        "alpha": alpha,
        "steps": steps,
        "rate": rate,
    }
    try:
        with replicas.joined(choose_device(device.value)), saying_if_compiling():
            leads = replicas.rank() == 0
            model = hybrid_vrp.train(
                days,
                preset=preset.value,
                base=base,
                time_limit=time_limit,
                seed=seed,
                device=device.value,
                checkpoint=checkpoint,
                resume=resume,
                progress=note if leads else None,
                **{name: value for name, value in recipe.items() if value is not None},
            )
    except KeyboardInterrupt:
        if checkpoint.exists():
            note("Interrupted. To go on, run the same command with --resume.")
        raise
    if leads:
        model.save(output)
        checkpoint.unlink(missing_ok=True)
        say(model.report)
        say(f"Wrote {output}")
