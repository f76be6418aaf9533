"""A VRPLIB text as keywords with their lines of numbers.

The vrplib package drops the node numbers of a section's rows and does not check their count.
"""

import math
import re
from collections.abc import Collection
from dataclasses import dataclass, field

import numpy as np

from hybrid_vrp.errors import InputError
from hybrid_vrp.files import StrPath
from hybrid_vrp.geometry import Floats
from hybrid_vrp.io.limits import MAX_ROWS, check_limit

LARGEST = 1e15
_KEYWORD_LINE = re.compile(r"([A-Za-z_]\w*)\s*:?\s*(.*)")


@dataclass
class Keywords:
    """The lines of each keyword, with their numbers."""

    path: StrPath
    entries: dict[str, list[tuple[int, str]]] = field(default_factory=dict)

    @classmethod
    def parse(cls, text: str, path: StrPath, known: Collection[str]) -> "Keywords":
        check_limit(path, text.count("\n"), MAX_ROWS, "lines")
        file, keyword = cls(path), ""
        for number, line in enumerate(map(str.strip, text.splitlines()), start=1):
            if not line or line.startswith("#"):
                continue
            if line.rstrip("\x1a").upper() in ("EOF", ""):
                break
            match = _KEYWORD_LINE.match(line)
            word = match[1].upper() if match else ""
            if match and (":" in line or word in known or word.endswith("_SECTION")):
                keyword, line = word, match[2]
                if keyword in file.entries and keyword != "COMMENT":
                    raise file.error(f"{keyword} is given twice", number)
                file.entries[keyword] = []
            elif not keyword.endswith("_SECTION"):
                raise file.error(
                    f'"{line[:40]}" is not VRPLIB (name a table of orders .csv)', number
                )
            if line:
                file.entries[keyword].append((number, line))
        return file

    def __contains__(self, keyword: str) -> bool:
        return keyword in self.entries

    def error(self, cause: str, line: int | None = None) -> InputError:
        return InputError(f"{self.path}{f', line {line}' if line else ''}: {cause}.")

    def word(self, keyword: str) -> str:
        return "".join(text for _, text in self.entries.get(keyword, ())).upper()

    def choice(self, keyword: str, choices: tuple[str, ...]) -> str:
        word = self.word(keyword)
        if word not in choices:
            found = f"{keyword} {word} is not supported" if word else f"{keyword} is missing"
            raise self.error(f"{found}; it can be {', '.join(choices)}")
        return word

    def number(self, keyword: str, least: float = math.ulp(0)) -> float | None:
        if keyword not in self.entries:
            return None
        values = self.stream(keyword)
        if len(values) != 1 or values[0] < least:
            rule = "above 0" if least else "of 0 or more"
            raise self.error(f'{keyword} must be a number {rule}, not "{self.word(keyword)}"')
        return float(values[0])

    def count(self, keyword: str) -> int | None:
        value = self.number(keyword)
        if value is not None and not value.is_integer():
            raise self.error(f"{keyword} must be a whole number, not {value}")
        return None if value is None else int(value)

    def rows(self, keyword: str) -> list[Floats]:
        if keyword not in self.entries:
            raise self.error(f"{keyword} is missing")
        rows = []
        for number, text in self.entries[keyword]:
            try:
                rows.append(np.asarray_chkfinite(text.split(), dtype=np.float64))
                if np.abs(rows[-1]).max() > LARGEST:
                    raise ValueError("too large")
            except ValueError as error:
                raise self.error(f'{keyword} needs numbers, not "{text[:40]}"', number) from error
        return rows

    def stream(self, keyword: str) -> Floats:
        """A keyword's numbers, wherever its lines break."""
        return np.concatenate([np.empty(0), *self.rows(keyword)])

    def table(
        self, keyword: str, size: int, width: int | None, of: str = "node", signed: bool = False
    ) -> Floats:
        """A section's values, `width` a line or as many as its first line has."""
        rows = self.numbered(keyword, size, of)
        width = width or max(len(rows[0][1]), 1)
        for line, row in rows:
            if len(row) != width:
                raise self.error(
                    f"{keyword} needs {width + 1} numbers a line, not {len(row) + 1}", line
                )
            if not signed and row.min() < 0:
                raise self.error(f"{keyword} needs 0 or more, not {row.min():g}", line)
        return np.array([row for _, row in rows])

    def numbered(self, keyword: str, size: int, of: str) -> list[tuple[int, Floats]]:
        """Each line's place and values, in the order of the node or vehicle that starts it."""
        found: dict[float, tuple[int, Floats]] = {}
        for row, (line, _) in zip(self.rows(keyword), self.entries[keyword], strict=True):
            number = row[0]
            if not (number.is_integer() and 1 <= number <= size):
                raise self.error(f"{keyword} lists {of} {number:g}, outside 1 to {size}", line)
            if number in found:
                raise self.error(f"{keyword} lists {of} {number:g} twice", line)
            found[number] = line, row[1:]
        total = "DIMENSION" if of == "node" else "VEHICLES"
        for missing in (number for number in range(1, size + 1) if number not in found):
            raise self.error(f"{keyword} lacks {of} {missing}, though {total} is {size}")
        return [found[number] for number in range(1, size + 1)]
