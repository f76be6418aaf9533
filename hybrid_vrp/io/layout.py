"""Finding the headers in a source's sheets, and gathering the cells under them into one table."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import chain, islice, pairwise
from operator import itemgetter
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from hybrid_vrp.errors import InputError
from hybrid_vrp.io.header import Vocabulary, spelling
from hybrid_vrp.io.hints import Hints, check_hints
from hybrid_vrp.io.limits import MAX_CELLS, MAX_ROWS, check_limit
from hybrid_vrp.io.sheets import (
    HEADER_WITHIN,
    SEPARATORS,
    Row,
    Sheet,
    Source,
    is_table,
    open_files,
    source_name,
)
from hybrid_vrp.io.table import Column, Part, Table
from hybrid_vrp.io.titles import FLEET, LOADS, PAIRS, VISITS

PADDING = " \t\r\n\0\u00a0\u200b\u202f\u3000\ufeff"  # what is invisible around a cell
# Of a column that is not read, this many different cells are kept, from this many rows.
SAMPLE_SIZE, SAMPLE_ROWS = 20, 50_000


class _Found(NamedTuple):
    """A sheet with its rows, and the place of the one most like a header."""

    sheet: Sheet
    rows: list[Row]
    header: int


def read_table(
    source: Source,
    vocabulary: Vocabulary,
    wanted: Collection[str],
    hints: Hints,
    needs: Sequence[Collection[str]] = (),
) -> Table:
    """Read the `wanted` columns that `source` has. A header further down starts a new layout.

    Of a workbook, the sheets with a header are read; or, if any has one column from each group in
    `needs`, only those.
    """
    hints = own_hints(hints, vocabulary)
    name, words = source_name(source), vocabulary.with_hints(hints)
    cells: dict[str, list[Any]] = {}
    parts, labels, count = [], [], 0
    titles: set[str] = set()
    for sheets in open_files(source, words.count_titles, hints):
        for found in _choose(sheets, words, needs):
            for header, body, row_labels in _blocks(found, words):
                positions = words.find(header, wanted, found.sheet.name)
                for column in cells.keys() | positions.keys():
                    block = map(itemgetter(positions[column]), body) if column in positions else ()
                    if column not in cells:
                        cells[column] = [""] * count
                    cells[column].extend(block or [""] * len(body))
                parts.append(_part(found.sheet, header, body, positions, words))
                labels.append(row_labels)
                titles.update(map(spelling, header))
                count += len(body)
        check_limit(name, count, MAX_ROWS, "rows")
    for title in named_titles(hints):
        if spelling(title) not in titles:
            listed = ", ".join(f'"{t}"' for t in [*parts[0].titles.values(), *parts[0].unread][:20])
            raise InputError(f'{name}: no column has the title "{title}"; there are {listed}.')
    columns = {column: _stripped(Column.of(values)) for column, values in cells.items()}
    numbers = np.repeat(np.arange(len(parts)), list(map(len, labels)))
    return Table(name, columns, np.concatenate(labels), parts, numbers, hints)


def own_hints(hints: Hints, vocabulary: Vocabulary) -> Hints:
    """Without the columns that belong to other kinds of table."""
    check_hints(hints)
    columns = hints.get("columns") or {}
    for name in columns:
        if not any(words.knows(name) for words in (VISITS, FLEET, PAIRS)):
            raise InputError(
                f'"{name}" is not one of the columns {", ".join(vocabulary.patterns)}.'
            )
    return {**hints, "columns": {n: title for n, title in columns.items() if vocabulary.knows(n)}}


def named_titles(hints: Hints) -> list[str]:
    return [*(hints.get("columns") or {}).values(), *(hints.get("ignore") or ())]


def share_hints(groups: Sequence[Sequence["Source | None"]], hints: Hints) -> list[Hints]:
    """Share one set of hints among groups of tables: each group gets the titles that it has.

    The first also gets the titles that none has, so that it refuses them, and alone the sheet.
    """
    tables = [list(filter(is_table, group)) for group in groups]
    named = set(map(spelling, named_titles(hints))) if any(map(len, tables[1:])) else set()

    def score(row: Row) -> int:
        return len(named.intersection(map(spelling, row)))

    def present(source: Source) -> set[str]:
        sheets = chain.from_iterable(open_files(source, score, {"encoding": hints.get("encoding")}))
        tops = chain.from_iterable(islice(sheet.rows, HEADER_WITHIN) for sheet in sheets)
        return named.intersection(map(spelling, chain.from_iterable(tops)))

    own = [set().union(*map(present, group)) if named else set() for group in tables]
    own[0] |= set(map(spelling, named_titles(hints))).difference(*own)
    columns, ignore = hints.get("columns") or {}, hints.get("ignore") or ()
    return [
        {
            **hints,
            "columns": {name: title for name, title in columns.items() if spelling(title) in has},
            "ignore": [title for title in ignore if spelling(title) in has],
            "sheet": None if number else hints.get("sheet"),
        }
        for number, has in enumerate(own)
    ]


def _choose(
    sheets: list[Sheet], words: Vocabulary, needs: Sequence[Collection[str]]
) -> list[_Found]:
    """The sheets of one file that hold the table."""
    found = [_find_header(sheet, words) for sheet in sheets]

    def names(one: _Found) -> set[str]:
        return set().union(*map(words.meanings, one.rows[one.header] if one.rows else ()))

    if sheets[0].separator:  # pieces of one text, of which only a title may be left out
        chosen = found[len(found) > 1 and not names(found[0]) and _is_title(found[0].rows) :]
    else:
        tables = [one for one in found if one.rows and words.is_header(one.rows[one.header])]
        complete = [one for one in tables if not any(map(names(one).isdisjoint, needs))]
        best = max(len(names(one)) for one in found)
        chosen = complete or tables or [one for one in found if len(names(one)) == best]
    for one in chosen:
        if not names(one):
            raise InputError(
                f"{one.sheet.name}: no row holds column titles such as {words.example}; "
                '--column NAME="TITLE" names others.'
            )
    return chosen


def _is_title(rows: list[Row]) -> bool:
    return len(rows) < HEADER_WITHIN and all(sum(map(bool, row)) < 4 for row in rows)


def _find_header(sheet: Sheet, words: Vocabulary) -> _Found:
    rows = list(sheet.rows)
    top = range(min(len(rows), HEADER_WITHIN))
    first = next((i for i in top if words.is_header(rows[i])), None)
    if first is None:  # the nearest thing to a header lets the caller say which column is missing
        first = max(top, key=lambda i: words.count_titles(rows[i]), default=0)
    _unmerge(sheet, rows, first, words)
    return _Found(sheet, rows, first)


def _unmerge(sheet: Sheet, rows: list[Any], header: int, words: Vocabulary) -> None:
    """A cell that is merged downward holds for each of its rows, unless it would add up."""
    for (top, left), (bottom, right) in sheet.merged:
        if header < top < len(rows) and left == right < len(rows[top]):
            names = words.meanings(rows[header][left])
            if not any(name in LOADS or name.startswith("demand_") for name in names):
                for row in rows[top + 1 : bottom + 1]:
                    row[left] = rows[top][left]


def _blocks(found: _Found, words: Vocabulary) -> Iterator[tuple[Row, list[Row], NDArray[Any]]]:
    """Each header with the rows under it and their labels."""
    sheet, rows, first = found
    labels = np.array(sheet.labels) if sheet.labels else sheet.first_row + np.arange(len(rows))
    # A later header is a copy of the first, or that of an appended plan.
    header = rows[first]
    leads = {"date", "\ufeffdate", header[0], f"\ufeff{header[0]}"} - {""}
    copies = (i for i, row in enumerate(rows) if row == header or (row and row[0] in leads))
    later = [i for i in copies if i > first and (rows[i] == header or words.is_header(rows[i]))]
    for start, end in pairwise([first, *later, len(rows)]):
        body = _even_rows(rows[start:end], labels[start:end], sheet.name)
        yield rows[start], body, labels[start + 1 : end]


def _even_rows(rows: list[Row], labels: NDArray[Any], name: str) -> list[Row]:
    """The rows under the header in `rows[0]`, each at least as long as it."""
    width = len(rows[0])
    check_limit(name, width * len(rows), MAX_CELLS, "cells")
    blank = ("",) * width
    for i in np.flatnonzero(np.fromiter(map(len, rows), np.int64) != width).tolist():
        row = rows[i]
        if any(cell.strip(PADDING) for cell in row[width:]):
            raise InputError(
                f"{name}, row {labels[i]}: there are {len(row)} cells under {width} titles; "
                "a cell that holds the separator needs quotes around it."
            )
        if len(row) == 1 and max(map(row[0].count, SEPARATORS)) >= 4:
            raise InputError(f"{name}, row {labels[i]}: the separator is not that of the titles.")
        rows[i] = (*row, *blank[len(row) :]) if row else blank
    return rows[1:]


def _part(
    sheet: Sheet, header: Row, body: list[Row], positions: dict[str, int], words: Vocabulary
) -> Part:
    titles = [str(title).strip(PADDING) for title in header]
    sample = body[:SAMPLE_ROWS]
    unread = {
        title: _filled(map(itemgetter(position), sample))
        for position, title in enumerate(titles)
        if title and position not in positions.values() and words.chosen.get(spelling(title)) != ""
    }
    unknown = [title for title in unread if not words.meanings(title)]
    return Part(sheet, {name: titles[i] for name, i in positions.items()}, unread, unknown)


def _filled(cells: Iterable[Any]) -> list[Any]:
    return list(islice((cell for cell in dict.fromkeys(cells) if cell != ""), SAMPLE_SIZE))


def _stripped(column: Column) -> Column:
    values = [value.strip(PADDING) if isinstance(value, str) else value for value in column.values]
    return Column(values, column.codes)
