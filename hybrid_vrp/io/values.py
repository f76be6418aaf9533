"""Cells as text and numbers, however they are spelled. A doubt is an error."""

import math
import re
import unicodedata
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from hybrid_vrp.geometry import Floats
from hybrid_vrp.io.header import spelling
from hybrid_vrp.io.table import Column, Mask, Table
from hybrid_vrp.io.text import unescape

LARGEST = 1e15
_BLANKS = ("", "-", "na", "n/a", "#n/a", "nan", "null", "none")
_YES = {"yes", "y", "true", "1", "x", "ja", "oui", "si", "sí", "wahr", "vrai", "waar"}
_NO = {"no", "n", "false", "0", "nee", "nein", "non", "falsch", "faux", "onwaar"}
# Columns whose cells may look like numbers, yet say nothing of the decimal mark.
_NOT_NUMBERS = {
    *("date", "route", "stop", "vehicle", "zone", "name", "pinned", "barred"),
    *("arrival", "window", "window_start", "window_end", "shift", "shift_start", "shift_end"),
    *("from", "to"),
}
_GROUPING = " \u00a0\u202f'\u2019"
_MARK_NAMES = {".": "point", ",": "comma"}
_OTHER_MARK = {".": ",", ",": "."}
_NUMBER = {
    mark: re.compile(
        rf"[-+\u2212]?(?=[{mark}]?\d)(\d*|[1-9]\d{{0,2}}([{other}{_GROUPING}]\d{{3}})+)"
        rf"([{mark}]\d*)?([eE][-+]?\d+)?"
    )
    for mark, other in _OTHER_MARK.items()
}
_TO_PYTHON = {
    mark: str.maketrans(f"{mark}\u2212", ".-", other + _GROUPING)
    for mark, other in _OTHER_MARK.items()
}
_NARROW = {0xFEE0 + code: code for code in range(0x21, 0x7F)}  # from full-width digits and signs
_EITHER_WAY = re.compile(r"[-+\u2212]?[1-9]\d{0,2}[.,]\d{3}")


def text(cell: Any) -> str:
    """A cell as an id: one id has one spelling, whichever way its accents were stored."""
    if isinstance(cell, float) and cell.is_integer():
        return str(int(cell))
    return unicodedata.normalize("NFC", unescape(str(cell)))


def texts(table: Table, name: str, key: Callable[[str], Any] | None = None) -> Column:
    """A column as text, with its codes in the order of the sorted values."""

    spelled = list(map(text, table[name].values))
    index = {value: code for code, value in enumerate(sorted(set(spelled), key=key))}
    codes = np.array([index[value] for value in spelled], dtype=np.int64)
    return Column(list(index), codes[table[name].codes])


def numbers(table: Table, name: str) -> Floats:
    """A column as numbers, with NaN for a blank."""
    values = np.full(len(table), np.nan)
    if name in table:
        for rows, alike in table.by_style():
            values[rows] = _numbers(alike, name)
    return values


def amounts(table: Table, name: str) -> Floats:
    """A column as numbers of 0 or more, with NaN for a blank."""
    values = numbers(table, name)
    table.refuse(
        values < 0, lambda row: f"{table.called(name)} must be 0 or more, not {table[name][row]}"
    )
    table.refuse(
        values > LARGEST, lambda row: f"{table.called(name)} is too large, at {table[name][row]}"
    )
    return values


def is_blank(cell: Any) -> bool:
    return isinstance(cell, str) and cell.lower() in _BLANKS


def says_no(cell: Any) -> bool:
    return is_blank(cell) or text(cell).lower() in _NO


def answers(table: Table, name: str, blank: bool) -> Mask:
    """A column of yes and no."""
    column = table[name]
    yes, no = column.map(lambda cell: text(cell).lower() in _YES), column.map(says_no)
    table.refuse(~yes & ~no, lambda row: f'{name} must be yes or no, not "{column[row]}"')
    return np.where(column.map(is_blank), blank, yes)


def number_reader(mark: str) -> Callable[[Any], float]:
    """A function from a cell to its number: NaN for a blank, and infinity for anything else."""
    is_number, to_python = _NUMBER[mark].fullmatch, _TO_PYTHON[mark]

    def number(cell: Any) -> float:
        text = cell if isinstance(cell, str) else str(cell).replace(".", mark)
        if not text.isascii():
            text = text.translate(_NARROW)
        if not is_number(text):
            return math.nan if text.lower() in _BLANKS else math.inf
        return float(text.translate(to_python))

    return number


def _numbers(table: Table, name: str) -> Floats:
    column, mark = table[name], decimal_mark(table, name)

    def cause(row: int) -> str:
        mixed = _NUMBER[_OTHER_MARK[mark]].fullmatch(str(column[row]))
        style = f" with a decimal {_MARK_NAMES[mark]}, as in the other rows" if mixed else ""
        return f'{table.called(name)} must be a number{style}, not "{column[row]}"'

    values = column.map(number_reader(mark), float)
    table.refuse(np.isinf(values), cause)
    return values


def decimal_mark(table: Table, name: str) -> str:
    """Settle the mark by the column's own numbers, then by the other columns' and the separator."""
    if mark := _proven_mark(table, name):
        return mark
    column = table[name]
    doubtful = [
        cell for cell in column.values if isinstance(cell, str) and _EITHER_WAY.fullmatch(cell)
    ]
    others = table.columns.keys() - _NOT_NUMBERS if doubtful else ()
    marks = {_proven_mark(table, other) for other in others} - {""}
    if len(marks) == 1:
        return marks.pop()
    if not table.part().sheet.expects_points or marks or any("," in cell for cell in doubtful):
        table.refuse(
            column.map(set(doubtful).__contains__),
            lambda row: (
                f'{name} "{column[row]}" could have decimals or be in thousands; '
                f"write {column[row]}0 or {re.sub('[.,]', '', column[row])}"
            ),
        )
    return "."


def _proven_mark(table: Table, name: str) -> str:
    """The decimal mark of the first number that can be read in one way only, or ""."""
    for cell in table[name].values:
        if isinstance(cell, str) and ("." in cell or "," in cell):
            marks = [mark for mark, pattern in _NUMBER.items() if pattern.fullmatch(cell)]
            if len(marks) == 1:
                return marks[0]
            if marks and name in ("lat", "lon"):  # degrees never run into thousands
                return "." if "." in cell else ","
    return ""


def near(stop: str, listed: Iterable[str]) -> str:
    """A remark on an id among `listed` that differs from `stop` only as retyping makes it."""
    twin = next((other for other in listed if loosely(other) == loosely(stop)), None)
    return "" if twin is None else f' (there is "{twin}", but ids must be the same text)'


def loosely(stop: str) -> str:
    return spelling(stop).lstrip("0")
