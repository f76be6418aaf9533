"""Matrices, OSRM's tables and street networks."""

import json

import networkx as nx
import numpy as np
import pandas as pd
import pytest

from hybrid_vrp.errors import InputError
from hybrid_vrp.io import read_problem

ORDERS = "stop,type,lat,lon\n007,,50.01,4\nD,depot,50,4\nB,,50,4.02\n"
SQUARE = ",B,X,D,007\nD,1.5,9,0,1.25\nX,9,0,9,\n007,2,9,1.75,-\nB,0,9,3,2.5\n"
EXPECTED = [[0, 1.25, 1.5], [1.75, 0, 2], [3, 2.5, 0]]
IDS = ("D", "007", "B")
PAIRS = "From,To,Distance (m),Duration (s)\n" + "".join(
    f"{IDS[i]},{IDS[j]},{1000 * d},{120 * d}\n" for (i, j), d in np.ndenumerate(EXPECTED)
)


@pytest.fixture
def read(save):
    def read(text, name="matrix.csv", kind="distances", **options):
        return read_problem(save(ORDERS, "orders.csv"), **{kind: save(text, name)}, **options)

    return read


@pytest.mark.parametrize(
    "text",
    [
        SQUARE,
        SQUARE.removeprefix(","),
        "Road distances\n\nfrom/to" + SQUARE.replace(",", ";").replace(".", ","),
        SQUARE.replace(",", "\t").replace("\n", "\t\r\n"),
        PAIRS,
    ],
)
def test_an_asymmetric_matrix_by_stop_id(read, text):
    assert read(text).matrix.tolist() == EXPECTED


def test_workbooks_and_frames_need_no_coordinates(save, tmp_path):
    frame = pd.DataFrame(EXPECTED, index=IDS, columns=IDS)
    with pd.ExcelWriter(tmp_path / "m.xlsx") as book:
        frame.to_excel(book, sheet_name="Distances")
        (60 * frame).to_excel(book, sheet_name="Durations (s)")
    orders = save("stop\n007\nB\n", "orders.csv")
    assert read_problem(orders, distances=frame, depot="D").matrix.tolist() == EXPECTED
    path = tmp_path / "m.xlsx"
    problem = read_problem(orders, distances=path, durations=path, depot="D")
    assert problem.matrix.tolist() == problem.durations.tolist() == EXPECTED


def test_half_a_matrix_holds_both_ways(read):
    symmetric = [[0, 1, 2], [1, 0, 3], [2, 3, 0]]
    assert read(",D,007,B\nD,0\n007,1,0\nB,2,3,0").matrix.tolist() == symmetric
    assert read("from,to,value\nD,007,1\nB,D,2\n007,B,3").matrix.tolist() == symmetric


def test_units_are_stated_or_asked_for(read):
    assert read(PAIRS).durations == pytest.approx(2 * np.array(EXPECTED))
    assert read(PAIRS, speed=40).durations is None
    assert read("hours" + SQUARE, kind="durations").durations[0, 2] == 90
    assert read(SQUARE, kind="durations", units={"durations": "min"}).durations[0, 2] == 1.5
    assert (
        read(",D,007,B\nD,0\n007,0:01:30,0\nB,1:00,2:00,0", kind="durations").durations[0, 1] == 1.5
    )
    with pytest.raises(InputError, match="--unit durations=s, min or h"):
        read(SQUARE, kind="durations")
    for name, way in [("distances_m.csv", 0.0015), ("Roads (mi).csv", 2.414016), ("m.csv", 1.5)]:
        assert read(SQUARE, name).matrix[0, 2] == pytest.approx(way)
    metres = PAIRS.replace(" (m)", "")
    assert read(metres).matrix[0, 1] == 1250
    assert read(metres, speed=40, units={"distances": "m"}).matrix.tolist() == EXPECTED
    with pytest.raises(InputError, match="--unit distances=km, m or mi"):
        read(metres, speed=40)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (SQUARE.replace("1.75", "null"), 'no distance from "007" to "D"'),
        (SQUARE.replace("1.75", "far"), 'row 4: the distance from "007" to "D" must be .*"far"'),
        (SQUARE.replace("1.75", "-1"), "must be a number of 0 or more"),
        (SQUARE.replace("007", "7"), 'no column for "007" .there is "7"'),
        (SQUARE.replace("\nB", "\nC"), 'no row for "B"'),
        (SQUARE.replace("\nX", "\nD"), 'row 3: "D" is listed twice'),
        (SQUARE.replace("1.75", "1,75"), "row 4: .* more cells"),
        ("0,1,1\n1,0,3\n2,3,0", "a matrix needs the stops' ids"),
        (PAIRS.replace("B,D,3000.0", "B,D,"), 'no distance from "B" to "D"'),
        (PAIRS + "B,D,1,1", "row 8: a later row gives another distance"),
    ],
)
def test_faults_in_a_matrix(read, text, cause):
    with pytest.raises(InputError, match=cause):
        read(text)


def osrm(order, waypoints=True, **changes):
    places = {"D": [4, 50], "007": [4, 50.01], "B": [4.02, 50]}
    nodes = [IDS.index(stop) for stop in order]
    table = np.array(EXPECTED)[np.ix_(nodes, nodes)]
    response = {
        "code": "Ok",
        "distances": (1000 * table).tolist(),
        "durations": (60 * table).tolist(),
    }
    if waypoints:
        points = [{"location": places[stop], "distance": 3.0} for stop in order]
        response |= {"sources": points, "destinations": points}
    return json.dumps(response | changes)


@pytest.mark.parametrize(
    "text", [osrm(["007", "D", "B"], waypoints=False), osrm(IDS), osrm(["B", "D", "D", "007"])]
)
def test_osrm_rows_follow_the_waypoints_or_else_the_orders(read, text):
    problem = read(text, "table.json")
    assert problem.matrix.tolist() == problem.durations.tolist() == EXPECTED


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (osrm(IDS).replace("2500.0", "null"), 'no distance from "B" to "007"'),
        (osrm(["D", "B"]), 'no waypoint is at stop "007"'),
        (osrm(["D", "B"], waypoints=False), "2 places for 3"),
        (osrm(IDS).replace("distances", "other"), "no distances; give it as --durations"),
        ('{"code": "TooBig", "message": "Too many"}', "OSRM answered TooBig: Too many"),
        (osrm(IDS, durations=[[1], [1, 2]]), "no table response"),
    ],
)
def test_faults_in_an_osrm_table(read, text, cause):
    with pytest.raises(InputError, match=cause):
        read(text, "table.json")


def block():
    """A one-way ring 1 > 2 > 3 > 4 > 1 with every value as text, and a two-way spur from 1."""
    graph = nx.MultiDiGraph(crs="epsg:4326")
    corners = {1: (4, 50), 2: (4.02, 50), 3: (4.02, 50.01), 4: (4, 50.01), 5: (3.96, 50)}
    graph.add_nodes_from((node, {"x": str(x), "y": str(y)}) for node, (x, y) in corners.items())
    for tail, head in [(1, 2), (2, 3), (3, 4), (4, 1)]:
        graph.add_edge(tail, head, length="1000", travel_time="60.0", name="Ring & Co")
    graph.add_edge(2, 3, length="1500", travel_time="30.0")
    bend = "LINESTRING (4 50, 4 49.98, 3.96 49.98, 3.96 50)"
    graph.add_edge(1, 5, length="8000", speed_kph="30", geometry=bend)
    graph.add_edge(5, 1, length="8000", speed_kph="30", geometry=bend)
    return graph


@pytest.fixture
def drive(save, tmp_path):
    def drive(graph, *places):
        nx.write_graphml(graph, tmp_path / "roads.graphml")
        rows = "".join(f"\n{'ABC'[i]},{place}" for i, place in enumerate(places))
        return read_problem(
            save(f"stop,lat,lon\ndepot,50,4{rows}"), roads=tmp_path / "roads.graphml"
        )

    return drive


def test_one_way_and_parallel_streets(drive):
    problem = drive(block(), "50,4.02", "50.01,4")
    assert (
        problem.matrix.tolist() == problem.durations.tolist() == [[0, 1, 3], [3, 0, 2], [1, 2, 0]]
    )
    assert drive(block().to_undirected(), "50,4.02", "50.01,4").matrix[0].tolist() == [0, 1, 1]


def test_stops_lie_along_streets_and_not_only_at_crossings(drive):
    problem = drive(block(), "50.0002,4.005", "49.9998,4.015", "49.979,3.98")
    expected = [[0, 0.25, 0.75, 4], [3.75, 0, 0.5, 7.75], [3.25, 3.5, 0, 7.25], [4, 4.25, 4.75, 0]]
    assert problem.matrix == pytest.approx(np.array(expected), abs=1e-3)
    assert problem.durations[0, 3] == pytest.approx(8, abs=1e-2)
    assert not drive(block(), "50.0002,4.005", "49.9998,4.005").matrix[1:, 1:].any()


def test_streets_agree_with_networkx(drive):
    rng = np.random.default_rng(0)
    graph = nx.MultiDiGraph(nx.grid_2d_graph(6, 6))
    for (i, j), data in graph.nodes(data=True):
        data.update(x=4 + i / 1000, y=50 + j / 1000)
    for *_, data in graph.edges(data=True):
        data["length"] = float(rng.integers(120, 400))
    nodes = [(0, 0), (5, 2), (1, 4), (3, 3)]
    problem = drive(graph, *(f"{50 + j / 1000},{4 + i / 1000}" for i, j in nodes[1:]))
    expected = [[nx.shortest_path_length(graph, a, b, "length") for b in nodes] for a in nodes]
    assert 1000 * problem.matrix == pytest.approx(np.array(expected), abs=0.05)
    assert problem.durations is None


def test_faults_on_the_streets(drive, save):
    with pytest.raises(InputError, match='stop "B" is more than 500 m from every street'):
        drive(block(), "50,4.02", "50.02,4.01")
    cut = block()
    cut.remove_edge(5, 1)
    with pytest.raises(InputError, match='no streets lead from "B" to "depot"'):
        drive(cut, "50,4.02", "50,3.96")
    cut.graph["crs"] = "EPSG:32631"
    with pytest.raises(InputError, match="before project_graph"):
        drive(cut, "50,4.02")
    cut.add_edge(1, 3)
    with pytest.raises(InputError, match='from "1" to "3" has no number for "length"'):
        drive(cut, "50,4.02")
    with pytest.raises(InputError, match="not a graph in GraphML"):
        read_problem(save(ORDERS), roads=save("<graphml>", "roads.graphml"))
