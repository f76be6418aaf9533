"""Writing plans, histories and orders."""

from collections.abc import Callable
from pathlib import Path

from hybrid_vrp.errors import InputError
from hybrid_vrp.files import StrPath, check_writable, write_atomically
from hybrid_vrp.history import History
from hybrid_vrp.io.csv_writer import day_rows, order_rows, plan_rows, to_csv
from hybrid_vrp.io.json_writer import plan_geojson, plan_json
from hybrid_vrp.plan import Plan
from hybrid_vrp.problem import Problem
from hybrid_vrp.report.ground import tile_source
from hybrid_vrp.report.plan_page import plan_page

BYTES_PER_STOP = 1000  # more than any format takes


def check_plan_path(path: StrPath, problem: Problem, tiles: str | None = None) -> None:
    """Raise `InputError` if `write_plan` could not write a plan for `problem` to `path`."""
    _check_format(path, problem, tiles)
    check_writable(path, BYTES_PER_STOP * problem.num_nodes)


def write_plan(plan: Plan, path: StrPath, tiles: str | None = None) -> None:
    """Write `plan` in the format that the suffix of `path` names.

    With `tiles`, which is "osm" or an address with {z}, {x} and {y}, an `.html` page fetches a
    street map from there. Other formats ignore it.
    """
    suffix = _check_format(path, plan.problem, tiles)
    write_atomically(path, plan_page(plan, tiles) if suffix == ".html" else _FORMATS[suffix](plan))


def write_history(history: History, path: StrPath) -> None:
    """Write a history table as CSV."""
    if not history:
        raise InputError(f"{path}: the history has no days to write.")
    write_atomically(path, to_csv([row for day in history.days for row in day_rows(day)]))


def write_orders(problem: Problem, path: StrPath) -> None:
    """Write an orders table as CSV. Of the fleet, it holds only the capacities, and no speed."""
    if problem.matrix is not None or problem.durations is not None or problem.rounding != "none":
        raise InputError(f"{path}: an orders table holds no matrix or rounding.")
    if not problem.clock_times and (problem.windows is not None or problem.service_times.any()):
        raise InputError(f"{path}: the times of an orders table must be clock times.")
    rows = order_rows(problem)
    for title, rules in (("pinned", problem.pinned), ("barred", problem.barred)):
        for row in rows:
            row[title] = "; ".join(sorted(rules.get(row["stop"], ()))) or None
    write_atomically(path, to_csv(rows))


def _check_format(path: StrPath, problem: Problem, tiles: str | None) -> str:
    suffix = Path(path).suffix.lower()
    if suffix not in _FORMATS:
        raise InputError(f"{path}: the name of a plan must end in one of {', '.join(_FORMATS)}.")
    if suffix == ".geojson" and not problem.geographic:
        raise InputError(f"{path}: GeoJSON needs lat, lon, which the problem does not have.")
    if suffix == ".html" and tiles is not None:
        tile_source(tiles, problem)
    return suffix


def _plan_sol(plan: Plan) -> bytes:
    """In a named fleet, a route's number is its vehicle's place, so an idle one's is empty."""
    problem, routes = plan.problem, plan.nodes
    if names := problem.fleet.names:
        driven = dict(zip(plan.vehicles, routes, strict=True))
        routes = [driven.get(name, ()) for name in names]
    lines = [f"Route #{i}: {' '.join(map(str, nodes))}" for i, nodes in enumerate(routes, 1)]
    if plan.unserved:
        nodes = (node for node, stop in enumerate(problem.ids) if stop in plan.unserved_reasons)
        lines.append(f"Unserved: {' '.join(map(str, nodes))}")
    return "\n".join([*lines, f"Cost {plan.cost:.12g}\n"]).encode()


def _plan_xlsx(plan: Plan) -> bytes:
    from hybrid_vrp.io.xlsx_writer import plan_xlsx  # XlsxWriter is slow to import

    return plan_xlsx(plan)


def _plan_png(plan: Plan) -> bytes:
    from hybrid_vrp.report.picture import draw_plan  # matplotlib is slow to import

    return draw_plan(plan)


_FORMATS: dict[str, Callable[[Plan], bytes]] = {
    ".html": plan_page,
    ".csv": lambda plan: to_csv(plan_rows(plan)),
    ".xlsx": _plan_xlsx,
    ".json": plan_json,
    ".geojson": plan_geojson,
    ".sol": _plan_sol,
    ".png": _plan_png,
}
