"""`hybrid-vrp solve` on a folder, and the options that say where jobs run."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from hybrid_vrp.errors import HybridVrpError, InputError

from .options import check_outputs
from .printing import amount, note, say, table

if TYPE_CHECKING:
    from hybrid_vrp.plan import Plan
    from hybrid_vrp.problem import Problem
    from hybrid_vrp.solver import Solver

ProcessesOption = Annotated[
    int | None,
    typer.Option(min=1, metavar="N", help="Jobs at once. Default: one a core, if that saves time."),
]
RayOption = Annotated[
    str | None, typer.Option(metavar="ADDRESS", help="Run the jobs on this Ray cluster.")
]

NAME = "{name}"


def solve_folder(
    folder: Path,
    read: Callable[[Path], "Problem"],
    solver: "Solver",
    *,
    outputs: Sequence[Path],
    inputs: Iterable[Path | None],
    processes: int | None,
    ray: str | None,
    **options: Any,
) -> None:
    """Solve each problem in `folder`, and write its plan as soon as it is made.

    `inputs` are the command's other files, which are no problems even if they lie in the folder.
    A file that fails is reported and spares the others; the exit code is then the failure's.
    """
    from hybrid_vrp.io import check_plan_path
    from hybrid_vrp.jobs.executor import Executor
    from hybrid_vrp.solving.batch import solve_each

    executor, others = Executor(processes, ray), [path for path in inputs if path and path.exists()]
    files = _problem_files(folder, others)
    targets = _targets(folder, files, outputs, others)
    results: dict[Path, Plan | HybridVrpError] = {}
    problems = {}
    for file in files:
        try:
            problem = read(file)
            for target in targets[file]:
                check_plan_path(target, problem)
            problems[file] = problem
        except HybridVrpError as error:
            results[file] = error
    readable = list(problems)
    with closing(solve_each(solver, list(problems.values()), executor, **options)) as solved:
        for number, result in solved:
            file = readable[number]
            results[file] = result
            if not isinstance(result, HybridVrpError):
                try:
                    for target in targets[file]:
                        result.write(target)
                except HybridVrpError as error:
                    results[file] = error
            note(f"{len(results)} of {len(files)}: {file.name}")

    rows = [(file.name, *_cells(results[file])) for file in files]
    table(("problem", "stops", "routes", "distance", "result"), rows, left={0, 4})
    failures = [each for each in results.values() if isinstance(each, HybridVrpError)]
    say()
    where = f", and written to {', '.join(map(str, outputs))}" if outputs else ""
    say(f"{len(files) - len(failures)} of {len(files)} solved{where}.")
    if failures:
        raise typer.Exit(min(error.exit_code for error in failures))


def _problem_files(folder: Path, others: Sequence[Path]) -> list[Path]:
    from hybrid_vrp.io.problem import VRPLIB_SUFFIXES
    from hybrid_vrp.io.sheets import TABLE_SUFFIXES

    files = [
        file
        for file in sorted(folder.iterdir())
        if file.suffix.lower() in (*VRPLIB_SUFFIXES, *TABLE_SUFFIXES)
        and not file.name.startswith((".", "~$"))  # hidden files, and Excel's locks
        and file.is_file()
        and not any(map(file.samefile, others))
    ]
    if not files:
        raise InputError(f"{folder}: the folder holds no orders table and no VRPLIB file.")
    return files


def _targets(
    folder: Path, files: Sequence[Path], outputs: Sequence[Path], others: Sequence[Path]
) -> dict[Path, list[Path]]:
    """Each file's plans: an output is a folder for them, or a path with {name} in it."""
    from hybrid_vrp.io.problem import VRPLIB_SUFFIXES

    def target(output: Path, file: Path) -> Path:
        if NAME in str(output):
            return Path(str(output).replace(NAME, file.stem))
        if output.suffix and not output.is_dir():
            raise InputError(
                f"{output}: a folder of problems gives many plans, so name a folder for them, "
                f"or a pattern such as plans/{NAME}{output.suffix}."
            )
        return output / (file.stem + (".sol" if file.suffix.lower() in VRPLIB_SUFFIXES else ".csv"))

    targets = {file: [target(output, file) for output in outputs] for file in files}
    paths = [path for each in targets.values() for path in each]
    for path, count in Counter(str(path.resolve()).casefold() for path in paths).items():
        if count > 1:
            raise InputError(f"{Path(path).name}: {count} plans would have this name.")
    for parent in dict.fromkeys(path.parent for path in paths):
        if parent.exists() and parent.samefile(folder):
            raise InputError(f"{folder}: the plans need another folder than their problems'.")
        parent.mkdir(parents=True, exist_ok=True)
    for file, own in targets.items():
        check_outputs(own, [file, *others])
    return targets


def _cells(result: "Plan | HybridVrpError") -> tuple[str, ...]:
    if isinstance(result, HybridVrpError):
        return "-", "-", "-", f"failed: {result}"
    state = f"{len(result.unserved)} unserved" if result.unserved else "solved"
    return str(result.problem.num_stops), str(len(result.routes)), amount(result.distance), state
