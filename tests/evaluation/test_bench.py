import json
import math
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from hybrid_vrp.errors import InputError
from hybrid_vrp.evaluation import cvrplib
from hybrid_vrp.evaluation.bench import bench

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
    assert (written["num_feasible"], written["mean_gap"], len(written["runs"])) == (6, 0, 8)


def test_a_bad_option_is_not_blamed_on_the_instances(tmp_path):
    with pytest.raises(InputError, match='not "fast"'):
        bench(write(tmp_path, "tiny"), mode="fast")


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
