import os
import signal
import socket
import subprocess
import sys
import time

import pytest

from hybrid_vrp.errors import InputError
from hybrid_vrp.jobs import executor
from hybrid_vrp.jobs.executor import Executor
from hybrid_vrp.jobs.workers import WorkerError


def run(work, jobs, *, processes=None, **options):
    results = dict(Executor(processes).run(work, iter(jobs), len(jobs), **options))
    return [results[number] for number in range(len(jobs))]


@pytest.fixture
def two_cores(monkeypatch):
    monkeypatch.setattr(executor, "usable_cores", lambda: 2)


def test_small_jobs_stay_here_and_long_ones_move_to_workers(two_cores, monkeypatch):
    here, work = os.getpid(), lambda _: os.getpid()
    assert run(work, range(6)) == [here] * 6
    assert run(work, range(6), processes=1, seconds_each=60) == [here] * 6
    assert here not in run(work, range(6), seconds_each=60)
    monkeypatch.setattr(executor, "START_SECONDS", 1e-12)
    first, *others = run(work, range(6))
    assert first == here
    assert here not in others


def test_a_crash_fails_its_own_job_and_a_killed_worker_none(tmp_path):
    def work(job):
        if job == 1 or (job == 4 and not (tmp_path / "killed").exists()):
            (tmp_path / ("killed" if job == 4 else "crashed")).touch()
            os.kill(os.getpid(), signal.SIGKILL)
        if job == 2:
            raise MemoryError
        return job * job

    zero, crashed, too_large, *others = run(work, range(7), processes=2)
    assert [zero, *others] == [0, 9, 16, 25, 36]
    assert isinstance(crashed, WorkerError)
    assert "signal 9" in str(crashed)
    assert "memory" in str(too_large)


def test_an_error_in_the_work_is_raised_and_ends_busy_workers(tmp_path):
    def work(job):
        if job == "slow":
            (tmp_path / str(os.getpid())).touch()
            time.sleep(600)
        while not any(tmp_path.iterdir()):
            time.sleep(0.01)
        raise InputError("no such mode.")

    with pytest.raises(InputError, match="no such mode"):
        run(work, ["slow", "bad"], processes=2)
    with pytest.raises(ProcessLookupError):
        os.kill(int(next(tmp_path.iterdir()).name), 0)


def test_workers_do_not_run_the_users_script_again(tmp_path):
    script = tmp_path / "unguarded.py"
    script.write_text(
        "from hybrid_vrp.jobs.executor import Executor\n"
        "def double(job): return 2 * job\n"
        "print('started')\n"
        "print(sorted(Executor(2).run(double, [1, 2], 2)))\n"
    )
    done = subprocess.run([sys.executable, script], capture_output=True, text=True, timeout=120)
    assert (done.stdout, done.stderr) == ("started\n[(0, 2), (1, 4)]\n", "")


def test_a_job_has_as_many_of_torchs_threads_as_cores_and_the_caller_keeps_its_own():
    import torch

    before = torch.get_num_threads()
    assert run(lambda _: torch.get_num_threads(), [0], cores_each=before + 1) == [before + 1]
    assert torch.get_num_threads() == before
    assert run(lambda name: os.environ[name], ["OMP_NUM_THREADS"], isolate=True, cores_each=3) == [
        "3"
    ]


@pytest.mark.parametrize("processes", [0, 1.5])
def test_a_bad_number_of_processes_is_refused(processes):
    with pytest.raises(InputError, match="must be"):
        Executor(processes)


def test_an_address_without_a_cluster_is_refused_at_once(monkeypatch):
    monkeypatch.setattr("hybrid_vrp.jobs.cluster.find_spec", lambda name: True)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        with pytest.raises(InputError, match="cannot reach a Ray cluster"):
            Executor(ray=f"127.0.0.1:{deaf.getsockname()[1]}")
    with pytest.raises(InputError, match="HOST:PORT"):
        Executor(ray="127.0.0.1")


def test_a_missing_ray_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "ray", None)
    with pytest.raises(InputError, match="pip install ray"):
        Executor(ray="auto")
