"""Cells and file names as dates, however they are spelled. A doubt is an error."""

import datetime
import re
from collections.abc import Iterable
from contextlib import suppress
from functools import partial

import numpy as np

from hybrid_vrp.geometry import Ints
from hybrid_vrp.io.table import Column, Table

LONGEST_DATE = 80  # characters, with its time
CLOCK = re.compile(
    r"(?:^|[\sT,]+)(\d\d?):(\d\d)(?::(\d\d))?[.,\d]*\s*(?:([ap])\.?m\.?)?[\sA-Z\d:+-]*$", re.I
)
_FILLER = re.compile(r"\b(mon|tue|wed|thu|fri|sat|sun)[a-z]*|(?<=\d)(st|nd|rd|th)\b", re.I)
_CERTAIN_FORMATS = ["%Y %m %d"] + [
    f"{day_and_month} {year}"
    for day_and_month in ("%d %b", "%d %B", "%b %d", "%B %d")
    for year in ("%Y", "%y")
]
_SPREADSHEET_EPOCH = datetime.date(1899, 12, 30).toordinal()
_MONTH = "(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
# Ways in which a name holds a date, surest first.
_IN_A_NAME = (
    r"(?:19|20)\d\d([-_. ]?)\d\d\1\d\d",
    r"(?:19|20)\d\d([-_. ])\d\d?\1\d\d?",
    r"\d\d?([-_. ])\d\d?\1(?:19|20)\d\d",
    rf"\d\d?(?:st|nd|rd|th)?[-_. ]?{_MONTH}[-_., ]*(?:19|20)?\d\d",
    rf"{_MONTH}[-_. ]?\d\d?(?:st|nd|rd|th)?[-_., ]+(?:19|20)\d\d",
    r"\d\d([-_.])\d\d\1\d\d",
)


def with_named_dates(table: Table) -> Table:
    """Give the parts that have no date column the date in their sheet's or file's name."""
    named = ["" if "date" in part.titles else date_in(part.sheet.names) for part in table.parts]
    if not any(named):
        return table
    own = table["date"]
    codes = np.where(table.has("date"), own.codes, len(own.values) + table.part_numbers)
    return table.with_column("date", Column([*own.values, *named], codes).select(codes >= 0))


def date_in(names: Iterable[str]) -> str:
    """The first date that any of these names holds, as it is spelled there, or ""."""
    for name in names:
        for pattern in _IN_A_NAME:
            for match in re.finditer(rf"(?<!\d){pattern}(?!\d)", name, re.I):
                if any(_readings(match[0])) or _readings(match[0], "ymd")[0]:
                    return match[0]
    return ""


def without_time(cell: object) -> str:
    return CLOCK.sub("", str(cell)[:LONGEST_DATE]).strip()


def dates(table: Table, name: str) -> Ints:
    """A column as the ordinals of its dates, with 0 for a blank."""
    column, order = table[name], table.hints.get("date_order")
    days = Column.of(list(map(without_time, column.values)))
    readings = days.map(partial(_readings, order=order), np.int64).reshape(-1, 2)[column.codes]
    day_first, month_first = readings.T
    shown = f" in the order {order}" if order else " such as 2026-03-16"
    table.refuse(
        column.filled & ~readings.any(axis=1),
        lambda row: f'{name} must be a date{shown}, not "{column[row]}"',
    )
    if order:
        return day_first
    short = [text for text in days.values if re.fullmatch(r"\d\d[-/._]\d\d[-/._]\d\d", text)]
    table.refuse(
        days.map(set(short).__contains__)[column.codes] & _year_may_lead(short),
        lambda row: (
            f'"{column[row]}" may have its year first or last; '
            "settle it with --date-order ymd, dmy or mdy"
        ),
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
                f'nothing settles whether "{column[row]}" has the day or the month first; give '
                f"--date-order dmy for {datetime.date.fromordinal(day_first[row])} "
                f"or --date-order mdy for {datetime.date.fromordinal(month_first[row])}"
            ),
        )
    return month_first


def _year_may_lead(texts: list[str]) -> bool:
    """Whether dates such as 26-03-02 make as much sense with a two-digit year in front.

    The year is the part that varies least. Where that does not tell, only dashes leave a doubt.
    """
    if not texts or not all(_readings(text, "ymd")[0] for text in texts):
        return False
    firsts, lasts = len({text[:2] for text in texts}), len({text[-2:] for text in texts})
    return firsts < lasts or (firsts == lasts and texts[0][2] in "-_")


def _readings(text: str, order: str | None = None) -> tuple[int, int]:
    """The ordinal with the day first and with the month first; 0 where that is no date."""
    if re.fullmatch(r"[3-6]\d{4}([.,]\d+)?", text):  # a spreadsheet's count of days
        return (_SPREADSHEET_EPOCH + int(text[:5]),) * 2
    spaced = re.sub(r"^(\d{4})(\d\d)(\d\d)(\.0)?$", r"\1 \2 \3", _FILLER.sub("", text))
    words = " ".join(re.findall(r"\d+|[a-z]+", spaced.lower())).replace("sept ", "sep ")

    def read(*formats: str) -> int:
        for form in formats:
            with suppress(ValueError):
                return datetime.datetime.strptime(words, form).toordinal()
        return 0

    if certain := read(*_CERTAIN_FORMATS):
        return certain, certain
    day_first, month_first = read("%d %m %Y", "%d %m %y"), read("%m %d %Y", "%m %d %y")
    if order:
        return ({"dmy": day_first, "mdy": month_first, "ymd": read("%y %m %d")}[order],) * 2
    return day_first, day_first if "." in text else month_first
