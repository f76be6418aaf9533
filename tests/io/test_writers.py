import csv
import datetime
import json
from dataclasses import replace

import pytest

from hybrid_vrp.errors import InputError
from hybrid_vrp.history import Day, History
from hybrid_vrp.io import (
    check_plan_path,
    read_history,
    read_problem,
    read_solution,
    write_history,
    write_orders,
)
from hybrid_vrp.plan import Plan
from hybrid_vrp.problem import Fleet, Problem

PROBLEM = Problem(
    [(0, 0), (3, 0), (3, 4), (0, 4)],
    [0, 0.1, 0.2, 1.234],
    Fleet(2),
    ids="DABC",
    date=datetime.date(2026, 3, 23),
)
PLAN = Plan.from_nodes(PROBLEM, [[2, 1], [3]])


def test_csv(tmp_path):
    PLAN.write(tmp_path / "plan.CSV")
    assert (tmp_path / "plan.CSV").read_text().splitlines() == [
        "date,route,sequence,stop,type,x,y,demand,capacity",
        "2026-03-23,R1,0,D,depot,0,0,0,2",
        "2026-03-23,R1,1,B,delivery,3,4,0.2,2",
        "2026-03-23,R1,2,A,delivery,3,0,0.1,2",
        "2026-03-23,R2,0,D,depot,0,0,0,2",
        "2026-03-23,R2,1,C,delivery,0,4,1.234,2",
    ]


def test_json(tmp_path):
    replace(PLAN, familiar_share=0.0).write(tmp_path / "plan.json")
    assert json.loads((tmp_path / "plan.json").read_text()) == {
        "date": "2026-03-23",
        "routes": [
            {"stops": ["B", "A"], "load": 0.3, "distance": 12, "cost": 12, "returns": True},
            {"stops": ["C"], "load": 1.234, "distance": 8, "cost": 8, "returns": True},
        ],
        "distance": 20,
        "cost": 20,
        "unserved": [],
        "familiar_share": 0,
    }


def test_sol(tmp_path):
    PLAN.write(tmp_path / "plan.sol")
    assert read_solution(tmp_path / "plan.sol")[:2] == ([[2, 1], [3]], 20)


def test_geojson_has_lon_before_lat(tmp_path):
    Plan.from_nodes(replace(PROBLEM, geographic=True), PLAN.nodes).write(tmp_path / "a.geojson")
    depot, line, _, first, *_ = json.loads((tmp_path / "a.geojson").read_text())["features"]
    assert line["geometry"]["coordinates"] == [[0, 0], [4, 3], [0, 3], [0, 0]]
    assert (depot["properties"]["stop"], first["properties"]["stop"]) == ("D", "B")


def test_a_problem_without_coordinates_gives_csv_and_png(tmp_path, data):
    plan = Plan.from_nodes(read_problem(data / "upper-row.vrp"), [[2, 3, 4], [1, 5]])
    plan.write(tmp_path / "a.csv")
    plan.write(tmp_path / "a.png")
    assert (tmp_path / "a.csv").read_text().startswith("date,route,sequence,stop,type,demand,")
    assert (tmp_path / "a.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    ("name", "cause"),
    [("a.pdf", "must end in"), ("a.geojson", "needs lat, lon"), ("no/a.csv", "does not exist")],
)
def test_unusable_plan_paths(tmp_path, name, cause):
    with pytest.raises(InputError, match=cause):
        check_plan_path(tmp_path / name, PROBLEM)


def test_an_undated_plan_is_dated_today(tmp_path):
    before = datetime.date.today()
    Plan.from_nodes(replace(PROBLEM, date=None), PLAN.nodes).write(tmp_path / "a.csv")
    assert before <= read_history(tmp_path / "a.csv").days[0].date <= datetime.date.today()


def test_a_plan_can_be_appended_to_a_history_with_other_columns(tmp_path, data, contents):
    places = PROBLEM.coordinates + 50
    problem = replace(PROBLEM, coordinates=places, geographic=True, zones=["", "é", "n", "n"])
    Plan.from_nodes(problem, PLAN.nodes).write(tmp_path / "a.csv")
    joined = (data / "history-clean.csv").read_bytes() + (tmp_path / "a.csv").read_bytes()
    (tmp_path / "joined.csv").write_bytes(joined)
    history = read_history(tmp_path / "joined.csv")
    assert len(history) == 4
    assert contents(history)[-1] == (contents(problem), ((2, 1), (3,)), None)


def test_text_stays_text(tmp_path, contents):
    ids = [
        "D",
        "007",
        "7",
        "NA",
        "=1+1",
        "'=1+1",
        "'s",
        "+32",
        "-1",
        "@a",
        '="7"',
        'a,"b"\nc',
        "東",
    ]
    problem = Problem([(i, -i / 3) for i in range(len(ids))], ids=ids, zones=ids)
    write_orders(problem, tmp_path / "a.csv")
    assert contents(read_problem(tmp_path / "a.csv")) == contents(problem)
    with (tmp_path / "a.csv").open(encoding="utf-8-sig", newline="") as file:
        assert not any(
            row[c][0] in "=+-@" for row in csv.DictReader(file) for c in ("stop", "zone")
        )


def test_orders_and_history_read_back_the_same(tmp_path, contents):
    write_orders(PROBLEM, tmp_path / "a.csv")
    assert contents(read_problem(tmp_path / "a.csv")) == contents(PROBLEM)
    history = History([Day(PROBLEM, [[3, 1], [2, 3]], ("van", "=bike"))])
    write_history(history, tmp_path / "b.csv")
    assert contents(read_history(tmp_path / "b.csv")) == contents(history)


def test_orders_that_would_read_back_differently_are_refused(tmp_path):
    with pytest.raises(InputError, match="rounding"):
        write_orders(replace(PROBLEM, rounding="nearest"), tmp_path / "a.csv")
