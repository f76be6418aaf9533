"""Text files, workbooks, folders of them and data frames, as rows of cells."""

import csv
import io
import os
import re
import sys
import zipfile
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice, pairwise
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias, TypeGuard

from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

from hybrid_vrp.errors import InputError
from hybrid_vrp.files import StrPath
from hybrid_vrp.io.hints import Hints
from hybrid_vrp.io.limits import MAX_BYTES, MAX_CELLS, MAX_ROWS, check_limit
from hybrid_vrp.io.text import decode, read_bytes

if TYPE_CHECKING:
    from pandas import DataFrame

Source: TypeAlias = "StrPath | DataFrame"
Row = Sequence[Any]
# How much a row looks like the header. The separator that scores highest is the file's.
Score = Callable[[Row], float]

WORKBOOK_SUFFIXES = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
TABLE_SUFFIXES = (".csv", ".tsv", ".tab", ".txt", *WORKBOOK_SUFFIXES)
SEPARATORS = ",;\t|"
HEADER_WITHIN = 50  # rows from the top
# Where `cat plan.csv >> history.csv` has put a plan, whose spelling may differ from the rest's.
_PLAN_HEADER = b"date,route,sequence,"
_APPENDED_PLAN = re.compile(b"\n(?:\xef\xbb\xbf)?" + _PLAN_HEADER)


@dataclass(frozen=True)
class Sheet:
    """One table's rows, titles included. A text file's are split as they are asked for.

    Attributes
    ----------
    name
        What to call it in a message.
    names
        The names that it goes by, which may hold its date: the sheet's, the file's, the folder's.
    separator, encoding
        Of a text file.
    merged
        The top left and bottom right of each merged cell, as row and column.
    labels
        What to call each row, where that is not a count from `first_row`.
    """

    name: str
    rows: Iterator[Row]
    names: tuple[str, ...] = ()
    separator: str = ""
    encoding: str = ""
    first_row: int = 1
    merged: Sequence[tuple[tuple[int, int], tuple[int, int]]] = ()
    labels: Sequence[str] | None = field(default=None, repr=False)

    @property
    def expects_points(self) -> bool:
        """Whether it is of a kind that has decimal points: comma-separated, or a data frame."""
        return self.separator == "," or self.labels is not None


def source_name(source: Source) -> str:
    if isinstance(source, str | os.PathLike):
        return str(source)
    if hasattr(source, "to_numpy") and source.ndim == 2:
        return "the data frame"
    raise InputError(f"a table must be a path or a data frame, not {type(source).__name__}.")


def is_table(source: "Source | None") -> TypeGuard[Source]:
    if isinstance(source, str | os.PathLike):
        return Path(source).suffix.lower() not in (".json", ".vrp", ".sol")
    return source is not None


def open_files(source: Source, score: Score, hints: Hints) -> Iterator[list[Sheet]]:
    """The sheets of each file: of one, or of all the tables under a folder."""
    name = source_name(source)
    if not isinstance(source, str | os.PathLike):
        yield [_frame_sheet(source, name, score)]
        return
    for path in _tables_under(Path(source)) if os.path.isdir(source) else [Path(source)]:
        inner = path.relative_to(source).parent.parts
        names = (path.stem, "-".join((*inner, path.stem)))
        content = read_bytes(path)
        if path.suffix.lower() in WORKBOOK_SUFFIXES or content.startswith(b"PK\3\4"):
            yield _workbook_sheets(path, content, names, hints.get("sheet"))
        else:
            yield list(_text_sheets(path, content, names, score, hints.get("encoding")))


def _tables_under(folder: Path) -> list[Path]:
    """Hidden files and spreadsheets' lock files are left out."""
    paths = sorted(
        path
        for path in folder.rglob("*")
        if path.suffix.lower() in TABLE_SUFFIXES
        and path.is_file()
        and not any(part.startswith((".", "~$")) for part in path.relative_to(folder).parts)
    )
    if not paths:
        raise InputError(f"{folder}: the folder holds no table, such as a .csv or .xlsx file.")
    check_limit(folder, sum(path.stat().st_size for path in paths), MAX_BYTES, "bytes")
    return paths


def _frame_sheet(frame: "DataFrame", name: str, score: Score) -> Sheet:
    check_limit(name, len(frame), MAX_ROWS, "rows")
    labels = ["", *map(str, frame.index)]
    if any(score([level]) for level in frame.index.names if level not in frame.columns):
        frame = frame.reset_index(allow_duplicates=True)
    rows = [list(frame.columns), *frame.astype(object).fillna("").to_numpy().tolist()]
    return Sheet(name, iter(rows), labels=labels)


def _text_sheets(
    path: Path, content: bytes, names: tuple[str, ...], score: Score, encoding: str | None
) -> Iterator[Sheet]:
    check_limit(path, max(content.count(b"\n"), content.count(b"\r")), MAX_ROWS, "rows")
    starts = [match.start() + 1 for match in _APPENDED_PLAN.finditer(content)]
    first_row = 1
    for start, end in pairwise([0, *starts, len(content)]):
        piece = content[start:end]
        text, found = decode(piece, path, encoding)
        separator = _separator(text, score)
        check_limit(path, text.count(separator), MAX_CELLS, "cells")
        rows = _split(text, separator, path, first_row)
        yield Sheet(str(path), rows, names, separator, found, first_row)
        first_row += piece.count(b"\n")


def _reader(text: str, separator: str, strict: bool) -> Iterator[list[str]]:
    lines = io.StringIO(text, newline="")
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)


def _separator(text: str, score: Score) -> str:
    def fit(separator: str) -> float:
        best = 0.0
        for row in islice(_reader(text[:20_000], separator, strict=False), HEADER_WITHIN):
            if (best := max(best, score(row))) >= 3:
                break
        return best

    return max(filter(text[:20_000].__contains__, SEPARATORS), key=fit, default=",")


def _split(text: str, separator: str, path: Path, first_row: int) -> Iterator[Row]:
    number = first_row
    try:
        # Unless strict, a stray quote swallows the rows after it. Interning keeps a long file,
        # whose cells mostly repeat, in the processor's cache.
        for row in _reader(text, separator, strict=True):
            yield tuple(map(sys.intern, row))
            number += 1
    except csv.Error as error:
        raise InputError(
            f"{path}, row {number}: a cell opens with a quote but does not end with one, "
            "or is far too long."
        ) from error


def _workbook_sheets(
    path: Path, content: bytes, names: tuple[str, ...], only: str | None
) -> list[Sheet]:
    try:
        if zipfile.is_zipfile(io.BytesIO(content)):
            members = zipfile.ZipFile(io.BytesIO(content)).infolist()
            check_limit(path, sum(m.file_size for m in members), MAX_BYTES, "bytes unpacked")
        book = CalamineWorkbook.from_filelike(io.BytesIO(content))
        titles = [s.name for s in book.sheets_metadata if s.visible == SheetVisibleEnum.Visible]
        if only is not None:
            titles = [title for title in book.sheet_names if title.casefold() == only.casefold()]
        if not titles:
            listed = ", ".join(f'"{title}"' for title in book.sheet_names[:12])
            raise InputError(f'{path}: there is no sheet "{only or ""}" among {listed}.')
        sheets, cells, merges = [], 0, path.suffix.lower() != ".ods"
        for title in titles:
            sheet = book.get_sheet_by_name(title, load_merged_cells=merges)
            cells += sheet.total_height * sheet.total_width
            check_limit(path, cells, MAX_CELLS, "cells")
            name = f'{path}, sheet "{title}"' if len(book.sheet_names) > 1 else str(path)
            rows = iter(sheet.to_python(skip_empty_area=False))
            merged = sheet.merged_cell_ranges if merges else ()
            sheets.append(Sheet(name, rows, (title, *names), merged=merged))
    except (CalamineError, zipfile.BadZipFile, NotImplementedError, UnicodeError) as error:
        raise InputError(f"{path}: cannot read the workbook ({error}).") from error
    return sheets
