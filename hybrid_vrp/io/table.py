"""A CSV file, a workbook or a data frame as named columns of cells that know their rows."""

import csv
import io
import os
import sys
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice, pairwise
from operator import itemgetter
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
from numpy.typing import NDArray
from python_calamine import CalamineError, CalamineWorkbook

from hybrid_vrp.errors import InputError
from hybrid_vrp.files import StrPath
from hybrid_vrp.geometry import Ints
from hybrid_vrp.io.header import find_columns, is_header, meanings
from hybrid_vrp.io.text import read_bytes, read_text

if TYPE_CHECKING:
    from pandas import DataFrame

Source: TypeAlias = "StrPath | DataFrame"
Rows = list[Sequence[Any]]
Mask = NDArray[np.bool_]

WORKBOOK_SUFFIXES = (".xlsx", ".xlsm", ".xls", ".ods")
SEPARATORS = ",;\t|"
PADDING = " \t\r\n\0\u00a0\u200b\u202f\u3000\ufeff"  # what is invisible around a cell
HEADER_WITHIN = 50  # rows from the top


@dataclass(frozen=True)
class Column:
    """Row `i` holds `values[codes[i]]`, so that what repeats is parsed only once."""

    values: list[Any]
    codes: Ints

    @classmethod
    def of(cls, cells: Sequence[Any]) -> "Column":
        index = {value: code for code, value in enumerate(dict.fromkeys(cells))}
        return cls(list(index), np.fromiter(map(index.__getitem__, cells), np.int64, len(cells)))

    def __getitem__(self, row: int) -> Any:
        return self.values[self.codes[row]]

    def take(self, rows: Ints) -> list[Any]:
        return [self.values[code] for code in self.codes[rows].tolist()]

    def map(self, function: Callable[[Any], Any], dtype: type = bool) -> NDArray[Any]:
        """The result of `function` for each row."""
        return np.array(list(map(function, self.values)), dtype=dtype)[self.codes]

    def select(self, rows: Mask | Ints) -> "Column":
        used, codes = np.unique(self.codes[rows], return_inverse=True)
        return Column([self.values[code] for code in used.tolist()], codes)

    @property
    def filled(self) -> Mask:
        return self.map(lambda value: value != "")


@dataclass(frozen=True)
class Table:
    """Cells by column name. They are stripped text, or the numbers and dates of a typed source.

    Attributes
    ----------
    labels
        What to call each row in a message.
    unknown
        The titles that stand for no known column.
    expects_points
        Whether the source is of a kind that has decimal points: comma-separated, or a data frame.
    """

    name: str
    columns: dict[str, Column]
    labels: NDArray[Any]
    unknown: list[str]
    expects_points: bool

    def __len__(self) -> int:
        return len(self.labels)

    def __contains__(self, name: str) -> bool:
        return name in self.columns

    def __getitem__(self, name: str) -> Column:
        """The column of that name, which is blank if the table lacks it."""
        return self.columns.get(name) or Column([""], np.zeros(len(self), dtype=np.int64))

    def select(self, rows: Mask) -> "Table":
        if rows.all():
            return self
        columns = {name: column.select(rows) for name, column in self.columns.items()}
        return replace(self, columns=columns, labels=self.labels[rows])

    def require(self, name: str, *alternatives: str) -> str:
        """The first of these columns that the table has."""
        for present in filter(self.__contains__, (name, *alternatives)):
            return present
        others = ", ".join(f'"{title}"' for title in self.unknown[:8])
        hint = f' (if it is among {others}, give it the title "{name}")' if others else ""
        raise InputError(f"{self.name}: there is no {name} column{hint}.")

    def refuse(self, faulty: Mask, cause: str | Callable[[int], str]) -> None:
        """Raise an `InputError` for the first faulty row, if there is one."""
        if faulty.any():
            row = int(faulty.argmax())
            raise self.error(row, cause if isinstance(cause, str) else cause(row))

    def error(self, row: int, cause: str) -> InputError:
        return InputError(f"{self.name}, row {self.labels[row]}: {cause}.")


def read_table(source: Source, wanted: Collection[str]) -> Table:
    """Read the `wanted` columns that `source` has. A header further down starts a new layout."""
    expects_points = False
    if isinstance(source, str | os.PathLike):
        name = str(source)
        if Path(source).suffix.lower() in WORKBOOK_SUFFIXES:
            rows = _sheet_rows(source)
        else:
            rows, separator = _text_rows(source)
            expects_points = separator == ","
        labels = np.arange(1, len(rows) + 1)
    elif hasattr(source, "to_numpy") and source.ndim == 2:
        name, frame, expects_points = "the data frame", source, True
        if any(meanings(level) for level in frame.index.names if level not in frame.columns):
            frame = frame.reset_index(allow_duplicates=True)
        rows = [list(frame.columns), *frame.astype(object).fillna("").to_numpy().tolist()]
        labels = np.array(["", *map(str, source.index)])
    else:
        raise InputError(f"a table must be a path or a data frame, not {type(source).__name__}.")

    cells: dict[str, list[Any]] = {}
    kept: list[int] = []
    starts = _header_rows(rows, name)
    for start, end in pairwise([*starts, len(rows)]):
        positions = find_columns(rows[start], wanted, name)
        body = _even_rows(rows[start:end], labels[start:end], name)
        for column in cells.keys() | positions.keys():
            block = map(itemgetter(positions[column]), body) if column in positions else None
            cells.setdefault(column, [""] * len(kept)).extend(block or [""] * len(body))
        kept.extend(range(start + 1, end))
    unknown = [str(title) for title in rows[starts[0]] if title and not meanings(title)]
    columns = {column: _stripped(Column.of(values)) for column, values in cells.items()}
    return Table(name, columns, labels[kept], unknown, expects_points)


def _stripped(column: Column) -> Column:
    values = [value.strip(PADDING) if isinstance(value, str) else value for value in column.values]
    return Column(values, column.codes)


def _text_rows(path: StrPath) -> tuple[Rows, str]:
    text = read_text(path)

    def split(text: str, separator: str, strict: bool) -> Iterator[list[str]]:
        lines = io.StringIO(text, newline="")
        return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)

    def fit(separator: str) -> int:
        top = islice(split(text[:20_000], separator, strict=False), HEADER_WITHIN)
        return max(map(_count_titles, top), default=0)

    separator = max(SEPARATORS, key=fit)
    rows: Rows = []
    try:
        # Unless strict, a stray quote swallows the rows after it. Interning keeps a long file,
        # whose cells mostly repeat, in the processor's cache.
        rows.extend(tuple(map(sys.intern, row)) for row in split(text, separator, strict=True))
    except csv.Error as error:
        raise InputError(
            f"{path}, row {len(rows) + 1}: a cell opens with a quote but does not end with one."
        ) from error
    return rows, separator


def _sheet_rows(path: StrPath) -> Rows:
    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(read_bytes(path)))
        sheets: dict[str, Rows] = {
            name: list(
                book.get_sheet_by_name(name, load_merged_cells=False).to_python(
                    skip_empty_area=False
                )
            )
            for name in book.sheet_names
        }
    except CalamineError as error:
        raise InputError(f"{path}: cannot read the workbook ({error}).") from error
    tables = [name for name, rows in sheets.items() if any(map(is_header, rows[:HEADER_WITHIN]))]
    if len(tables) > 1:
        raise InputError(
            f'{path}: sheets "{tables[0]}" and "{tables[1]}" both list stops; keep only one.'
        )
    return sheets[(tables or book.sheet_names)[0]]


def _count_titles(row: Sequence[Any]) -> int:
    return sum(bool(meanings(cell)) for cell in row)


def _header_rows(rows: Rows, name: str) -> list[int]:
    top = range(min(len(rows), HEADER_WITHIN))
    first = next((i for i in top if is_header(rows[i])), None)
    if first is None:  # the nearest thing to a header lets the caller say which column is missing
        first = max(top, key=lambda i: _count_titles(rows[i]), default=None)
        if first is None or not _count_titles(rows[first]):
            raise InputError(f"{name}: no row holds column titles such as stop, lat and lon.")
    # A later header is a copy of the first, or that of an appended plan.
    leads = {"date", "\ufeffdate", rows[first][0], f"\ufeff{rows[first][0]}"} - {""}
    copies = (i for i, row in enumerate(rows) if row == rows[first] or (row and row[0] in leads))
    return [first, *(i for i in copies if i > first and is_header(rows[i]))]


def _even_rows(rows: Rows, labels: NDArray[Any], name: str) -> Rows:
    """The rows under the header in `rows[0]`, each at least as long as it."""
    width = len(rows[0])
    for i in np.flatnonzero(np.fromiter(map(len, rows), np.int64) != width).tolist():
        if any(cell.strip() for cell in rows[i][width:]):
            raise InputError(
                f"{name}, row {labels[i]}: there are {len(rows[i])} cells under {width} titles; "
                "a cell that holds the separator needs quotes around it."
            )
        if len(rows[i]) == 1 and max(map(rows[i][0].count, SEPARATORS)) >= 4:
            raise InputError(f"{name}, row {labels[i]}: the separator is not that of the titles.")
        rows[i] = (*rows[i], *[""] * (width - len(rows[i])))
    return rows[1:]
