import secrets
import subprocess
import sys
import tempfile
from importlib.util import find_spec
from pathlib import Path

import pytest

pytestmark = pytest.mark.skipif(not find_spec("ray"), reason="Ray is not installed")

ON_LOOPBACK = {
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",  # on Linux too: no looking for an outside address
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_AUTH_MODE": "token",
    "RAY_AUTH_TOKEN": secrets.token_hex(),  # or any local user could run code on the cluster
    "RAY_enable_metrics_collection": "0",
    "no_proxy": "127.0.0.1,localhost",
}

# In a process of its own, as Ray reads its settings on import.
DRIVER = """
import os, signal, sys, time
from pathlib import Path
import numpy as np
from hybrid_vrp import Fleet, Problem, Solver
from hybrid_vrp.solving import batch

address, marks, driver = sys.argv[1], Path(sys.argv[2]), os.getpid()

class Watched(Solver):
    def solve(self, problem, **options):
        if os.getpid() != driver:
            import ray
            (marks / ("node " + ray.get_runtime_context().get_node_id())).touch()
            while len(list(marks.glob("node *"))) < 2:
                time.sleep(0.05)
            if problem.name == "3" and not (marks / "killed").exists():
                (marks / "killed").touch()
                os.kill(os.getpid(), signal.SIGKILL)
        return super().solve(problem, **options)

batch.BATCH_NODES = 30
places = np.random.default_rng(0).random((6, 15, 2))
problems = [Problem(each, [0] + [1] * 14, Fleet(4), name=str(k)) for k, each in enumerate(places)]
before = sys.excepthook, signal.getsignal(signal.SIGTERM)
remote = Watched().solve_many(problems, ray=address)
assert before == (sys.excepthook, signal.getsignal(signal.SIGTERM))
assert remote == Solver().solve_many(problems, processes=1), remote
print(len({plan.distance for plan in remote}), "different plans")
"""


@pytest.fixture
def address(monkeypatch):
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as short:  # it holds sockets
        for name, value in (ON_LOOPBACK | {"RAY_TMPDIR": short}).items():
            monkeypatch.setenv(name, value)
        command = [sys.executable, Path(__file__).with_name("ray_cluster.py")]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        with subprocess.Popen(command, **pipes) as cluster:
            started = cluster.stdout.readline().strip()
            assert started.startswith("127.0.0.1:")
            yield started


def test_two_nodes_with_a_killed_worker_give_the_local_plans(address, tmp_path):
    command = [sys.executable, "-c", DRIVER, address, tmp_path]
    done = subprocess.run(command, capture_output=True, text=True, timeout=300)
    assert done.returncode == 0, done.stderr
    assert done.stdout.endswith("6 different plans\n")  # after Ray's own notice of the death
    assert (tmp_path / "killed").exists()
    assert len(list(tmp_path.glob("node *"))) == 2
