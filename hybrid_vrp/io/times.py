"""Cells as times of day, spans of the day and durations, in minutes. A doubt is an error."""

import datetime
import math
import re
from typing import Any

import numpy as np

from hybrid_vrp.geometry import Floats
from hybrid_vrp.io.dates import CLOCK, LONGEST_DATE, dates, without_time
from hybrid_vrp.io.hints import Hints
from hybrid_vrp.io.sheets import Sheet
from hybrid_vrp.io.table import Column, Table
from hybrid_vrp.io.units import TIMES, choices, size_of, unit_of
from hybrid_vrp.io.values import amounts, is_blank

DAY = 24 * 60
_PLAIN = re.compile(r"\d*[.,]?\d+(e-\d+)?")
_SPOKEN = re.compile(r"(\d\d?)(?:\s*[.hu]\s*(\d\d))?\s*(?:([ap])\.?m?\.?|h|hrs?|u|uur|uhr)?")
_WORDS = {"noon": 720.0, "midday": 720.0, "midnight": 0.0}
_ANY_TIME = re.compile(r"any ?(time)?|all ?day|no|-+")
_DASH = r"[-\u2010-\u2015\u2212~]"
_BETWEEN = (rf"\s(?:{_DASH}|/|to|until|till|and|bis|tot|à)\s", rf"{_DASH}|/|to")
_TERM = r"(\d+(?:[.,]\d+)?)\s*([a-z]+)\.?\s*"
# A time that stands alone in a spreadsheet counts its days from here.
_SPREADSHEET_ZERO = datetime.datetime(1899, 12, 31)


def arrivals(table: Table) -> Floats:
    """Numbers that order the rows by their arrival; NaN for a blank."""
    values = np.full(len(table), np.nan)
    for rows, alike in table.by_style():
        if all(_is_plain(cell) or is_blank(cell) for cell in alike["arrival"].values):
            values[rows] = 2 * DAY + amounts(alike, "arrival")  # any unit gives the same order
        else:
            values[rows] = _clock_times(alike, ("arrival",), "window")[:, 0]
    return values


def spans(table: Table, name: str, day: int = 0) -> Floats:
    """Each row's start and end, from one column or from `name`_start and _end; NaN if open.

    Times count from the midnight that begins `day`, an ordinal; without one, the first date.
    """
    ends = (f"{name}_start", f"{name}_end")
    if name in table:
        table = _split(table, name, ends)
    times = _clock_times(table, ends, name)
    dated = times > 1000 * DAY
    if dated.any():
        times[dated] -= DAY * (day or times[dated].min() // DAY)
    start, end = times.T
    table.refuse((start < 0) | (end < 0), f"the {name} is on an earlier day than the orders")
    start[(start == 0) & (end == 0)] = np.nan  # how exports spell "none"
    end[end == 0] = np.where(np.isnan(start[end == 0]), np.nan, DAY)
    table.refuse(
        end < start,
        lambda row: (
            f"the {name} ends at {table[ends[1]][row]}, before it starts at {table[ends[0]][row]}; "
            "write 17:00 for five in the afternoon, and 26:00 for two in the next morning"
        ),
    )
    return times


def shift_limits(shift: str | None, length: str | float | None, hints: Hints) -> dict[str, float]:
    """A fleet's times, from a span such as 08:00-17:00 and a duration such as 8h."""

    def one_cell(option: str, name: str, cell: object) -> Table:
        return Table.of_cells(Sheet(option, iter(()), separator=","), name, [cell], "", hints)

    limits = {}
    if shift is not None:
        (times,) = spans(one_cell("--shift", "shift", shift), "shift").tolist()
        limits["shift_start"], limits["shift_end"] = times
    if length is not None:
        table = one_cell("--shift-length", "max_duration", length)
        (limits["max_duration"],) = durations(table, "max_duration").tolist()
    return {name: minutes for name, minutes in limits.items() if not math.isnan(minutes)}


def looks_like_span(cell: Any) -> bool:
    return bool(re.fullmatch(rf"\d\d?[:h]\d\d\s*{_DASH}\s*\d\d?[:h]\d\d", str(cell).strip()))


def durations(table: Table, name: str) -> Floats:
    """A column of durations; NaN for a blank."""
    column = table[name]
    plain = column.map(lambda cell: _is_plain(cell) or is_blank(cell))
    values = np.full(len(table), np.nan)
    values[~plain] = column.select(~plain).map(spelled_duration, float)
    table.refuse(
        ~plain & np.isnan(values),
        lambda row: f'{name} must be a duration such as 15 min or 0:15, not "{column[row]}"',
    )
    if name == "service":
        table.refuse(
            column.map(lambda cell: str(cell).count(":") == 1) & (values >= 4 * 60),
            lambda row: f'service "{column[row]}" may be in minutes and seconds; write h:mm:ss',
        )
    numbers = table.select(plain)
    values[plain] = amounts(numbers, name)
    if (given := values[plain & (values > 0)]).size:
        size = unit_of(name, table.title(name), TIMES, table.hints) or _usual_unit(name, given)
        if not size:
            row = int(np.nanargmax(values[plain]))
            raise numbers.error(row, _no_unit(name, name, numbers[name][row]))
        values[plain] *= size
    return values


def spelled_duration(cell: Any) -> float:
    """The minutes in "1:30", "1h30", "90 min" or a spreadsheet's time; NaN for anything else."""
    if (minutes := _typed(cell)) is not None:
        return minutes
    text = str(cell)[:LONGEST_DATE].lower().removeprefix("pt")
    if clock := re.fullmatch(r"(\d+)[:h] ?([0-5]\d)(?::([0-5]\d(?:\.\d+)?))?", text):
        return 60 * int(clock[1]) + int(clock[2]) + float(clock[3] or 0) / 60
    if not re.fullmatch(f"(?:{_TERM})+", text):
        return math.nan
    terms = re.findall(_TERM, text)
    return sum(float(n.replace(",", ".")) * (size_of(unit, TIMES) or math.nan) for n, unit in terms)


def _usual_unit(name: str, values: Floats) -> float | None:
    """The one unit in which these numbers make sense, if there is one."""
    if name == "service":
        return 1.0 if 1 <= np.median(values) <= 60 else None
    if values.min() >= 1 and values.max() <= 24:
        return 60.0
    return 1.0 if values.min() >= 60 and values.max() <= DAY else None


def _no_unit(name: str, option: str, cell: Any) -> str:
    return f'nothing says in what unit {name} "{cell}" is; give --unit {option}={choices(TIMES)}'


def _is_plain(cell: Any) -> bool:
    return bool(_PLAIN.fullmatch(str(cell)[:LONGEST_DATE]))


def _typed(cell: Any) -> float | None:
    if isinstance(cell, datetime.date) and cell.year <= 1900:
        cell = datetime.datetime(*cell.timetuple()[:6]) - _SPREADSHEET_ZERO
    if isinstance(cell, datetime.time):
        cell = datetime.datetime.combine(_SPREADSHEET_ZERO, cell, None) - _SPREADSHEET_ZERO
    if isinstance(cell, datetime.timedelta):
        return round(cell.total_seconds()) / 60
    return None


def _clock(cell: Any) -> float:
    """The time of day in a cell that is no plain number; NaN if it holds none."""
    if (minutes := _typed(cell)) is not None:
        return minutes
    text = str(cell)[:LONGEST_DATE].lower()
    if clock := CLOCK.search(text):
        hour, minute, second, half = clock.groups()
    elif spoken := _SPOKEN.fullmatch(text):
        (hour, minute, half), second = spoken.groups(), None
    else:
        return _WORDS.get(text, math.nan)
    hours, minutes, seconds = (int(part or 0) for part in (hour, minute, second))
    if half and hours <= 12:
        hours = hours % 12 + 12 * (half == "p")
    return 60 * hours + minutes + seconds / 60 if minutes < 60 and hours <= 48 else math.nan


def _clock_times(table: Table, names: tuple[str, ...], unit_name: str) -> Floats:
    """One column of minutes a name. A time with a date counts from the start of the calendar."""
    cells = [cell for name in names for cell in table[name].values if _is_plain(cell)]
    columns = []
    for name in names:
        column = table[name]
        plain = column.map(_is_plain)
        blank = column.map(lambda c: is_blank(c) or bool(_ANY_TIME.fullmatch(str(c).lower())))
        values = np.where(plain | blank, np.nan, column.map(_clock, float))
        title = table.title(name if table.has(name).any() else unit_name)
        table.refuse(
            ~plain & ~blank & np.isnan(values),
            lambda row, column=column, title=title: (  # type: ignore[misc]
                f'"{title}" must be a time such as 08:30, not "{column[row]}"'
                + _way_out(title, unit_name if name != "arrival" else "")  # noqa: B023
            ),
        )
        dated = ~plain & ~blank & column.map(_has_date)
        if dated.any():
            values[dated] += DAY * dates(table.select(dated), name)
        if plain.any():
            values[plain] = _plain_times(table.select(plain), name, cells, title, unit_name)
        columns.append(values)
    return np.column_stack(columns)


def _way_out(title: str, kind: str) -> str:
    """For a column that only its title has made a `kind` of time."""
    is_plain = title == kind or not kind
    return "" if is_plain else f'; if it is no {kind}, give --ignore-column "{title}"'


def _has_date(cell: Any) -> bool:
    return _typed(cell) is None and without_time(cell) not in ("", str(cell)[:LONGEST_DATE])


def _plain_times(table: Table, name: str, cells: list[Any], title: str, unit_name: str) -> Floats:
    """Numbers as times of day, by their stated unit or by the one reading that fits all `cells`."""

    def number(cell: Any) -> float:
        return float(str(cell)[:LONGEST_DATE].replace(",", "."))

    own, every = table[name].map(number, float), np.array(list(map(number, cells)))
    texts = [str(cell) for cell in cells]
    whole = (every == np.floor(every)).all()
    is_hhmm = whole and (every % 100 < 60).all() and every.max() <= 4800
    if (table.hints.get("units") or {}).get(unit_name) == "hhmm" or "hhmm" in title.lower():
        table.refuse(own % 100 >= 60, lambda row: f'"{table[name][row]}" is no time as hhmm')
        return 60 * (own // 100) + own % 100
    stated = re.sub(
        r"(?i)(?<![a-z])(?!in[\s_-]*h|decimal)[a-z]+[\s_-]*hours", "", title
    )  # "Opening hours" names no unit
    size = unit_of(unit_name, stated, TIMES, table.hints)
    if size and (size < 60 or every.max() <= 48):  # "0800 hrs" is a time, not 800 hours
        return amounts(table, name) * size
    if whole and every.max() <= 24:
        return 60 * own
    if every.max() <= 1:  # a spreadsheet's share of a day
        return np.round(own * DAY)
    if is_hhmm and (every.max() > DAY or any(re.fullmatch(r"0\d{3}", text) for text in texts)):
        return 60 * (own // 100) + own % 100
    # 8.30 is half past eight, but 8.25 and 8.50 may as well be decimal hours.
    if all(re.fullmatch(r"[012]?\d([.,](?!25|50|33|17)[0-5]\d)?", text) for text in texts):
        return 60 * np.floor(own) + np.round(own % 1 * 100)
    raise table.error(0, _no_unit(f'"{title}"', unit_name, table[name][0]) + ", or hhmm")


def _split(table: Table, name: str, ends: tuple[str, str]) -> Table:
    """Turn a column of spans into one of starts and one of ends."""
    column, title = table[name], table.title(name)
    for end in filter(table.__contains__, ends):
        table.refuse(
            column.filled & table[end].filled,
            f'both "{title}" and "{table.title(end)}" give the {name}; '
            f'leave one out with --ignore-column "{title}"',
        )
    halves = list(map(_halves, column.values))
    table.refuse(
        np.array([pair is None for pair in halves])[column.codes],
        lambda row: (
            f'"{title}" must be one span such as 08:00-12:00, not "{column[row]}"'
            + _way_out(title, name)
        ),
    )
    for side, end in enumerate(ends):
        own = table[end]
        values = [*((pair or ("", ""))[side] for pair in halves), *own.values]
        codes = np.where(column.filled, column.codes, len(halves) + own.codes)
        table = table.with_column(end, Column(values, codes).select(codes >= 0))
    return table


def _halves(cell: Any) -> tuple[str, str] | None:
    text = str(cell)[: 2 * LONGEST_DATE].lower()
    if is_blank(text) or _ANY_TIME.fullmatch(text):
        return "", ""
    if before := re.fullmatch(r"(?:before|by|until|till|<=?)\s*(.+)", text):
        return "", before[1]
    for between in _BETWEEN:
        if len(halves := re.split(between, re.sub(r"^(from|between)\s", "", text))) == 2:
            start, end = map(str.strip, halves)
            if re.search(r"p\.?m?\.?$", end) and _clock(f"{start} pm") < _clock(end):
                start = f"{start} pm"  # 1-3pm
            return start, end
    after = re.fullmatch(r"(?:after|from|>=?)\s*(.+)", text)
    return (after[1], "") if after else None
