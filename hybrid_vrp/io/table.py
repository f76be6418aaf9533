"""A table as named columns of cells that know their file and row."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hybrid_vrp.errors import InputError
from hybrid_vrp.geometry import Ints
from hybrid_vrp.io.hints import Hints
from hybrid_vrp.io.sheets import Sheet

Mask = NDArray[np.bool_]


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
class Part:
    """The rows of a sheet that stand under one header.

    Attributes
    ----------
    titles
        The title of each column that is read, by the column's name.
    unread
        The first filled cells of each other column, by its title.
    unknown
        The titles among those that stand for no known column.
    """

    sheet: Sheet
    titles: dict[str, str]
    unread: dict[str, list[Any]]
    unknown: list[str]

    @property
    def style(self) -> tuple[object, ...]:
        """Parts of one style come from one program, so they spell their numbers alike."""
        return (self.sheet.separator, *self.titles.values(), *self.unread)


@dataclass(frozen=True)
class Table:
    """Cells by column name. They are stripped text, or the numbers and dates of a typed source.

    Attributes
    ----------
    labels
        What to call each row in a message.
    part_numbers
        Each row's place in `parts`.
    """

    name: str
    columns: dict[str, Column]
    labels: NDArray[Any]
    parts: list[Part]
    part_numbers: Ints
    hints: Hints

    @classmethod
    def of_cells(
        cls, sheet: Sheet, name: str, cells: list[Any], label: object, hints: Hints
    ) -> "Table":
        """One column of cells that come from no table's rows, so that they can be parsed alike."""
        part, zeros = Part(sheet, {name: name}, {}, []), np.zeros(len(cells), np.int64)
        return cls(
            sheet.name, {name: Column.of(cells)}, np.full(len(cells), label), [part], zeros, hints
        )

    def __len__(self) -> int:
        return len(self.labels)

    def __contains__(self, name: str) -> bool:
        return name in self.columns

    def __getitem__(self, name: str) -> Column:
        """The column of that name, which is blank if the table lacks it."""
        return self.columns.get(name) or Column([""], np.zeros(len(self), dtype=np.int64))

    def part(self, row: int = 0) -> Part:
        return self.parts[self.part_numbers[row] if len(self) else 0]

    def title(self, name: str) -> str:
        """The user's own title of a column."""
        return next((part.titles[name] for part in self.parts if name in part.titles), name)

    def called(self, name: str) -> str:
        """How a message speaks of a column."""
        return name if self.title(name).lower() == name else f'"{self.title(name)}"'

    def has(self, name: str) -> Mask:
        """The rows whose own part has that column."""
        return np.array([name in part.titles for part in self.parts])[self.part_numbers]

    def select(self, rows: Mask) -> "Table":
        if rows.all():
            return self
        columns = {name: column.select(rows) for name, column in self.columns.items()}
        return replace(
            self, columns=columns, labels=self.labels[rows], part_numbers=self.part_numbers[rows]
        )

    def with_column(self, name: str, column: Column) -> "Table":
        return replace(self, columns=self.columns | {name: column})

    def by_style(self) -> Iterator[tuple[Mask, "Table"]]:
        """The rows of each style of part, and the table of them."""
        styles = Column.of([part.style for part in self.parts]).codes[self.part_numbers]
        for style in np.unique(styles):
            yield styles == style, self.select(styles == style)

    def require(self, name: str, *alternatives: str) -> None:
        """Refuse a table that has, in any part with rows, none of these columns."""
        lacking = ~np.any([self.has(column) for column in (name, *alternatives)], axis=0)
        if lacking.any() or not any(column in self for column in (name, *alternatives)):
            raise self.missing(name, int(lacking.argmax()) if len(self) else 0)

    def missing(self, name: str, row: int = 0, instead: str = "") -> InputError:
        part = self.part(row)
        others = ", ".join(f'"{title}"' for title in part.unknown[:8])
        hint = f'; if it is among {others}, name it with --column {name}="TITLE"' if others else ""
        return InputError(f"{part.sheet.name}: there is no {name} column{instead}{hint}.")

    def refuse(self, faulty: Mask, cause: str | Callable[[int], str]) -> None:
        """Raise an `InputError` for the first faulty row, if there is one."""
        if faulty.any():
            row = int(faulty.argmax())
            raise self.error(row, cause if isinstance(cause, str) else cause(row))

    def error(self, row: int, cause: str) -> InputError:
        where = f", row {self.labels[row]}" if self.labels[row] != "" else ""
        return InputError(f"{self.part(row).sheet.name}{where}: {cause}.")

    def place(self, row: int, seen_from: int) -> str:
        """Where a row is, for a message about the row `seen_from`."""
        sheet = self.part(row).sheet.name
        elsewhere = f" of {sheet}" if sheet != self.part(seen_from).sheet.name else ""
        return f"row {self.labels[row]}{elsewhere}"
