"""A file of finished runs, one JSON line each, from which a bench is resumed."""

import json
import os
from dataclasses import asdict
from pathlib import Path

from hybrid_vrp.errors import InputError
from hybrid_vrp.evaluation.runs import Run
from hybrid_vrp.files import StrPath, check_writable

OPENING = b'{"bench run": '


class Journal:
    """Runs by a key that stands for their instance and settings. With no path, it keeps none.

    Lines are only ever appended, each in one write, so several benches can share a file.
    """

    def __init__(self, path: StrPath | None) -> None:
        self._path = None if path is None else Path(path)
        self._runs: dict[str, Run] = {}
        if self._path is None:
            return
        check_writable(self._path)
        lines = self._path.read_bytes().splitlines() if self._path.exists() else []
        for number, line in enumerate(lines, start=1):
            if not OPENING.startswith(line[: len(OPENING)]):
                raise InputError(f"{path}, line {number}: this is not a bench's journal.")
            try:
                fields = json.loads(line)
                key, fields["trace"] = fields.pop("bench run"), tuple(map(tuple, fields["trace"]))
                self._runs[key] = Run(**fields)
            except (ValueError, TypeError, KeyError):
                continue  # cut short by a crash, so that run is made again

    def get(self, key: str) -> Run | None:
        return self._runs.get(key)

    def add(self, key: str, run: Run) -> None:
        if self._path is not None:
            with self._path.open("ab") as file:
                # The newline comes first, to end any line that was cut short.
                file.write(b"\n" + json.dumps({"bench run": key} | asdict(run)).encode())
                file.flush()
                os.fsync(file.fileno())
