import subprocess
import sys

import pytest

# In a fresh process, whose resource trackers start with its first worker.
PRESSING_AT_THE_START = """
import os, signal
from loky.backend.process import LokyProcess
from hybrid_vrp.jobs.workers import local_workers
from hybrid_vrp.search.routing_runs import _processes

def start(process, start=LokyProcess.start):
    start(process)
    os.kill(process.pid, signal.SIGINT)
    pressed.append(process)

pressed, LokyProcess.start = [], start
{}
assert pressed and not signal.pthread_sigmask(signal.SIG_BLOCK, [])
"""
JOBS = """
with local_workers(abs, 1, 1) as workers:
    assert workers.result(workers.submit(-3)) == 3
"""
OR_TOOLS = """
with _processes(2) as submit:
    while submit(os.getpid).result() == os.getpid():
        pass
"""


@pytest.mark.skipif(sys.platform == "win32", reason="it has no signal masks")
@pytest.mark.parametrize("work", [JOBS, OR_TOOLS], ids=["jobs", "ortools"])
def test_a_starting_worker_does_not_hear_ctrl_c(work):
    command = [sys.executable, "-c", PRESSING_AT_THE_START.format(work)]
    done = subprocess.run(command, capture_output=True, text=True, timeout=60)
    assert (done.returncode, done.stderr) == (0, "")
