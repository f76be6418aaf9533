"""Reading VRPLIB problems and solutions."""

import re
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from vrplib.parse import parse_solution

from hybrid_vrp.errors import InputError
from hybrid_vrp.files import StrPath
from hybrid_vrp.fleet import Fleet, Vehicle
from hybrid_vrp.geometry import Floats, Ints, Rounding
from hybrid_vrp.io.keywords import Keywords
from hybrid_vrp.io.limits import MAX_NODES, MAX_VEHICLES, check_limit
from hybrid_vrp.io.text import read_text
from hybrid_vrp.problem import Problem

# Each is one number for all vehicles, or a section with a line for each.
VEHICLE_KEYWORDS = {
    "VEHICLES_FIXED_COST": "fixed_cost",
    "VEHICLES_UNIT_DISTANCE_COST": "distance_cost",
    "VEHICLES_MAX_DISTANCE": "max_route_length",
    "VEHICLES_MAX_DURATION": "max_duration",
}
ALLOWED_CLIENTS = "VEHICLES_ALLOWED_CLIENTS_SECTION"
VEHICLE_SECTIONS = (
    *(f"{keyword}_SECTION" for keyword in ("CAPACITY", *VEHICLE_KEYWORDS)),
    ALLOWED_CLIENTS,
)
KEYWORDS = {
    *("NAME", "COMMENT", "TYPE", "DIMENSION", "CAPACITY", "VEHICLES", "DISTANCE", "SERVICE_TIME"),
    *("EDGE_WEIGHT_TYPE", "EDGE_WEIGHT_FORMAT", "NODE_COORD_TYPE", "DISPLAY_DATA_TYPE"),
    *("NODE_COORD_SECTION", "DISPLAY_DATA_SECTION", "EDGE_WEIGHT_SECTION"),
    *("DEMAND_SECTION", "SERVICE_TIME_SECTION", "TIME_WINDOW_SECTION", "DEPOT_SECTION"),
    *VEHICLE_KEYWORDS,
    *VEHICLE_SECTIONS,
}
# Asymmetric, capacitated, distance-limited, open, heterogeneous, site-dependent, with windows.
TYPES = re.compile(r"|A?TSP(TW)?|([ACDO]{0,3}|HF?)VRP(TW)?|SDVRPTW")
# What the keywords and problem types that hold these words ask for.
REFUSED = {
    "BACKHAUL|VRPB": "backhauls",
    "PICKUP|PDP|VRPSPD": "pickups",
    "RELOAD|^MT": "several trips a vehicle",
    "VEHICLES_DEPOT|^MD": "several depots",
    "PRIZE|^PC": "optional stops",
    "RELEASE": "release times",
    "^SDVRP": "split deliveries",
    "GROUP|^GVRP": "groups of stops",
}
# Each triangle's cells in the order of the file. Columns of one half are rows of the other.
TRIANGLES = {
    **dict.fromkeys(("LOWER_ROW", "UPPER_COL"), (np.tril_indices, -1)),
    **dict.fromkeys(("UPPER_ROW", "LOWER_COL"), (np.triu_indices, 1)),
    **dict.fromkeys(("LOWER_DIAG_ROW", "UPPER_DIAG_COL"), (np.tril_indices, 0)),
    **dict.fromkeys(("UPPER_DIAG_ROW", "LOWER_DIAG_COL"), (np.triu_indices, 0)),
}
_KEYWORD_LINE = re.compile(r"([A-Za-z_]\w*)\s*:?\s*(.*)")


class Solution(NamedTuple):
    """Routes as node numbers of the problem, the stated cost, and the number of each route.

    Where the fleet is mixed, a route's number is the name of its vehicle.
    """

    routes: list[list[int]]
    cost: float | None
    vehicles: list[str]


def read_solution(path: StrPath) -> Solution:
    """Read a VRPLIB `.sol` file."""
    # vrplib knows "Route" in this case only, and splits at spaces only.
    lines = (" ".join(line.split()) for line in read_text(path).splitlines())
    text = re.sub(r"(?i)\broute\b", "Route", "\n".join(lines))
    try:
        solution = parse_solution(text)
        cost = float(solution["cost"]) if "cost" in solution else None
        numbers = re.findall(r"(?m)^ *Route *#? *(\d+) *:", text)
        used = [pair for pair in zip(solution["routes"], numbers, strict=True) if pair[0]]
    except (ValueError, IndexError, TypeError, AttributeError, OverflowError) as error:
        raise InputError(
            f'{path}: lines must read like "Route #1: 4 2 7" or "Cost 784".'
        ) from error
    if not used:
        raise InputError(f'{path}: there is no line like "Route #1: 4 2 7".')
    return Solution([route for route, _ in used], cost, [number for _, number in used])


def read_vrplib(path: StrPath, rounding: Rounding | None, encoding: str | None = None) -> Problem:
    """The depot becomes node 0, and the customers 1..n in the order of their numbers."""
    file = Keywords.parse(read_text(path, encoding), path, KEYWORDS)
    _refuse_unsupported(file)
    size = file.count("DIMENSION")
    if size is None:
        raise file.error("DIMENSION is missing")
    check_limit(f"{path}, DIMENSION", size, MAX_NODES, "nodes")
    explicit = file.choice("EDGE_WEIGHT_TYPE", ("EUC_2D", "EXPLICIT")) == "EXPLICIT"
    matrix = _matrix(file, size) if explicit else None
    if not explicit and "EDGE_WEIGHT_SECTION" in file:
        raise file.error("EDGE_WEIGHT_SECTION needs EDGE_WEIGHT_TYPE : EXPLICIT")
    depot = _depot(file, size)
    order = np.append(depot, np.delete(np.arange(size), depot))

    def by_node(keyword: str, width: int | None, required: bool = False) -> Floats | None:
        if keyword not in file and not required:
            return None
        return file.table(keyword, size, width, signed="DATA" in keyword or "COORD" in keyword)[
            order
        ]

    coordinates = by_node("NODE_COORD_SECTION", 2, required=not explicit)
    if coordinates is None:
        coordinates = by_node("DISPLAY_DATA_SECTION", 2)
    demands = by_node("DEMAND_SECTION", None, "CAPACITY" in file or "CAPACITY_SECTION" in file)
    demands = np.zeros((size, 1)) if demands is None else demands
    service_times = by_node("SERVICE_TIME_SECTION", 1)
    if service_times is None:
        service_times = np.full((size, 1), file.number("SERVICE_TIME", least=0) or 0.0)
        service_times[0] = 0
    windows = by_node("TIME_WINDOW_SECTION", 2, required=file.word("TYPE").endswith("TW"))
    # DISTANCE counts service times toward its limit. This other limit does not, which a speed says.
    distance_alone = "VEHICLES_MAX_DISTANCE" in file or "VEHICLES_MAX_DISTANCE_SECTION" in file
    if distance_alone and "DISTANCE" in file:
        raise file.error("DISTANCE and VEHICLES_MAX_DISTANCE are both given; keep one")
    try:
        return Problem(
            coordinates,
            demands[:, 0],
            _fleet(file, demands.shape[1]),
            matrix=None if matrix is None else matrix[np.ix_(order, order)],
            rounding=rounding or ("none" if explicit else "nearest"),
            service_times=service_times[:, 0],
            other_demands=_further(demands.T),
            windows=windows,
            speed=1.0 if distance_alone and service_times.any() else None,
            pinned=_pinned(file, order),
            name=Path(path).stem,
        )
    except InputError as error:
        if str(error).startswith(str(path)):
            raise
        raise InputError(f"{path}: {error}") from error


def _refuse_unsupported(file: Keywords) -> None:
    unknown = [keyword for keyword in file.entries if keyword not in KEYWORDS]
    if not TYPES.fullmatch(kind := file.word("TYPE")):
        unknown.append(f"TYPE {kind[:40]}")
    for name in unknown:
        for pattern, meaning in REFUSED.items():
            if re.search(pattern, name.removeprefix("TYPE ")):
                raise file.error(f"{name} asks for {meaning}, which hybrid-vrp does not support")
    if unknown:
        raise file.error(f"{unknown[0]} is not supported")
    for keyword in file.entries:
        if f"{keyword}_SECTION" in file and keyword != "SERVICE_TIME":
            raise file.error(f"{keyword} and {keyword}_SECTION are both given; keep one")


def _further(loads: Floats) -> dict[str, Any]:
    """Every kind of load but the first, by name."""
    return {f"demand{number}": load for number, load in enumerate(loads[1:].tolist(), start=2)}


def _fleet(file: Keywords, num_loads: int) -> Fleet:
    kind, count = file.word("TYPE"), file.count("VEHICLES")
    shared: dict[str, Any] = {
        name: file.number(keyword, least=0)
        for keyword, name in VEHICLE_KEYWORDS.items()
        if keyword in file
    }
    shared["returns"] = "O" not in kind
    if "DISTANCE" in file:
        shared["max_route_length"] = file.number("DISTANCE")
    if "CAPACITY" in file:
        held = file.stream("CAPACITY")
        if len(held) != num_loads or held[0] <= 0:
            raise file.error(
                f"CAPACITY must be a number above 0 for each column of DEMAND_SECTION, "
                f'not "{file.word("CAPACITY")[:40]}"'
            )
        shared |= {"capacity": float(held[0]), "capacities": _further(held)}
    if not any(section in file for section in VEHICLE_SECTIONS):
        return Fleet(vehicles=count or int("TSP" in kind) or None, **shared)

    if count is None:
        raise file.error("VEHICLES is missing, which a section of vehicles needs")
    check_limit(f"{file.path}, VEHICLES", count, MAX_VEHICLES, "vehicles")
    own = [dict(shared) for _ in range(count)]
    if "CAPACITY_SECTION" in file:
        table = file.table("CAPACITY_SECTION", count, num_loads, of="vehicle")
        for limits, held in zip(own, table, strict=True):
            limits |= {"capacity": float(held[0]), "capacities": _further(held)}
    for keyword, name in VEHICLE_KEYWORDS.items():
        if f"{keyword}_SECTION" in file:
            table = file.table(f"{keyword}_SECTION", count, 1, of="vehicle")
            for limits, value in zip(own, table[:, 0].tolist(), strict=True):
                limits[name] = value
    return Fleet.of(Vehicle(str(number), **limits) for number, limits in enumerate(own, start=1))


def _pinned(file: Keywords, order: Ints) -> dict[str, list[str]]:
    """The vehicles that may serve each stop, where those are not all."""
    if ALLOWED_CLIENTS not in file:
        return {}
    count = file.count("VEHICLES") or 0
    allowed: dict[float, set[int]] = {node + 1: set() for node in order.tolist()}
    for vehicle, (line, nodes) in enumerate(file.numbered(ALLOWED_CLIENTS, count, "vehicle"), 1):
        for node in nodes.tolist():
            if node not in allowed:
                raise file.error(f"{ALLOWED_CLIENTS} lists node {node:g}, which is none", line)
            allowed[node].add(vehicle)
    pinned = {}
    for stop, (node, vehicles) in enumerate(allowed.items()):
        if stop and not vehicles:
            raise file.error(f"{ALLOWED_CLIENTS} lets no vehicle serve node {node:g}")
        if stop and len(vehicles) < count:
            pinned[str(stop)] = list(map(str, vehicles))
    return pinned


def _matrix(file: Keywords, size: int) -> Floats:
    layout = file.choice("EDGE_WEIGHT_FORMAT", ("FULL_MATRIX", *TRIANGLES))
    values = file.stream("EDGE_WEIGHT_SECTION")
    indices, offset = TRIANGLES.get(layout, (None, 0))
    expected = size * (size - 1 if offset else size + 1) // 2 if indices else size * size
    if len(values) != expected:
        raise file.error(
            f"EDGE_WEIGHT_SECTION has {len(values)} numbers, but {layout} with DIMENSION {size} "
            f"needs {expected}"
        )
    if indices is None:
        return values.reshape(size, size)
    matrix = np.zeros((size, size))
    rows, columns = indices(size, offset)
    matrix[rows, columns] = matrix[columns, rows] = values
    return matrix


def _depot(file: Keywords, size: int) -> int:
    listed = file.stream("DEPOT_SECTION") if "DEPOT_SECTION" in file else ()
    depots = [node for node in listed if node != -1] or [1.0]
    if len(depots) > 1:
        raise file.error("DEPOT_SECTION lists several depots, which hybrid-vrp does not support")
    if not (depots[0].is_integer() and 1 <= depots[0] <= size):
        raise file.error(f"DEPOT_SECTION lists node {depots[0]:g}, outside 1 to {size}")
    return int(depots[0]) - 1
