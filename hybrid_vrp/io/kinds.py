"""Telling what kind of input a file is."""

import os
import re
from itertools import chain, islice
from pathlib import Path
from typing import Literal

from hybrid_vrp.errors import InputError
from hybrid_vrp.files import StrPath
from hybrid_vrp.io.hints import Hints
from hybrid_vrp.io.layout import own_hints
from hybrid_vrp.io.sheets import HEADER_WITHIN, Row, open_files
from hybrid_vrp.io.text import read_text
from hybrid_vrp.io.titles import FLEET, PAIRS, VISITS
from hybrid_vrp.io.values import text

FileKind = Literal["history", "orders", "fleet", "distances", "durations", "roads", "vrplib"]

_BY_SUFFIX: dict[str, FileKind] = {".vrp": "vrplib", ".graphml": "roads", ".json": "distances"}
_OF_A_FLEET = {"fixed_cost", "distance_cost", "shift", "max_duration", "returns"}


def kind_of(path: StrPath, hints: Hints) -> FileKind:
    """Judge by the suffix, and then by the titles at the top."""
    suffix = Path(path).suffix.lower()
    if os.path.isdir(path):
        return "history"
    if suffix == ".sol" or (suffix == ".json" and '"stops"' in read_text(path)):
        raise InputError(f"{path}: a plan in this form is read with its orders, by solve --from.")
    if suffix in _BY_SUFFIX:
        return _BY_SUFFIX[suffix]
    if suffix == ".txt" and re.search(
        r"(?im)^ *DIMENSION\b", read_text(path, hints.get("encoding"))
    ):
        return "vrplib"
    visits, fleet, pairs = (v.with_hints(own_hints(hints, v)) for v in (VISITS, FLEET, PAIRS))

    def score(row: Row) -> float:
        return max(words.count_titles(row) for words in (visits, fleet, pairs)) + (len(row) > 1) / 2

    sheets = list(chain.from_iterable(open_files(path, score, hints)))
    rows = [row for sheet in sheets for row in islice(sheet.rows, HEADER_WITHIN)]
    header = max(rows, key=score, default=())
    of_visits, of_fleet = (set().union(*map(words.meanings, header)) for words in (visits, fleet))
    of_pairs = pairs.names(header)
    if of_visits & {"route", "vehicle"} and of_visits & {"sequence", "arrival"}:
        return "history"
    if _is_square(rows) or ({"from", "to"} <= of_pairs and len(of_pairs) > 2):
        titles = (*sheets[0].names[:1], *(row[0] for row in rows[:3] if row))
        named = of_pairs | pairs.names(titles)
        return "durations" if "durations" in named and "distances" not in named else "distances"
    if of_visits & {"lat", "x"}:
        return "history" if {"date", "route"} <= of_visits else "orders"
    holds = any(name.startswith("capacity") for name in of_visits)
    counts = "count" in of_fleet and "demand" not in of_visits
    lists_vehicles = "stop" not in of_visits or holds or counts or bool(of_fleet & _OF_A_FLEET)
    return "fleet" if of_fleet & {"name", "count"} and lists_vehicles else "orders"


def _is_square(rows: list[Row]) -> bool:
    """Whether the ids down the side are those along the top."""
    for number, row in enumerate(rows[:5]):
        along = {text(cell).strip() for cell in row} - {""}
        down = {text(below[0]).strip() for below in rows[number + 1 :] if below} - {""}
        if len(down) > 1 and 2 * len(down & along) > len(down) and len(along) >= len(down):
            return True
    return False
