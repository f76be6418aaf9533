"""Reading VRPLIB problems and solutions.

Problems are parsed here because the vrplib package drops the node numbers of a section's rows,
does not check their count, and knows only two matrix layouts.
"""

import math
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import numpy as np
from vrplib.parse import parse_solution

from hybrid_vrp.errors import InputError
from hybrid_vrp.files import StrPath
from hybrid_vrp.geometry import Floats, Rounding
from hybrid_vrp.io.text import read_text
from hybrid_vrp.problem import Fleet, Problem

KEYWORDS = {
    *("NAME", "COMMENT", "TYPE", "DIMENSION", "CAPACITY", "VEHICLES", "DISTANCE", "SERVICE_TIME"),
    *("EDGE_WEIGHT_TYPE", "EDGE_WEIGHT_FORMAT", "NODE_COORD_TYPE", "DISPLAY_DATA_TYPE"),
    *("NODE_COORD_SECTION", "DISPLAY_DATA_SECTION", "EDGE_WEIGHT_SECTION"),
    *("DEMAND_SECTION", "SERVICE_TIME_SECTION", "DEPOT_SECTION"),
}
# What the keywords and problem types that hold these words ask for.
CONSTRAINTS = {
    "TIME_WINDOW|TW$": "time windows",
    "CAPACITY_SECTION|VEHICLES_.*COST|^HF?VRP": "a mixed fleet",
    "BACKHAUL|VRPB": "backhauls",
    "PICKUP|PDP": "pickups",
    "VEHICLES_DEPOT|^MD": "several depots",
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
    """Routes as node numbers of the problem, and the cost that the file states."""

    routes: list[list[int]]
    cost: float | None


def read_solution(path: StrPath) -> Solution:
    """Read a VRPLIB `.sol` file."""
    # vrplib knows "Route" in this case only, and splits at spaces only.
    text = re.sub(r"(?i)\broute\b", "Route", re.sub(r"[^\S\r\n]", " ", read_text(path)))
    try:
        solution = parse_solution(text)
        cost = float(solution["cost"]) if "cost" in solution else None
    except (ValueError, IndexError) as error:
        raise InputError(
            f'{path}: lines must read like "Route #1: 4 2 7" or "Cost 784" ({error}).'
        ) from error
    if not any(solution["routes"]):
        raise InputError(f'{path}: there is no line like "Route #1: 4 2 7".')
    return Solution([route for route in solution["routes"] if route], cost)


def read_vrplib(path: StrPath, rounding: Rounding | None) -> Problem:
    """The depot becomes node 0, and the customers 1..n in the order of their numbers."""
    file = _File.read(path)
    size = file.count("DIMENSION")
    if size is None:
        raise file.error("DIMENSION is missing")
    explicit = file.choice("EDGE_WEIGHT_TYPE", ("EUC_2D", "EXPLICIT")) == "EXPLICIT"
    matrix = _matrix(file, size) if explicit else None
    if not explicit and "EDGE_WEIGHT_SECTION" in file.entries:
        raise file.error("EDGE_WEIGHT_SECTION needs EDGE_WEIGHT_TYPE : EXPLICIT")
    coordinates = file.by_node("NODE_COORD_SECTION", size, 2, required=not explicit)
    if coordinates is None:
        coordinates = file.by_node("DISPLAY_DATA_SECTION", size, 2)
    capacity = file.number("CAPACITY")
    demands = file.by_node("DEMAND_SECTION", size, 1, required=capacity is not None)

    depot = _depot(file, size)
    order = np.append(depot, np.delete(np.arange(size), depot))
    service_times = file.by_node("SERVICE_TIME_SECTION", size, 1)
    if service_times is None:
        service_times = np.full((size, 1), file.number("SERVICE_TIME", least=0) or 0.0)
        service_times[depot] = 0
    is_tour = file.word("TYPE") in ("TSP", "ATSP")
    fleet = Fleet(
        capacity, file.count("VEHICLES") or int(is_tour) or None, False, file.number("DISTANCE")
    )
    try:
        return Problem(
            None if coordinates is None else coordinates[order],
            None if demands is None else demands[order, 0],
            fleet,
            matrix=None if matrix is None else matrix[np.ix_(order, order)],
            rounding=rounding or ("none" if explicit else "nearest"),
            service_times=service_times[order, 0],
            name=Path(path).stem,
        )
    except InputError as error:
        raise InputError(f"{path}: {error}") from error


@dataclass
class _File:
    """The lines of each keyword, with their numbers."""

    path: StrPath
    entries: dict[str, list[tuple[int, str]]] = field(default_factory=dict)

    @classmethod
    def read(cls, path: StrPath) -> "_File":
        file, keyword = cls(path), ""
        for number, line in enumerate(map(str.strip, read_text(path).splitlines()), start=1):
            if not line or line.startswith("#"):
                continue
            if line.rstrip("\x1a").upper() in ("EOF", ""):
                break
            match = _KEYWORD_LINE.match(line)
            word = match[1].upper() if match else ""
            if match and (":" in line or word in KEYWORDS or word.endswith("_SECTION")):
                keyword, line = word, match[2]
                if keyword in file.entries and keyword != "COMMENT":
                    raise file.error(f"{keyword} is given twice", number)
                file.entries[keyword] = []
            elif not keyword.endswith("_SECTION"):
                raise file.error(
                    f'"{line[:40]}" is not VRPLIB (name a table of orders .csv)', number
                )
            if line:
                file.entries[keyword].append((number, line))
        file.refuse_unsupported()
        return file

    def refuse_unsupported(self) -> None:
        unknown = [keyword for keyword in self.entries if keyword not in KEYWORDS]
        kind = self.word("TYPE")
        if kind not in ("", "CVRP", "VRP", "ACVRP", "DCVRP", "DVRP", "TSP", "ATSP"):
            unknown.append(f"TYPE {kind}")
        for name in unknown:
            for pattern, meaning in CONSTRAINTS.items():
                if re.search(pattern, name.removeprefix("TYPE ")):
                    raise self.error(
                        f"{name} asks for {meaning}, which hybrid-vrp does not support"
                    )
        if unknown:
            raise self.error(f"{unknown[0]} is not supported")

    def error(self, cause: str, line: int | None = None) -> InputError:
        return InputError(f"{self.path}{f', line {line}' if line else ''}: {cause}.")

    def word(self, keyword: str) -> str:
        return "".join(text for _, text in self.entries.get(keyword, ())).upper()

    def choice(self, keyword: str, choices: tuple[str, ...]) -> str:
        word = self.word(keyword)
        if word not in choices:
            found = f"{keyword} {word} is not supported" if word else f"{keyword} is missing"
            raise self.error(f"{found}; it can be {', '.join(choices)}")
        return word

    def number(self, keyword: str, least: float = math.ulp(0)) -> float | None:
        if keyword not in self.entries:
            return None
        values = self.stream(keyword)
        if len(values) != 1 or values[0] < least:
            rule = "above 0" if least else "of 0 or more"
            raise self.error(f'{keyword} must be a number {rule}, not "{self.word(keyword)}"')
        return float(values[0])

    def count(self, keyword: str) -> int | None:
        value = self.number(keyword)
        if value is not None and not value.is_integer():
            raise self.error(f"{keyword} must be a whole number, not {value}")
        return None if value is None else int(value)

    def rows(self, keyword: str) -> list[Floats]:
        if keyword not in self.entries:
            raise self.error(f"{keyword} is missing")
        rows = []
        for number, text in self.entries[keyword]:
            try:
                rows.append(np.asarray_chkfinite(text.split(), dtype=np.float64))
            except ValueError as error:
                raise self.error(f'{keyword} needs numbers, not "{text[:40]}"', number) from error
        return rows

    def stream(self, keyword: str) -> Floats:
        """A keyword's numbers, wherever its lines break."""
        return np.concatenate([np.empty(0), *self.rows(keyword)])

    def by_node(self, keyword: str, size: int, width: int, required: bool = False) -> Floats | None:
        """A section's values in the order of the node numbers that start its lines."""
        if keyword not in self.entries and not required:
            return None
        found: dict[float, Floats] = {}
        for row, (line, _) in zip(self.rows(keyword), self.entries[keyword], strict=True):
            node = row[0]
            if len(row) != width + 1:
                raise self.error(
                    f"{keyword} needs {width + 1} numbers a line, not {len(row)}", line
                )
            if not (node.is_integer() and 1 <= node <= size):
                raise self.error(f"{keyword} lists node {node:g}, outside 1 to {size}", line)
            if node in found:
                raise self.error(f"{keyword} lists node {node:g} twice", line)
            if width == 1 and row[1] < 0:
                raise self.error(f"{keyword} needs 0 or more, not {row[1]:g}", line)
            found[node] = row[1:]
        for missing in (node for node in range(1, size + 1) if node not in found):
            raise self.error(f"{keyword} lacks node {missing}, though DIMENSION is {size}")
        return np.array([found[node] for node in range(1, size + 1)])


def _matrix(file: _File, size: int) -> Floats:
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


def _depot(file: _File, size: int) -> int:
    listed = file.stream("DEPOT_SECTION") if "DEPOT_SECTION" in file.entries else ()
    depots = [node for node in listed if node != -1] or [1.0]
    if len(depots) > 1:
        raise file.error("DEPOT_SECTION lists several depots, which hybrid-vrp does not support")
    if not (depots[0].is_integer() and 1 <= depots[0] <= size):
        raise file.error(f"DEPOT_SECTION lists node {depots[0]:g}, outside 1 to {size}")
    return int(depots[0]) - 1
