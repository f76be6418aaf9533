"""Reading distances and durations between stops: a square table, a list of pairs, or OSRM's."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import chain, islice
from typing import Any, Literal

import numpy as np

from hybrid_vrp.errors import InputError
from hybrid_vrp.geometry import Floats
from hybrid_vrp.io.hints import Hints
from hybrid_vrp.io.layout import PADDING, own_hints, read_table
from hybrid_vrp.io.limits import MAX_MATRIX_STOPS, check_limit
from hybrid_vrp.io.sheets import HEADER_WITHIN, Row, Sheet, Source, open_files, source_name
from hybrid_vrp.io.table import Table
from hybrid_vrp.io.times import spelled_duration
from hybrid_vrp.io.titles import PAIRS
from hybrid_vrp.io.units import LENGTHS, TIMES, choices, unit_of
from hybrid_vrp.io.values import LARGEST, decimal_mark, is_blank, near, number_reader, text, texts

Kind = Literal["distances", "durations"]
KINDS: tuple[Kind, Kind] = ("distances", "durations")
UNITS = {"distances": LENGTHS, "durations": TIMES}
SAMPLE_CELLS = 20_000  # of a square table, that settle its decimal mark


@dataclass(frozen=True)
class Travel:
    """What a file says of the ways between `ids`, from row to column.

    Attributes
    ----------
    matrices
        By kind. Where the file gives no way, a cell is NaN.
    stated
        The kinds whose unit is known. Those are in kilometres and minutes.
    """

    name: str
    ids: Sequence[str]
    matrices: dict[Kind, Floats]
    stated: set[Kind] = field(default_factory=set)

    def complete(self, kind: Kind) -> Floats:
        """The matrix of that kind, or an error that names a pair which it lacks."""
        if kind not in self.matrices:
            other = KINDS[kind == "distances"]
            raise InputError(f"{self.name}: this holds no {kind}; give it as --{other}.")
        if kind == "durations" and kind not in self.stated:
            raise InputError(
                f"{self.name}: nothing says in what unit the durations are; "
                f"give --unit durations={choices(TIMES)}."
            )
        matrix = self.matrices[kind]
        np.fill_diagonal(matrix, 0)
        if (lacking := np.isnan(matrix)).any():
            source, target = divmod(int(lacking.argmax()), len(matrix))
            more = f", nor for {count - 1:,} other pairs" if (count := lacking.sum()) > 1 else ""
            raise InputError(
                f'{self.name}: there is no {kind[:-1]} from "{self.ids[source]}" '
                f'to "{self.ids[target]}"{more}.'
            )
        return matrix


def read_matrix(source: Source, kind: Kind, ids: Sequence[str] | None, hints: Hints) -> Travel:
    """The ways between `ids`, or between all of the file's. A bare number is of that `kind`."""
    if not isinstance(source, str | os.PathLike):
        source = _with_ids_in_a_column(source)
    sheets = list(chain.from_iterable(open_files(source, _score, hints)))
    tops = [list(islice(sheet.rows, HEADER_WITHIN)) for sheet in sheets]
    words = PAIRS.with_hints(own_hints(hints, PAIRS))
    if any({"from", "to"} <= words.names(row) for top in tops for row in top):
        return _read_pairs(source, kind, ids, hints)
    squares = [pair for pair in zip(sheets, tops, strict=True) if _header(pair[1]) is not None]
    named = [pair for pair in squares if kind in _kinds_named(pair[0])]
    if len(named or squares) != 1:
        cause = "no row lists the ids of the stops, and none has the titles from and to"
        if squares:
            cause = f'several sheets hold a matrix; give the right one the name "{kind}"'
        raise InputError(f"{source_name(source)}: {cause}.")
    return _read_square(*(named or squares)[0], kind, ids, hints)


def _with_ids_in_a_column(frame: Any) -> Any:
    """A square data frame has the ids of its rows in its index."""
    source_name(frame)  # refuses what is no frame
    if set(map(str, frame.index)).isdisjoint(map(str, frame.columns)):
        return frame
    return frame.rename_axis(index=frame.index.name or "from/to").reset_index()


def _score(row: Row) -> float:
    return sum(map(bool, row[1:4])) + (len(row) > 1)


def _kinds_named(sheet: Sheet) -> set[str]:
    return PAIRS.with_hints({}).names(sheet.names[:1])


def _header(top: list[Row]) -> int | None:
    return next((i for i, row in enumerate(top) if sum(cell != "" for cell in row[1:]) > 1), None)


def _caption(kind: Kind, titles: list[Any], corner: str) -> str:
    """What may state a square table's unit. A stray "m" in a name or a title does not."""
    words = PAIRS.with_hints({})
    parts = [
        title if kind in words.meanings(title) else " ".join(re.findall(r"\((\w+)\)", title[:200]))
        for title in map(str, titles)
    ]
    return " ".join([*filter(None, parts), corner])


def _id(cell: Any) -> str:
    return text(cell.strip(PADDING) if isinstance(cell, str) else cell)


def _read_square(
    sheet: Sheet, top: list[Row], kind: Kind, ids: Sequence[str] | None, hints: Hints
) -> Travel:
    start = _header(top) or 0
    header = list(map(_id, top[start]))
    if top[start + 1 :] and top[start + 1][len(header) : len(header) + 1] not in ((), [], ("",)):
        header.insert(0, "")  # the corner was left out
    side = min(
        (next(i for i, c in enumerate(r) if c != "") for r in top[start:] if any(r)), default=0
    )
    columns = {stop: i for i, stop in enumerate(header) if stop and i > side}
    if len(columns) < sum(map(bool, header[side + 1 :])):
        twice = next(s for i, s in enumerate(header) if s and i > side and columns[s] != i)
        raise InputError(
            f'{sheet.name}: "{twice}" heads two columns; a matrix needs the stops\' ids.'
        )
    ids = list(columns) if ids is None else ids
    check_limit(sheet.name, len(ids) - 1, MAX_MATRIX_STOPS, "stops in a matrix")
    _require_ids(sheet.name, "column", ids, columns)
    places, nodes = [columns[stop] for stop in ids], {stop: i for i, stop in enumerate(ids)}

    sample = [cell for row in top[start + 1 :] for cell in row[side + 1 :]][:SAMPLE_CELLS]
    sample = [cell.strip(PADDING) if isinstance(cell, str) else cell for cell in sample]
    parse = _CellReader(Table.of_cells(sheet, kind, sample, "", hints), kind)
    matrix, seen = np.full((len(ids), len(ids)), np.nan), set()
    rows = chain(top[start + 1 :], sheet.rows)
    for number, row in enumerate(rows, start=sheet.first_row + start + 1):
        stop = _id(row[side]) if len(row) > side else ""
        if stop not in nodes or (stop not in seen and list(map(_id, row[:9])) == header[:9]):
            continue
        if stop in seen or any(_id(cell) for cell in row[len(header) :]):
            fault = "is listed twice" if stop in seen else "has more cells than there are ids"
            raise InputError(f'{sheet.name}, row {number}: "{stop}" {fault}.')
        seen.add(stop)
        cells = (*row, *[""] * (len(header) - len(row)))
        values = matrix[nodes[stop]] = parse([cells[place] for place in places])
        values[nodes[stop]] = 0  # whatever marks the diagonal
        for node in np.flatnonzero((values < 0) | (values > LARGEST)).tolist():
            raise InputError(
                f'{sheet.name}, row {number}: the {kind[:-1]} from "{stop}" to "{ids[node]}" '
                f'must be a number of 0 or more, not "{cells[places[node]]}".'
            )
    _require_ids(sheet.name, "row", ids, seen)
    size = parse.unit(_caption(kind, [*sheet.names[:1], *chain(*top[:start])], header[side]))
    return Travel(
        sheet.name, ids, {kind: _mirrored(matrix) * (size or 1)}, {kind} if size else set()
    )


class _CellReader:
    """Turns cells that are spelled like a column of `table` into numbers: inf for what is none."""

    def __init__(self, table: Table, kind: Kind, column: str = "") -> None:
        self.kind, self.hints, cells = kind, table.hints, table[column or kind].values
        self.spelled = kind == "durations" and any(spelled_duration(c) >= 0 for c in cells[:100])
        self.mark = "." if self.spelled else decimal_mark(table, column or kind)
        self.number = number_reader(self.mark)
        self.plain = re.compile(rf"[\d\n{self.mark}]*").fullmatch

    def __call__(self, cells: list[Any]) -> Floats:
        try:  # most rows hold bare digits, which NumPy reads many times faster
            if not self.spelled and self.plain(joined := "\n".join(cells)):
                return np.array(joined.replace(",", ".").split("\n"), float).reshape(len(cells))
        except (TypeError, ValueError):
            pass
        return np.array([self.one(cell) for cell in cells], dtype=float)

    def one(self, cell: Any) -> float:
        cell = cell.strip(PADDING) if isinstance(cell, str) else cell
        if is_blank(cell) or str(cell).lower() in ("inf", "infinity"):
            return np.nan
        if self.spelled and cell not in (0, "0"):
            return np.nan_to_num(spelled_duration(cell), nan=np.inf)
        return self.number(cell)

    def unit(self, title: str) -> float | None:
        return 1.0 if self.spelled else unit_of(self.kind, title, UNITS[self.kind], self.hints)


def _read_pairs(source: Source, kind: Kind, ids: Sequence[str] | None, hints: Hints) -> Travel:
    table = read_table(source, PAIRS, PAIRS.patterns, hints, (("from",), ("to",)))
    columns: dict[Kind, str] = {each: each for each in KINDS if each in table}
    if not columns and "value" not in table:
        raise table.missing(kind)
    columns = columns or {kind: "value"}
    table = table.select(table["from"].filled & table["to"].filled)
    ends = texts(table, "from"), texts(table, "to")
    listed = dict.fromkeys([*ends[0].values, *ends[1].values])
    ids = list(listed) if ids is None else ids
    check_limit(table.name, len(ids) - 1, MAX_MATRIX_STOPS, "stops in a matrix")
    _require_ids(table.name, "row", ids, listed)
    nodes = {stop: node for node, stop in enumerate(ids)}
    sources, targets = (end.map(lambda stop: nodes.get(stop, -1), np.int64) for end in ends)
    wanted = (sources >= 0) & (targets >= 0) & (sources != targets)
    travel = Travel(table.name, ids, {})
    for each, column in columns.items():
        parse = _CellReader(table, each, column)
        values = parse(table[column].values)[table[column].codes]
        matrix = np.full((len(ids), len(ids)), np.nan)
        matrix[sources[wanted], targets[wanted]] = values[wanted]
        for row in np.flatnonzero(wanted & ((values < 0) | (values > LARGEST))).tolist():
            cell = table[column][row]
            raise table.error(row, f'the {each[:-1]} must be a number of 0 or more, not "{cell}"')
        for row in np.flatnonzero(
            wanted & (np.abs(matrix[sources, targets] - values) > 0)
        ).tolist():
            pair = f'from "{ends[0][row]}" to "{ends[1][row]}"'
            raise table.error(row, f"a later row gives another {each[:-1]} {pair}")
        if size := parse.unit(table.title(column)):
            travel.stated.add(each)
        has_null = np.isnan(values[wanted]).any()
        travel.matrices[each] = (matrix if has_null else _mirrored(matrix)) * (size or 1)
    return travel


def _mirrored(matrix: Floats) -> Floats:
    """A table that gives every pair in just one direction means it for both."""
    np.fill_diagonal(matrix, 0)
    lacking = np.isnan(matrix)
    if len(matrix) > 2 and (lacking ^ lacking.T).sum() == matrix.size - len(matrix):
        return np.fmax(matrix, matrix.T)
    return matrix


def _require_ids(name: str, what: str, ids: Sequence[str], listed: Any) -> None:
    if lacking := [stop for stop in ids if stop not in listed]:
        more = f", nor for {len(lacking) - 1:,} other stops" if lacking[1:] else ""
        raise InputError(
            f'{name}: there is no {what} for "{lacking[0]}"{more}{near(lacking[0], listed)}.'
        )
