"""`hybrid-vrp demo`."""

from pathlib import Path
from typing import Annotated

import typer

from .printing import note, say, table
from .progress import saying_if_compiling


def demo(
    folder: Annotated[Path, typer.Argument(help="Where to write the files.")] = Path("demo"),
) -> None:
    """Learn a made-up firm's habits and plan its next day."""
    from hybrid_vrp.evaluation.demo import run_demo

    with saying_if_compiling():
        result = run_demo(folder, note)
    rows = [
        (label, f"{distance:.1f}", str(num_routes), f"{difference:.0%}")
        for label, distance, num_routes, difference in result.rows
    ]
    say()
    table(("plan", "distance", "routes", "planner's arcs missed"), rows, left={0})
    say()
    for path in result.files:
        say(f"Wrote {path}")
    note(f"Open {folder / 'plan.html'} and {folder / 'report.html'} in a browser.")
