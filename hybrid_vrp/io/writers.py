"""Writing plans, histories and orders."""

import csv
import datetime
import io
import json
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from hybrid_vrp.errors import InputError
from hybrid_vrp.files import StrPath, check_writable, write_atomically
from hybrid_vrp.history import History
from hybrid_vrp.io.text import escape
from hybrid_vrp.plan import NodeRoutes, Plan
from hybrid_vrp.problem import Problem
from hybrid_vrp.report.ground import tile_source

Row = dict[str, Any]

# The order of the columns. One that would be empty throughout is left out.
COLUMNS = (
    *("date", "route", "sequence", "stop", "type", "lat", "lon", "x", "y"),
    *("demand", "capacity", "vehicle", "zone"),
)


def check_plan_path(path: StrPath, problem: Problem, tiles: str | None = None) -> None:
    """Raise `InputError` if `write_plan` could not write a plan for `problem` to `path`."""
    suffix = Path(path).suffix.lower()
    if suffix not in _FORMATS:
        raise InputError(f"{path}: the name of a plan must end in one of {', '.join(_FORMATS)}.")
    if suffix == ".geojson" and not problem.geographic:
        raise InputError(f"{path}: GeoJSON needs lat, lon, which the problem does not have.")
    if suffix == ".html" and tiles is not None:
        tile_source(tiles, problem)
    check_writable(path)


def write_plan(plan: Plan, path: StrPath, tiles: str | None = None) -> None:
    """Write `.csv`, `.json`, `.sol`, `.png` or `.geojson`, as the suffix of `path` says."""
    check_plan_path(path, plan.problem, tiles)
    write_atomically(path, _FORMATS[Path(path).suffix.lower()](plan))


def write_history(history: History, path: StrPath) -> None:
    """Write a history table as CSV."""
    if not history:
        raise InputError(f"{path}: the history has no days to write.")
    rows = [r for day in history.days for r in _visit_rows(day.problem, day.routes, day.vehicles)]
    write_atomically(path, _csv(rows))


def write_orders(problem: Problem, path: StrPath) -> None:
    """Write an orders table as CSV. Of the fleet, it holds only the capacity."""
    if problem.matrix is not None or problem.rounding != "none" or problem.service_times.any():
        raise InputError(f"{path}: an orders table holds no matrix, rounding or service times.")
    write_atomically(path, _csv(_node_rows(problem)))


def _node_rows(problem: Problem) -> list[Row]:
    axes = ("lat", "lon") if problem.geographic else ("x", "y")
    points = () if problem.coordinates is None else problem.coordinates.tolist()
    has_load = problem.demands.any() or problem.fleet.capacity is not None
    return [
        {
            "date": problem.date,
            "stop": stop,
            "type": "delivery" if node else "depot",
            **dict(zip(axes, points[node] if points else (), strict=False)),
            "demand": problem.demands[node] if has_load else None,
            "capacity": problem.fleet.capacity,
            "zone": problem.zones and problem.zones[node],
        }
        for node, stop in enumerate(problem.ids)
    ]


def _visit_rows(
    problem: Problem, routes: NodeRoutes, vehicles: Sequence[str] | None = None
) -> Iterator[Row]:
    """Each route from its depot row on. A stop's demand stands on its first visit."""
    rows, date = _node_rows(problem), problem.date or datetime.date.today()
    for index, route in enumerate(routes):
        shared = {"date": date, "route": f"R{index + 1}", "vehicle": vehicles and vehicles[index]}
        for sequence, node in enumerate((0, *route)):
            yield rows[node] | shared | {"sequence": sequence}
            if rows[node]["demand"]:
                rows[node]["demand"] = 0


def _csv(rows: list[Row]) -> bytes:
    def cell(value: Any) -> Any:
        if isinstance(value, float):
            return np.format_float_positional(value, trim="-")
        return escape(value) if isinstance(value, str) else value

    used = [name for name in COLUMNS if not rows or any(r.get(name) is not None for r in rows)]
    buffer = io.StringIO()
    writer = csv.writer(buffer, lineterminator="\n")
    writer.writerow(used)
    writer.writerows([cell(row.get(name)) for name in used] for row in rows)
    text = buffer.getvalue()
    return text.encode("ascii" if text.isascii() else "utf-8-sig")  # Excel needs the mark


def _json(content: Row) -> bytes:
    return (json.dumps(content, indent=2) + "\n").encode()


def _plan_csv(plan: Plan) -> bytes:
    return _csv(list(_visit_rows(plan.problem, plan.nodes)))


def _route_fields(plan: Plan) -> list[Row]:
    return [{"stops": r.stops, "load": r.load, "distance": r.distance} for r in plan.routes]


def _plan_json(plan: Plan) -> bytes:
    content = {
        "date": plan.problem.date and plan.problem.date.isoformat(),
        "routes": _route_fields(plan),
        "distance": plan.distance,
        "unserved": plan.unserved,
        "shortest_distance": plan.shortest_distance,
        "familiar_share": plan.familiar_share,
    }
    return _json({name: value for name, value in content.items() if value is not None})


def _plan_sol(plan: Plan) -> bytes:
    lines = [f"Route #{i}: {' '.join(map(str, nodes))}\n" for i, nodes in enumerate(plan.nodes, 1)]
    return f"{''.join(lines)}Cost {plan.distance:.12g}\n".encode()


def _plan_png(plan: Plan) -> bytes:
    from hybrid_vrp.report.picture import draw_plans  # matplotlib is slow to import

    return draw_plans([(plan.problem.name or "Plan", plan.problem, plan.nodes)])


def _plan_geojson(plan: Plan) -> bytes:
    problem = plan.problem
    assert problem.coordinates is not None
    lon_lat = problem.coordinates[:, ::-1]

    def feature(shape: str, nodes: int | list[int], **properties: Any) -> Row:
        geometry = {"type": shape, "coordinates": lon_lat[nodes].tolist()}
        return {"type": "Feature", "geometry": geometry, "properties": properties}

    features = [feature("Point", 0, stop=problem.ids[0], type="depot")]
    for index, (nodes, fields) in enumerate(zip(plan.nodes, _route_fields(plan), strict=True)):
        route = f"R{index + 1}"
        features.append(feature("LineString", [0, *nodes, 0], route=route, **fields))
        for sequence, node in enumerate(nodes, start=1):
            stop = {"stop": problem.ids[node], "type": "delivery", "demand": problem.demands[node]}
            features.append(feature("Point", node, route=route, sequence=sequence, **stop))
    return _json({"type": "FeatureCollection", "features": features})


_FORMATS: dict[str, Callable[[Plan], bytes]] = {
    ".csv": _plan_csv,
    ".json": _plan_json,
    ".sol": _plan_sol,
    ".png": _plan_png,
    ".geojson": _plan_geojson,
}
