"""Running the study, and writing its tables and figures."""

import math
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

import numpy as np

from hybrid_vrp.errors import InputError
from hybrid_vrp.evaluation.cvrplib import find_instances
from hybrid_vrp.evaluation.paper.counts import equation_3
from hybrid_vrp.evaluation.paper.published import (
    CLAIMS,
    CUSTOMERS_OF,
    DEFAULT_MODES,
    FLOOR,
    POLICIES,
    TABLES,
    TRAINING_BASE,
    Figures,
    Table,
)
from hybrid_vrp.evaluation.paper.study import Size, Study
from hybrid_vrp.files import StrPath, write_atomically
from hybrid_vrp.geometry import Floats
from hybrid_vrp.io import read_problem
from hybrid_vrp.plan import split_tour
from hybrid_vrp.report.curves import draw_curves
from hybrid_vrp.report.picture import draw_plans
from hybrid_vrp.settings import check_time_limit_and_seed
from hybrid_vrp.simulation.paper import base_of, generated_base

FULL = Size(steps=5_000, instances=300, days=300)
QUICK = Size(steps=150, instances=30, days=60)
COLUMNS = ("Eq. 3, blind", "Eq. 3, by history", "Released, blind", "Released, by history")
FIGURE_2 = (FLOOR, "POMO+PO", "network", "markov")


def reproduce(
    folder: StrPath,
    *,
    tables: Iterable[int] = (),
    data: StrPath | None = None,
    quick: bool = False,
    steps: int | None = None,
    seed: int = 0,
    device: str = "auto",
    progress: Callable[[str], None] | None = None,
) -> str:
    """Write `tables.md` and the figures to `folder`, and return the tables as Markdown.

    Work that the folder already holds is not done again.

    Parameters
    ----------
    tables
        Numbers from 1 to 5; all by default. Figure 2 comes with Table 1.
    data
        A folder that holds the CVRPLIB bases, at any depth. Without it they are downloaded, or
        for a quick run generated.
    quick
        A small run that shows the workings. Its figures mean little.
    """
    check_time_limit_and_seed(None, seed)
    numbers = set(tables) or {table.number for table in TABLES}
    if wrong := numbers - {table.number for table in TABLES}:
        raise InputError(f"the paper has tables 1 to 5, not {min(wrong)}.")
    wanted = [table for table in TABLES if table.number in numbers]
    progress, generated = progress or (lambda line: None), quick and data is None
    bases = {
        name: generated_base(number, customers) if generated else _base(name, data, progress)
        for number, (name, customers) in enumerate(CUSTOMERS_OF.items())
        if name in (TRAINING_BASE, *(table.base for table in wanted))
    }
    size = QUICK if quick else FULL
    size = size if steps is None else size._replace(steps=steps)
    (work := Path(folder) / "work").mkdir(parents=True, exist_ok=True)
    study = Study(bases, size, work, seed, device, progress)

    preface = (
        f"{size.steps:,} steps a model, {size.instances} test instances a base, seed {seed}. "
        "Each cell is AD mean / AD min / AD%."
        + " Generated bases stand in for the named ones."
        * generated
    )
    parts = [preface, *(_table(study, table) for table in wanted), _claims(study, wanted)]
    text = "\n\n".join(parts) + "\n"
    write_atomically(Path(folder) / "tables.md", text.encode())
    trained = [name for name in POLICIES if any(name in table.published for table in wanted)]
    curves = {name: [(x[0], x[2]) for x in study.trained(name).at.curve] for name in trained}
    picture = draw_curves(curves, "training step", "Eq. 3, best of 20 starts (validation)")
    write_atomically(Path(folder) / "learning-curves.png", picture)
    if 1 in numbers:
        write_atomically(Path(folder) / "figure-2.png", _figure_2(study))
    return text


def _base(name: str, data: StrPath | None, progress: Callable[[str], None]) -> Floats:
    found = (
        find_instances(name, progress) if data is None else sorted(Path(data).rglob(f"{name}.vrp"))
    )
    if not found:
        raise InputError(f"{data}: there is no {name}.vrp in this folder or below it.")
    return base_of(read_problem(found[0]), CUSTOMERS_OF[name])


def _table(study: Study, table: Table) -> str:
    num_arcs = np.count_nonzero(np.diff(study.instances(table.base).plans[:, 0]), axis=-1)
    rows = []
    for method in table.methods:
        scores = study.scores(method, table.base)
        cells = [_cell((x.mean(), x.min(), 100 * (x / num_arcs).mean())) for x in scores]
        if method in (*DEFAULT_MODES, FLOOR):  # these have the history in view throughout
            cells[0] = cells[2] = ""
        rows.append([method, _cell(table.published.get(method, ())), *cells])
    heading = f"### Table {table.number}: {table.title} ({table.base})"
    return f"{heading}\n\n{_markdown(('Method', 'Published', *COLUMNS), rows)}"


def _cell(figures: Figures) -> str:
    return " / ".join(map(format, figures, (".2f", ".0f", ".1f")))


def _claims(study: Study, tables: Sequence[Table]) -> str:
    run = {(table.base, method) for table in tables for method in table.published}
    rows = []
    for base, closer, other in CLAIMS:
        if {(base, closer), (base, other)} <= run:
            leads = np.subtract(study.scores(other, base), study.scores(closer, base))
            cells = [f"{x.mean():+.2f} ± {x.std(ddof=1) / math.sqrt(len(x)):.2f}" for x in leads]
            rows.append([f"{closer} beats {other} ({base})", *cells])
    return (
        "### The paper's claims\n\nThe lead in arcs, with its standard error over the paired "
        f"instances. Above 0 supports the claim.\n\n{_markdown(('Claim', *COLUMNS), rows)}"
    )


def _markdown(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = (header, ["---"] * len(header), *rows)
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def _figure_2(study: Study) -> bytes:
    """The first test instance, not a chosen one, with each method's tour picked by history."""
    instances, panels = study.instances(TRAINING_BASE), []
    for method in FIGURE_2:
        tours = study.tours(method, TRAINING_BASE)
        routes = split_tour(tours[0, equation_3(instances, tours)[0].argmin()])
        panels.append(("history" if method == FLOOR else method, instances.problem(0), routes))
    return draw_plans(panels, highlight=panels[0][2])
