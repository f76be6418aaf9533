"""Cells as text, numbers, dates and times, however they are spelled. A doubt is an error."""

import datetime
import math
import re
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numpy as np

from hybrid_vrp.geometry import Floats, Ints
from hybrid_vrp.io.table import Column, Table
from hybrid_vrp.io.text import unescape

_BLANKS = ("", "-", "na", "n/a", "nan", "null", "none")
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
_EITHER_WAY = re.compile(r"[-+\u2212]?[1-9]\d{0,2}[.,]\d{3}")

_CLOCK = re.compile(
    r"(?:^|[\sT,]+)(\d\d?):(\d\d)(?::(\d\d))?[.,\d]*\s*([ap]m)?[\sA-Z\d:+-]*$", re.I
)
_FILLER = re.compile(r"\b(mon|tue|wed|thu|fri|sat|sun)[a-z]*|(?<=\d)(st|nd|rd|th)\b", re.I)
_CERTAIN_FORMATS = ["%Y %m %d"] + [
    f"{day_and_month} {year}"
    for day_and_month in ("%d %b", "%d %B", "%b %d", "%B %d")
    for year in ("%Y", "%y")
]
_SPREADSHEET_EPOCH = datetime.date(1899, 12, 30).toordinal()


def texts(table: Table, name: str, key: Callable[[str], Any] | None = None) -> Column:
    """A column as text, with its codes in the order of the sorted values."""

    def text(cell: Any) -> str:
        whole = isinstance(cell, float) and cell.is_integer()
        return str(int(cell)) if whole else unescape(str(cell))

    spelled = list(map(text, table[name].values))
    index = {value: code for code, value in enumerate(sorted(set(spelled), key=key))}
    codes = np.array([index[value] for value in spelled], dtype=np.int64)
    return Column(list(index), codes[table[name].codes])


def numbers(table: Table, name: str) -> Floats:
    """A column as numbers, with NaN for a blank."""
    column, mark = table[name], _decimal_mark(table, name)
    is_number, to_python = _NUMBER[mark].fullmatch, _TO_PYTHON[mark]

    def number(cell: Any) -> float:
        text = cell if isinstance(cell, str) else str(cell).replace(".", mark)
        if not is_number(text):
            return math.nan if text.lower() in _BLANKS else math.inf
        return float(text.translate(to_python))

    def cause(row: int) -> str:
        mixed = _NUMBER[_OTHER_MARK[mark]].fullmatch(str(column[row]))
        style = f" with a decimal {_MARK_NAMES[mark]}, as in the other rows" if mixed else ""
        return f'{name} must be a number{style}, not "{column[row]}"'

    values = column.map(number, float)
    table.refuse(np.isinf(values), cause)
    return values


def _decimal_mark(table: Table, name: str) -> str:
    """Settle the mark by the column's own numbers, then by the other columns' and the separator."""
    if mark := _proven_mark(table, name):
        return mark
    column = table[name]
    doubtful = [
        cell for cell in column.values if isinstance(cell, str) and _EITHER_WAY.fullmatch(cell)
    ]
    others = ("lat", "lon", "x", "y", "demand", "capacity") if doubtful else ()
    marks = {_proven_mark(table, other) for other in others} - {""}
    if len(marks) == 1:
        return marks.pop()
    if not table.expects_points or marks or any("," in cell for cell in doubtful):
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


def dates(table: Table, name: str) -> Ints:
    """A column as the ordinals of its dates, with 0 for a blank."""
    column = table[name]
    days = Column.of([_CLOCK.sub("", str(cell)) for cell in column.values])
    readings = days.map(_date_readings, np.int64)[column.codes]
    day_first, month_first = readings.T
    table.refuse(
        column.filled & ~readings.any(axis=1),
        lambda row: f'{name} must be a date such as 2026-03-16, not "{column[row]}"',
    )
    table.refuse(
        column.filled & _year_may_lead([text.strip() for text in days.values if text.strip()]),
        lambda row: f'"{column[row]}" may have its year first or last; write it with four digits',
    )
    only_day_first = (day_first > 0) & (month_first == 0)
    only_month_first = (month_first > 0) & (day_first == 0)
    if only_day_first.any():
        other = column[int(only_day_first.argmax())]
        table.refuse(
            only_month_first,
            lambda row: f'"{column[row]}" has the month first, but "{other}" has the day first',
        )
        return day_first
    if not only_month_first.any():
        table.refuse(
            day_first != month_first,
            lambda row: (
                f'nothing settles whether "{column[row]}" has the day or the month first; '
                f"write {datetime.date.fromordinal(day_first[row])} "
                f"or {datetime.date.fromordinal(month_first[row])}"
            ),
        )
    return month_first


def _year_may_lead(texts: list[str]) -> bool:
    """Whether dates such as 26-03-02 make as much sense with a two-digit year in front.

    The year is the part that varies least. Where that does not tell, only dashes leave a doubt.
    """
    if not texts or not all(re.fullmatch(r"\d\d[-/.]\d\d[-/.]\d\d", text) for text in texts):
        return False
    if not all(_date_readings(f"20{text}")[0] for text in texts):
        return False
    firsts, lasts = len({text[:2] for text in texts}), len({text[-2:] for text in texts})
    return firsts < lasts or (firsts == lasts and "-" in texts[0])


def _date_readings(text: str) -> tuple[int, int]:
    """The ordinal with the day first and with the month first; 0 where that is no date."""
    if re.fullmatch(r"[3-6]\d{4}([.,]\d+)?", text):  # a spreadsheet's count of days
        return (_SPREADSHEET_EPOCH + int(text[:5]),) * 2
    spaced = re.sub(r"^(\d{4})(\d\d)(\d\d)(\.0)?$", r"\1 \2 \3", _FILLER.sub("", text))
    words = " ".join(re.findall(r"\d+|[a-z]+", spaced.lower().replace("sept ", "sep ")))

    def read(*formats: str) -> int:
        for form in formats:
            with suppress(ValueError):
                return datetime.datetime.strptime(words, form).toordinal()
        return 0

    if certain := read(*_CERTAIN_FORMATS):
        return certain, certain
    day_first = read("%d %m %Y", "%d %m %y")
    return day_first, day_first if "." in text else read("%m %d %Y", "%m %d %y")


def times(table: Table, name: str) -> Floats:
    """A column of clock times as seconds, from the same origin in all rows; NaN for a blank."""
    column = table[name]

    def seconds(cell: Any) -> float:
        if not (clock := _CLOCK.search(str(cell))):
            return math.nan
        hour, minute, second = (int(part or 0) for part in clock.groups()[:3])
        if clock[4]:
            hour = hour % 12 + 12 * (clock[4].lower() == "pm")
        return 3600 * hour + 60 * minute + second

    values = column.map(seconds, float)
    table.refuse(
        column.filled & np.isnan(values),
        lambda row: f'{name} must be a time such as 08:30, not "{column[row]}"',
    )
    dated = column.map(lambda cell: bool(_CLOCK.sub("", str(cell))))
    if dated.any():
        values[dated] += 86400 * dates(table.select(dated), name)
    return values
