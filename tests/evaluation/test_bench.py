import json
import math
import sys
import threading
import time
from functools import partial
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from hybrid_vrp.errors import InputError
from hybrid_vrp.evaluation import cvrplib
from hybrid_vrp.evaluation.bench import bench as isolated_bench
from hybrid_vrp.evaluation.peers import PEERS, Peer
from hybrid_vrp.evaluation.runs import Bench, Run

bench = partial(isolated_bench, isolate=False)

# Stops 1 and 2 together and 3 alone is best. Unrounded, the arcs to 1 and 2 are 2.83 and 3.61.
INSTANCE = """NAME : tiny
TYPE : CVRP
DIMENSION : 4
EDGE_WEIGHT_TYPE : EUC_2D
CAPACITY : 2
NODE_COORD_SECTION
1 0 0
2 2 2
3 2 3
4 -5 0
DEMAND_SECTION
1 0
2 1
3 1
4 1
DEPOT_SECTION
1
-1
EOF
"""
BEST = "Route #1: 1 2\nRoute #2: 3\nCost {}\n"
EXACT = math.sqrt(8) + 1 + math.sqrt(13) + 10


def write(folder, name, solution=None, instance=INSTANCE):
    path = folder / f"{name}.vrp"
    path.write_text(instance)
    if solution:
        path.with_suffix(".sol").write_text(solution)
    return path


@pytest.mark.parametrize(
    ("cost", "rounding", "distance"),
    [(18, "nearest", 18), (17.43, "none", EXACT), (17.4, "dimacs", 17.4)],
)
def test_the_solution_tells_the_rounding(tmp_path, cost, rounding, distance):
    (run,) = bench(write(tmp_path, "tiny", BEST.format(cost))).runs
    assert (run.status, run.rounding, run.note) == ("feasible", rounding, "")
    assert run.distance == pytest.approx(distance)
    assert run.gap == pytest.approx(distance / cost - 1)


def test_the_gap_is_to_the_solution_which_the_solver_does_not_follow(tmp_path):
    (run,) = bench(write(tmp_path, "tiny", "Route #1: 1\nRoute #2: 2\nRoute #3: 3\nCost 24")).runs
    assert (run.num_routes, run.gap) == (2, -0.25)


def test_there_is_no_gap_across_roundings(tmp_path):
    (run,) = bench(write(tmp_path, "tiny", BEST.format(18)), rounding="none").runs
    assert (run.distance, run.gap) == (pytest.approx(EXACT), None)
    assert "rounding is nearest" in run.note


def test_every_fault_is_a_row_and_none_counts_in_the_mean(tmp_path):
    write(tmp_path, "n2", BEST.format(18))
    write(tmp_path, "n3", BEST.format(17))
    write(tmp_path, "n4", "Route #1: 1 2\nRoute #2: 3 1\nCost 9")
    write(tmp_path, "n5", "Route #1: 1 2\nRoute #2: 7\nCost 9")
    write(tmp_path, "n6", "<html>")
    write(tmp_path, "n7")
    write(tmp_path, "n10", instance=INSTANCE.replace("EUC_2D", "GEO"))
    write(tmp_path, "A-n4-k1")
    (tmp_path / "README.txt").write_text("not an instance")
    result = bench(tmp_path)
    expected = [
        ("A-n4-k1", "unsolved", "the fleet holds 1 x 2"),
        ("n2", "feasible", ""),
        ("n3", "feasible", "faulty .sol file: its routes add up to 18"),
        ("n4", "feasible", 'faulty .sol file: stop "1" is visited 2 times'),
        ("n5", "feasible", "faulty .sol file: node 7"),
        ("n6", "feasible", "faulty .sol file"),
        ("n7", "feasible", "no .sol file"),
        ("n10", "unsupported", "GEO"),
    ]
    for run, (name, status, note) in zip(result.runs, expected, strict=True):
        assert (run.instance, run.status) == (name, status)
        assert note in run.note
    assert result.gaps == [0]
    result.write(tmp_path / "bench.json")
    written = json.loads((tmp_path / "bench.json").read_text())
    (ours,) = written["solvers"]
    assert (ours["num_feasible"], ours["mean_gap"], len(written["runs"])) == (6, 0, 8)
    assert [run.instance for run in bench(tmp_path, skip_faulty=True).runs] == ["n2"]


def test_a_bad_option_is_not_blamed_on_the_instances(tmp_path):
    with pytest.raises(InputError, match='not "fast"'):
        bench(write(tmp_path, "tiny"), mode="fast")


def test_every_second_instance_is_counted_by_size_not_by_name(tmp_path):
    for name, size in zip("abcde", (6, 3, 2, 5, 4), strict=True):
        nodes = "".join(f"{node} {node} 0\n" for node in range(1, size + 1))
        head = f"DIMENSION: {size}\nEDGE_WEIGHT_TYPE: EUC_2D\nNODE_COORD_SECTION\n"
        write(tmp_path, name, instance=head + nodes)
    assert [run.instance for run in bench(tmp_path, every=2).runs] == ["b", "d"]
    with pytest.raises(InputError, match="took 0 of 5"):
        bench(tmp_path, every=6)


def test_a_mixed_fleet_is_compared_by_cost_in_the_files_hundredths(tmp_path):
    fleet = (
        "CAPACITY_SECTION\n1 1\n2 1\n3 2\nVEHICLES_UNIT_DISTANCE_COST_SECTION\n1 90\n2 50\n3 70\n"
    )
    instance = INSTANCE.replace("CAPACITY : 2", "VEHICLES : 3").replace("DEPOT_", fleet + "DEPOT_")
    path = write(tmp_path, "mixed", "Route #1:\nRoute #2: 3\nRoute #3: 1 2\nCost: 10.6", instance)
    (run,) = bench(path, against="ortools", peers_only=True, time_limit=0.1).runs
    assert (run.distance, run.cost, run.best_known, run.gap) == (18, 1060, 1060, 0)


def test_peers_have_processes_of_their_own_and_a_core_for_each_worker(tmp_path):
    pytest.importorskip("pyvrp")
    path = write(tmp_path, "tiny", BEST.format(18))
    (run,) = isolated_bench(path, against="pyvrp", peers_only=True, time_limit=0.1, workers=2).runs
    assert (run.solver, run.gap) == ("pyvrp", 0)
    assert run.import_seconds > 0.001  # this process would have it at hand
    assert sys.platform != "linux" or run.megabytes > 20


def use_peer(monkeypatch, solve):
    monkeypatch.setitem(PEERS, "ortools", Peer("json", solve, seeded=True))


def test_a_peer_gets_the_time_that_we_took_and_its_plan_is_rechecked(tmp_path, monkeypatch):
    given = []

    def overloading(problem, deadline, seed, report):
        given.append(deadline - time.perf_counter())
        report(1.0)
        return [[1, 2, 3]], [""]

    use_peer(monkeypatch, overloading)
    ours, theirs = bench(write(tmp_path, "tiny", BEST.format(18)), against="ortools").runs
    assert 0 < given[0] <= ours.seconds
    assert (theirs.status, theirs.gap, theirs.trace) == ("rejected", None, ())
    assert "carries 3" in theirs.note


def test_a_journal_keeps_finished_runs_of_the_same_file_and_settings(tmp_path, monkeypatch):
    calls = []

    def solve(problem, deadline, seed, report):
        calls.append(problem.name)
        if len(calls) == 2:
            raise KeyboardInterrupt
        return [[1, 2], [3]], ["", ""]

    use_peer(monkeypatch, solve)
    paths = [write(tmp_path, n, BEST.format(18), INSTANCE.replace("tiny", n)) for n in "ab"]
    journal = tmp_path / "runs.jsonl"
    run = partial(bench, paths, against="ortools", peers_only=True, time_limit=1, journal=journal)
    with pytest.raises(KeyboardInterrupt):
        run()
    journal.write_bytes(journal.read_bytes() + journal.read_bytes()[:40])  # a line cut short
    assert run() == run()
    assert len(calls) == 3
    paths[0].write_text(INSTANCE.replace("CAPACITY : 2", "CAPACITY : 3"))
    run()
    assert len(calls) == 4
    run(time_limit=2)
    assert len(calls) == 6
    with pytest.raises(InputError, match="not a bench's journal"):
        run(journal=paths[1])


def test_means_and_curves_worked_by_hand(tmp_path):
    def run(instance, solver, *trace):
        gap = trace[-1][1] / 100 - 1 if trace else None
        status = "feasible" if trace else "unsolved"
        return Run(instance, solver, status, best_known=100, gap=gap, trace=trace)

    result = Bench(
        (
            run("a", "hybrid-vrp", (1, 110), (3, 101)),
            run("a", "pyvrp", (1, 104)),
            run("b", "hybrid-vrp", (2, 120), (4, 105)),
            run("b", "pyvrp"),
        )
    )
    times, gaps = result.curve("hybrid-vrp")
    assert (list(times), list(gaps)) == ([2, 3, 4], pytest.approx([0.15, 0.105, 0.03]))
    theirs = result.standings["pyvrp"]
    assert (theirs.gap_ratio, theirs.num_shared) == (pytest.approx(0.25), 1)
    result.write(tmp_path / "gaps.png")
    assert (tmp_path / "gaps.png").read_bytes().startswith(b"\x89PNG")


def test_a_missing_or_unknown_peer_is_refused_before_any_work(monkeypatch):
    monkeypatch.setitem(sys.modules, "pyvrp", None)
    with pytest.raises(InputError, match="pyvrp is not installed: pip install pyvrp"):
        bench("nothing.vrp", against="ortools, PyVRP")
    with pytest.raises(InputError, match='not "vroom"'):
        bench("nothing.vrp", against="vroom")


@pytest.fixture
def site(tmp_path, monkeypatch):
    """A server on loopback in CVRPLIB's place, with an empty cache."""

    class Site(BaseHTTPRequestHandler):
        def do_GET(self):
            server.requests.append(self.path)
            if self.path not in server.pages:
                return self.send_error(404)
            content = server.pages[self.path].encode()
            self.send_response(200)
            self.send_header("Content-Length", str(len(content) + server.withheld))
            self.end_headers()
            self.wfile.write(content)

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Site) as server:
        server.pages, server.requests, server.withheld = {}, [], 0
        monkeypatch.setenv(cvrplib.URL_VARIABLE, f"http://127.0.0.1:{server.server_port}/")
        monkeypatch.setenv(cvrplib.CACHE_VARIABLE, str(tmp_path / "cache"))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.chdir(tmp_path)
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def test_a_name_is_downloaded_once(site):
    site.pages = {"/X-n4-k2.vrp": INSTANCE, "/X-n4-k2.sol": BEST.format(18)}
    assert bench("X-n4-k2").gaps == bench(["X-n4-k2"]).gaps == [0]
    assert site.requests == list(site.pages)


def test_a_name_that_the_mirror_lacks_is_looked_up_in_the_list(site):
    link = '<a href="/cvrplib/en/download/instance/{}" title="Instance File">\n {}\n</a>'
    site.pages = {
        "/instances": link.format(3, "A-n4-k22") + link.format(4, "A-n4-k2"),
        "/download/instance/4": INSTANCE,
        "/download/bks/4": BEST.format(18),
    }
    assert bench("A-n4-k2").gaps == [0]
    with pytest.raises(InputError, match=r"lists no such name.*pass their folder"):
        bench("A-n4")


@pytest.mark.parametrize(
    ("instance", "solution", "withheld"),
    [("<html>", BEST.format(18), 0), (INSTANCE, "<html>", 0), (INSTANCE, BEST.format(1), 1)],
    ids=["instance", "solution", "cut short"],
)
def test_a_bad_download_is_not_cached(site, tmp_path, instance, solution, withheld):
    site.pages, site.withheld = {"/tiny.vrp": instance, "/tiny.sol": solution}, withheld
    with pytest.raises(InputError, match="pass their folder"):
        bench("tiny")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("name", ["../tiny", "a/b", "tiny.vrp", "a\\b", "tiny\n"])
def test_a_path_is_never_taken_for_a_name(site, name):
    with pytest.raises(InputError, match="no CVRPLIB name"):
        bench(name)
    assert not site.requests
