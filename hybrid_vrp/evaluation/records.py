"""Writing results as CSV or JSON."""

import csv
import io
import json
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from hybrid_vrp.errors import InputError
from hybrid_vrp.files import StrPath, check_writable, write_atomically
from hybrid_vrp.io.text import escape

RECORD_SUFFIXES = (".csv", ".json")
LISTS = ("routes", "vehicles", "trace")  # too long for a cell

Record = dict[str, Any]


def check_output(path: StrPath, suffixes: Sequence[str] = RECORD_SUFFIXES) -> None:
    if Path(path).suffix.lower() not in suffixes:
        raise InputError(f"{path}: the name must end in one of {', '.join(suffixes)}.")
    check_writable(path)


def write_records(path: StrPath, name: str, records: Iterable[Record], overview: Record) -> None:
    """Write JSON with `overview` and the records under `name`, or CSV with one record a row."""
    check_output(path)
    rows = list(records)
    if Path(path).suffix.lower() == ".json":
        text = json.dumps(overview | {name: rows}, indent=2, default=str) + "\n"
    else:
        buffer = io.StringIO()
        columns = [column for column in rows[0] if column not in LISTS]
        writer = csv.writer(buffer, lineterminator="\n")
        writer.writerow(columns)
        for row in rows:
            cells = (row[column] for column in columns)
            writer.writerow(escape(cell) if isinstance(cell, str) else cell for cell in cells)
        text = buffer.getvalue()
    write_atomically(path, text.encode(errors="backslashreplace"))
