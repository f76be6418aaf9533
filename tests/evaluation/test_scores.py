import csv
import datetime
import json

import pytest

from hybrid_vrp.errors import InputError
from hybrid_vrp.evaluation.scores import Backtest, Interval, Outcome, interval


def outcome(day, method, difference, distance, driven=100):
    routes = None if distance is None else (("007", "B"),)
    date = datetime.date(2026, 3, day)
    return Outcome(date, method, difference, difference / 2, distance, driven, 1, 9, False, routes)


RESULT = Backtest(
    (
        *(outcome(2, "=mine", 0.3, 110), outcome(2, "hybrid", 0.2, 100)),
        *(outcome(3, "=mine", 1.0, None, 300), outcome(3, "hybrid", 0.7, 280, 300)),
    ),
    {},
)


def test_the_interval_is_students():
    found = interval([1, 2, 3])  # standard error 0.57735, and t(2) is 4.3027 in the tables
    assert (found.mean, found.low, found.high) == pytest.approx((2, -0.4841, 4.4841), abs=1e-4)
    assert interval([4, 4]) == Interval(4, 4, 4)
    assert interval([4]) is None


def test_summaries_pair_the_days_and_compare_distance_on_planned_days_only():
    mine, hybrid = RESULT.summaries.values()
    assert (mine.arc_difference, mine.num_unplanned) == (pytest.approx(0.65), 1)
    assert (mine.distance, mine.extra_distance) == (110, pytest.approx(0.1))
    assert mine.arcs_against_reference.high == pytest.approx(0.2 + 12.706 * 0.1, abs=1e-3)
    assert mine.routes_against_reference.mean == pytest.approx(0.1)
    assert (hybrid.extra_distance, hybrid.arcs_against_reference) == (pytest.approx(-0.05), None)


def test_files(tmp_path):
    for name in ("days.csv", "all.json", "plot.PNG"):
        RESULT.write(tmp_path / name)
    rows = list(csv.DictReader((tmp_path / "days.csv").read_text().splitlines()))
    assert [(row["method"], row["distance"]) for row in rows[::2]] == [
        ("'=mine", "110"),
        ("'=mine", ""),
    ]
    everything = json.loads((tmp_path / "all.json").read_text())
    assert everything["methods"][0]["method"] == "=mine"
    assert everything["days"][0]["date"] == "2026-03-02"
    assert everything["days"][0]["routes"] == [["007", "B"]]
    assert (tmp_path / "plot.PNG").read_bytes().startswith(b"\x89PNG")
    with pytest.raises(InputError, match=r"\.csv, \.json, \.html, \.png"):
        RESULT.write(tmp_path / "days.txt")
