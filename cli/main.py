"""The entry point: the commands, and how a failure reaches the user."""

import atexit
import gc
import io
import sys
from collections.abc import Sequence
from typing import Annotated

import typer

from hybrid_vrp.errors import HybridVrpError

from . import backtest, bench, check, demo, reproduce, solve, train
from .help import GroupedCommand
from .printing import note

# Each command imports the library inside its function, so that --help need not load torch.
app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for command in (
    demo.demo,
    check.check,
    backtest.backtest,
    train.train,
    solve.solve,
    bench.bench,
    reproduce.reproduce,
):
    app.command(cls=GroupedCommand)(command)


def _show_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        typer.echo(f"hybrid-vrp {version('hybrid-vrp')}")
        raise typer.Exit


@app.callback()
def _overview(
    version: Annotated[
        bool, typer.Option("--version", help="Show the version and exit.", callback=_show_version)
    ] = False,
) -> None:
    """Plan vehicle routes the way your own planners do."""


def main(arguments: Sequence[str] | None = None) -> None:
    """Run a command and exit: 0 done, 2 bad input, 3 no feasible plan, 130 interrupted."""
    if arguments is None:
        # The process is ours. Collecting among torch's and Numba's objects, as they load and again
        # at the exit, would take a third of a small solve's time.
        gc.set_threshold(100_000)
        atexit.register(gc.freeze)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # ids that the terminal cannot encode
    try:
        # Typer itself turns Ctrl-C into 130.
        typer.main.get_command(app).main(arguments, prog_name="hybrid-vrp")
    except HybridVrpError as error:
        _fail(str(error), error.exit_code)
    except OSError as error:
        _fail(f"{error.filename}: {error.strerror}." if error.filename else f"{error}.", 2)
    except MemoryError:
        _fail("the input is too large for this machine's memory.", 2)


def _fail(message: str, exit_code: int) -> None:
    note(f"Error: {message}")
    sys.exit(exit_code)
