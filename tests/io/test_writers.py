import csv
import datetime
import json
import zipfile
from dataclasses import replace

import openpyxl
import pytest
from full_plan import TOO_LARGE, full_plan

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


def test_csv_carries_vehicles_loads_times_and_what_is_not_served(tmp_path):
    full_plan().write(tmp_path / "a.csv")
    header, *rows = (tmp_path / "a.csv").read_text("utf-8-sig").splitlines()
    assert header == (
        "date,route,sequence,stop,type,lat,lon,demand,capacity,vehicle,demand_volume,"
        "capacity_volume,window_start,window_end,service (min),arrival,departure,returns,reason"
    )
    assert [rows[i].removeprefix("2026-03-23,") for i in (2, 3, 6)] == [
        "R1,2,Café Noël,delivery,50.04,4.08,4,10,Van,1,8,09:00,10:00,5,08:35,09:05,,",
        "R2,0,Depot,depot,50,4,0,4,Bike,0,2,08:00,,0,08:00,08:00,no,",
        f',,Piano,unserved,50,3.95,50,,,3,,,,5,,,,"{TOO_LARGE}"',
    ]


def test_json_carries_everything(tmp_path):
    full_plan().write(tmp_path / "a.json")
    content = json.loads((tmp_path / "a.json").read_text())
    van, bike = content["routes"]
    assert (van["vehicle"], van["cost"], van["other_loads"]) == ("Van", 115, {"volume": 2})
    assert van["schedule"] == {
        "start": 490,
        "arrivals": [500, 515],
        "starts": [500, 540],
        "departures": [505, 545],
        "end": 555,
    }
    unfamiliar = {"from": "Baker", "to": "Café Noël", "familiar": False, "reason": "never driven"}
    assert van["arcs"][1] == unfamiliar
    assert (bike["returns"], bike["distance"], content["cost"]) == (False, 10, 120)
    assert content["unserved_reasons"] == {"Piano": TOO_LARGE}
    assert content["changes"]["dropped"] == ["Closed shop"]


def test_geojson_leaves_an_open_route_open_and_shows_what_is_not_served(tmp_path):
    full_plan().write(tmp_path / "a.geojson")
    _, van, bike, baker, *_, piano = json.loads((tmp_path / "a.geojson").read_text())["features"]
    assert bike["geometry"]["coordinates"] == [[4, 50], [4, 49.97], [4.05, 49.97]]
    assert (van["properties"]["end"], baker["properties"]["arrival"]) == ("09:15", "08:20")
    assert piano["geometry"]["coordinates"] == [3.95, 50]
    assert (piano["properties"]["type"], piano["properties"]["reason"]) == ("unserved", TOO_LARGE)


def test_sol_numbers_routes_by_vehicle(tmp_path):
    full_plan().write(tmp_path / "a.sol")
    lines = ["Route #1: ", "Route #2: 1 2", "Route #3: 3 4", "Unserved: 5", "Cost 120"]
    assert (tmp_path / "a.sol").read_text().splitlines() == lines


def test_a_workbook_has_typed_cells_and_a_summary(tmp_path):
    full_plan(["Depot", "=1+1", "007", "<r>a</r>", "http://a.b", "{=A1}"]).write(
        tmp_path / "a.xlsx"
    )
    book = openpyxl.load_workbook(tmp_path / "a.xlsx")
    visits = {title.value: cells for title, *cells in book["Plan"].columns}
    assert [(cell.value, cell.data_type, cell.hyperlink) for cell in visits["stop"]] == [
        (stop, "s", None)
        for stop in ("Depot", "=1+1", "007", "Depot", "<r>a</r>", "http://a.b", "{=A1}")
    ]
    assert [visits[title][2].value for title in ("date", "arrival", "reason", "change")] == [
        *(datetime.datetime(2026, 3, 23), datetime.timedelta(hours=8, minutes=35)),
        *("never driven", "added"),
    ]
    summary = {row[0]: row[1:] for row in book["Summary"].values}
    assert summary["R1"][:8] == ("Van", 2, 7, 10, 2, 8, 15, 115)
    assert [summary[title][0] for title in ("cost", "stops not served")] == [120, 1]


def test_text_that_a_cell_would_cut_short_is_refused(tmp_path):
    with pytest.raises(InputError, match="too long"):
        full_plan(van="x" * 40_000).write(tmp_path / "a.xlsx")


@pytest.mark.parametrize("suffix", ["html", "csv", "xlsx", "json", "geojson", "sol", "png"])
def test_a_plan_that_serves_nothing_names_what_it_leaves_out(tmp_path, suffix):
    problem = Problem([(50, 4), (51, 4)], [0, 9], Fleet(2), ids=["D", "Piano"], geographic=True)
    Plan.from_nodes(problem, [], unserved_reasons={"Piano": "heavy"}).write(
        tmp_path / f"a.{suffix}"
    )
    content = (tmp_path / f"a.{suffix}").read_bytes()
    if suffix == "xlsx":
        content = zipfile.ZipFile(tmp_path / "a.xlsx").read("xl/sharedStrings.xml")
    assert {"sol": b"Unserved: 1", "png": b"PNG"}.get(suffix, b"heavy") in content


@pytest.mark.parametrize(
    ("tiles", "cause"),
    [
        ("osm", "need lat, lon"),
        ("https://a.invalid/tile.png", "must be osm or an address"),
        ("https://a.invalid; script-src */{z}/{x}/{y}", "must be osm or an address"),
    ],
)
def test_unusable_tiles_are_refused_beforehand(tmp_path, tiles, cause):
    with pytest.raises(InputError, match=cause):
        check_plan_path(tmp_path / "a.html", PROBLEM, tiles)
