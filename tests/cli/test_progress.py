import io
import json
import signal
import sys
import time
from contextlib import nullcontext

import hybrid_vrp_cli.solve
import numba
import pytest
from hybrid_vrp_cli.main import main
from hybrid_vrp_cli.progress import progress_line, saying_if_compiling


class Terminal(io.StringIO):
    def isatty(self):
        return True


def test_ctrl_c_writes_the_best_plan_so_far(tmp_path, monkeypatch, capsys):
    rows = (f"s{number},,{number * 7 % 31},{number * 11 % 37},1" for number in range(40))
    orders, output = tmp_path / "orders.csv", tmp_path / "plan.json"
    orders.write_text("\n".join(["stop,type,x,y,demand", "depot,depot,9,9,0", *rows]))
    pressing = nullcontext(lambda *_: signal.raise_signal(signal.SIGINT))
    monkeypatch.setattr(hybrid_vrp_cli.solve, "progress_line", lambda _: pressing)
    with pytest.raises(SystemExit) as exit:
        main(["solve", str(orders), "--capacity", "9", "--time-limit", "3600", "-o", str(output)])
    assert exit.value.code == 130
    assert "best plan so far" in capsys.readouterr().err
    assert sum(len(route["stops"]) for route in json.loads(output.read_text())["routes"]) == 40


@pytest.mark.parametrize(("stream", "shown"), [(Terminal, True), (io.StringIO, False)])
def test_progress_shows_on_a_terminal_only(monkeypatch, stream, shown):
    monkeypatch.setattr(sys, "stderr", stream())
    with progress_line(10) as progress:
        progress(0.1, 1234.5)
        time.sleep(1)  # a quick solve shows nothing
    assert (" of 10 s, distance 1234.5" in sys.stderr.getvalue()) == shown
    assert bool(sys.stderr.getvalue()) == shown


def test_only_a_run_that_compiles_says_so(capsys):
    double = numba.njit(lambda number: 2 * number)
    for is_first in (True, False):
        with saying_if_compiling():
            double(1)
        assert ("Compiling" in capsys.readouterr().err) == is_first
