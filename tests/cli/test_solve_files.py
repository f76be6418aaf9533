"""`solve` on files as people have them, from the arguments to what is printed and written."""

import json
import shlex
from pathlib import Path

import networkx as nx
import pytest
from hybrid_vrp_cli.main import main

DATA = Path(__file__).parents[1] / "data"
FILES = {
    "orders.csv": """\
stop,x,y,Weight (kg),Volume,Window,Service,Pinned
depot,0,0,,,08:00-18:00,,
A,0,10,400,1,09:00-10:00,15,Van
B,0,20,400,1,,15,
C,30,0,2000,9,12:00-13:00,30,
""",
    "fleet.csv": """\
name,max weight (t),max volume,fixed cost,cost per km,returns
Van,1,8,10,1,yes
Truck,2,9,50,2,no
""",
    "plain.csv": "stop,lat,lon,demand\ndepot,50,4,0\nA,50,4.02,2\nB,50.01,4.02,2\n",
    "ways.csv": "km,depot,A,B\ndepot,0,9,1\nA,2,0,9\nB,9,3,0\n",
    "times.csv": "from,to,time\ndepot,A,600\nA,B,600\nB,depot,600\n",
}


@pytest.fixture
def solve(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    for name, text in FILES.items():
        Path(name).write_text(text)

    def solve(arguments, *paths, code=0):
        """What is printed, with single spaces."""
        with pytest.raises(SystemExit) as exit:
            main(["solve", *shlex.split(arguments), *map(str, paths)])
        out, err = capsys.readouterr()
        assert exit.value.code == code, err
        return " ".join((out + err).split())

    return solve


@pytest.mark.parametrize(
    ("name", "options", "code", "said"),
    [
        ("fractions.csv", "--capacity 0.3", 0, "distance 0.0357452."),
        ("same-address.csv", "--capacity 10", 0, "4 stops on 1 route, distance 20."),
        (
            "oversize.csv",
            "--capacity 10",
            3,
            'stop "S2" needs 15, but the largest vehicle holds 10',
        ),
        ("wrapped-matrix.vrp", "", 0, "distance 161."),
        ("upper-row.vrp", "", 0, "distance 161."),
        ("shuffled-rows.vrp", "", 0, "distance 161."),
        ("depot-last.vrp", "", 0, "distance 161."),
        ("half-distance.vrp", "", 0, "distance 6."),
        ("short-demands.vrp", "", 2, "DEMAND_SECTION lacks node 6"),
    ],
)
def test_files_that_have_tripped_other_solvers(solve, name, options, code, said):
    assert said in solve(options, DATA / name, code=code)


def test_a_tight_fleet_is_filled(solve):
    solve("--capacity 15 --vehicles 4 -o plan.json", DATA / "tight-fleet.csv")
    assert [r["load"] for r in json.loads(Path("plan.json").read_text())["routes"]] == [15] * 4


def test_a_mixed_fleet_with_windows_and_two_loads(solve):
    out = solve("orders.csv --fleet fleet.csv --speed 60 -o plan.html -o plan.xlsx")
    assert "route vehicle load volume distance cost start end stops" in out
    assert "Van 800 2 40 50 " in out
    assert "Truck 2000 9 30 110 11:30 12:30 C" in out
    assert "3 stops on 2 routes, distance 70, cost 160." in out
    assert Path("plan.html").exists()


def test_limits_for_every_vehicle(solve):
    options = "orders.csv --ignore-column pinned --ignore-column window --speed 60"
    assert "on 1 route" in solve(options)
    assert "on 2 routes" in solve(f"{options} --capacity weight=9000 --capacity volume=9")
    assert "on 2 routes" in solve(f"{options} --shift-length 1h30")
    assert "06:00 07:56 A > B > C" in solve(f"{options} --shift 6:00- --open-routes --vehicles 1")


def test_matrices_and_streets(solve):
    out = solve("plain.csv --distances ways.csv --durations times.csv --unit durations=s")
    assert "4 6 00:00 00:30 B > A" in out
    graph = nx.MultiDiGraph()
    for node, (x, y) in enumerate([(4, 50), (4.02, 50), (4.02, 50.01)]):
        graph.add_node(node, x=x, y=y)
        graph.add_edge(node, (node + 1) % 3, length=2000)
    nx.write_graphml(graph, "roads.graphml")
    assert "4 6 A > B" in solve("plain.csv --roads roads.graphml")


def test_replanning_says_what_changed(solve):
    Path("old.csv").write_text("route,stop\n1,Gone\n1,A\n")
    out = solve("plain.csv --from old.csv")
    assert "Changes to the old plan: 1 added: B 1 dropped: Gone" in out
    solve("plain.csv -o plan.xlsx")
    assert "The old plan is unchanged." in solve("plain.csv --from plan.xlsx")


def test_unserved_stops_come_with_their_reasons(solve):
    out = solve("--capacity 10 --allow-unserved", DATA / "oversize.csv")
    assert "1 stop not served: S2:" in out
    assert "15" in out.partition("S2:")[2]


def test_the_daily_loop_on_a_folder_of_exports(solve):
    Path("days").mkdir()
    for day in ("02", "09"):
        export = "Tour;Pos;Klant;X;Y\n1;1;007;0;4\n1;2;Zoë;3;4\n"
        Path(f"days/2026-03-{day}.csv").write_text(export, encoding="cp1252")
    Path("new.csv").write_text("Klant\nZoë\n007\n", encoding="utf-8")
    command = "new.csv --history days --column stop=Klant --depot 0,0"
    for day in ("16", "23"):
        out = solve(f"{command} --date 2026-03-{day} -o days/plan-{day}.xlsx")
        assert all(said in out for said in ("12 007 > Zoë", "Familiar arcs: 100%"))
    assert "is an input" in solve(f"{command} -o days/2026-03-02.csv", code=2)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("orders.csv --fleet fleet.csv", "give --speed"),
        ("plain.csv --capacity 1,5", "--capacity takes a number"),
        ("plain.csv --capacity 1 --capacity 2", "gives demand twice"),
        ("plain.csv --column stop=Nope --fleet fleet.csv", 'no column has the title "Nope"'),
        ("plain.csv --durations times.csv", "--unit durations="),
        ("plain.csv --durations times.csv --speed 5", "not both"),
        ("plain.csv --shift-length 30 --speed 5", "--shift-length"),
        ("plain.csv --ray auto", "for a folder"),
        (". --from plain.csv", "not for a folder"),
        ("plain.csv --tiles nowhere -o plan.html", "nowhere"),
        ("plain.csv --distances ways.csv -o ways.csv", "is an input"),
    ],
)
def test_refusals(solve, arguments, cause):
    assert cause in solve(arguments, code=2)
