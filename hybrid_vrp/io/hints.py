"""What a caller may say about a table, where the table alone leaves a doubt."""

from collections.abc import Collection, Mapping
from typing import Literal, TypedDict

from hybrid_vrp.errors import InputError


class Hints(TypedDict, total=False):
    """The keyword arguments that every reader of tables takes. None leaves one unsaid.

    Attributes
    ----------
    columns
        The title of a column, by its name: `{"stop": "Customer No"}`.
    ignore
        Titles of columns that are not to be read.
    units
        The unit of a column's plain numbers, by its name: `{"service": "s"}`.
    depot
        The id of the depot, or its coordinates, where no row is marked as the depot.
    date_order
        "dmy", "mdy" or "ymd", for dates such as 03/04/26.
    encoding
        Of text files that are not in Unicode, in place of the code page detected.
    sheet
        The one sheet of a workbook to read.
    """

    columns: Mapping[str, str] | None
    ignore: Collection[str] | None
    units: Mapping[str, str] | None
    depot: str | tuple[float, float] | None
    date_order: Literal["dmy", "mdy", "ymd"] | None
    encoding: str | None
    sheet: str | None


def check_hints(hints: Hints) -> None:
    for name in hints.keys() - Hints.__annotations__.keys():
        raise TypeError(f"unexpected keyword argument {name!r}")
    if hints.get("date_order") not in (None, "dmy", "mdy", "ymd"):
        raise InputError(f'the date order must be dmy, mdy or ymd, not "{hints["date_order"]}".')
