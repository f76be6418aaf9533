import datetime
import json
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest
from hybrid_vrp_cli.main import main

import hybrid_vrp

DATA = Path(__file__).parents[1] / "data"
PLACES = {"A": "1,5", "[b]B": "3,6", "C": "5,4", "D": "4,-3", "E": "2,-5"}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    """Work in a folder with twenty days of history at capacity 3, and the next day's orders."""
    rows = ["date,route,sequence,stop,type,x,y,demand,capacity"]
    for offset in range(20):
        date = datetime.date(2026, 3, 2 + offset)
        for route, stops in enumerate([["A", "E", "C"], ["D", "[b]B"]]):
            rows.append(f"{date},{route},0,depot,depot,0,0,0,3")
            rows += [f"{date},{route},{i},{s},,{PLACES[s]},1,3" for i, s in enumerate(stops, 1)]
    (tmp_path / "history.csv").write_text("\n".join(rows))
    orders = [f"{stop},,{place},1" for stop, place in PLACES.items()]
    (tmp_path / "orders.csv").write_text(
        "\n".join(["stop,type,x,y,demand\ndepot,depot,0,0,0", *orders])
    )
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def run(capsys):
    def run(command, *paths, code=0):
        with pytest.raises(SystemExit) as exit:
            main([*command.split(), *map(str, paths)])
        printed = capsys.readouterr()
        assert exit.value.code == code, printed.err
        return printed

    return run


def test_help_loads_nothing_heavy():
    script = (
        "import atexit, sys; from hybrid_vrp_cli.main import main;"
        "atexit.register(lambda: print(*sys.modules, file=sys.stderr)); main(['--help'])"
    )
    done = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, check=True
    )
    assert all(name in done.stdout for name in ("demo", "train", "solve", "backtest", "bench"))
    assert "typer" in done.stderr.split()
    assert not {"numpy", "torch", "numba", "ortools"} & set(done.stderr.split())


def test_solve_prints_and_writes_the_plan(run):
    out, _ = run("solve -o plan.json -o plan.sol", DATA / "upper-row.vrp")
    assert "distance 161." in out
    assert "Familiar" not in out
    assert json.loads(Path("plan.json").read_text())["distance"] == 161
    assert Path("plan.sol").read_text().endswith("Cost 161\n")


def test_solve_passes_the_limits_on(run):
    assert "on 1 route," in run("solve orders.csv --capacity 9").out
    assert "on 4 routes" in run("solve orders.csv --vehicles 4 --use-all-vehicles").out
    assert "on 2 routes" in run("solve orders.csv --max-route-length 17").out
    assert "distance 5." in run("solve --rounding none", DATA / "half-distance.vrp").out


def test_solve_with_history_borrows_its_capacity_and_prices_the_preference(run):
    out, err = run("solve orders.csv --history history.csv --max-detour 5% -o plan.json")
    assert "Using capacity 3, as in the history" in err
    assert all(text in out for text in ("Cost of the preferences: +", "Familiar arcs:", "[b]B"))
    plan = json.loads(Path("plan.json").read_text())
    assert max(route["load"] for route in plan["routes"]) <= 3
    assert plan["distance"] <= 1.05 * plan["shortest_distance"]
    err = run("solve orders.csv --history history.csv --capacity 5 --mode neural").err
    assert err == (
        "The orders have no date, so the whole history counts and the plan gets today's.\n"
    )


def test_train_then_solve_then_backtest(run):
    run("train history.csv -o site.safetensors --time-limit 1")
    assert not Path("site.safetensors.checkpoint").exists()
    assert "Familiar arcs" in run("solve orders.csv --model site.safetensors").out
    assert "seen the answers" in run("backtest history.csv --model site.safetensors", code=2).err


def test_an_interrupted_training_keeps_its_checkpoint_and_the_old_model(run, monkeypatch):
    def train(history, *, checkpoint, **_):
        checkpoint.write_text("progress")
        raise KeyboardInterrupt

    monkeypatch.setattr("hybrid_vrp.training.train.train", train)
    Path("site").write_text("old")
    assert "--resume" in run("train -o site", code=130).err
    assert (Path("site").read_text(), Path("site.checkpoint").read_text()) == ("old", "progress")


def test_backtest_sweeps_beta_only_for_a_plot(run):
    Path("days.txt").write_text("2026-03-10\n2026-03-11\n")
    out, _ = run("backtest history.csv --no-train --days days.txt -o days.csv")
    assert "2 days, 2026-03-10 to 2026-03-11" in out
    assert "floor sees the answer" in out
    assert "beta" not in out
    assert len(Path("days.csv").read_text().splitlines()) == 1 + 2 * 8
    out, _ = run("backtest history.csv --no-train --last 1 --method markov -o plot.png")
    assert "hybrid, beta 0.5" in out
    assert Path("plot.png").read_bytes().startswith(b"\x89PNG")


def test_backtest_says_what_it_relaxed_and_what_found_no_plan(run, monkeypatch):
    def give_up(*_, **__):
        raise hybrid_vrp.InfeasibleError("no rollout is feasible.")

    monkeypatch.setattr(hybrid_vrp.Solver, "warm_up", lambda *_: None)
    monkeypatch.setattr(hybrid_vrp.Solver, "solve", give_up)
    history = Path("history.csv")
    history.write_text(history.read_text().replace(",1,3", ",2,3"))
    out, _ = run("backtest history.csv --no-train --method neural")
    assert "4 days could not be planned as given" in out
    assert "neural found no plan on 4 days" in out


def test_bench_reports_each_instance(run):
    Path("one.vrp").write_bytes((DATA / "half-distance.vrp").read_bytes())
    Path("one.sol").write_text("Route #1: 1\nCost 6\n")
    out, _ = run("bench one.vrp -o bench.csv", DATA / "short-demands.vrp")
    assert all(text in out for text in ("unsupported;", "1 of 2 feasible", "Mean gap 0.00%"))
    assert len(Path("bench.csv").read_text().splitlines()) == 3


def test_demo_prints_what_it_made(run, monkeypatch):
    def run_demo(folder, progress):
        return SimpleNamespace(rows=[("learned", 12.34, 3, 0.25)], files=[folder / "plans.png"])

    monkeypatch.setattr("hybrid_vrp.evaluation.demo.run_demo", run_demo)
    words = run("demo here").out.split()
    assert words[-6:] == ["learned", "12.3", "3", "25%", "Wrote", str(Path("here/plans.png"))]


@pytest.mark.parametrize(
    ("command", "code", "cause"),
    [
        ("solve missing.csv", 2, "missing.csv: cannot read"),
        ("solve \x1b[2J.csv", 2, "\\x1b[2J.csv"),
        ("solve orders.csv --capacity 2 --vehicles 2", 3, "need 5 in all"),
        ("solve orders.csv --capacity nan", 2, "above 0"),
        ("solve orders.csv --beta 2", 2, "beta"),
        ("solve orders.csv --model history.csv", 2, "history.csv"),
        ("solve orders.csv -o plan.doc", 2, "must end in"),
        ("solve orders.csv -o no/plan.csv", 2, "does not exist"),
        ("train history.csv -o .", 2, "is a folder"),
        ("backtest history.csv -o days.sol", 2, "must end in"),
        ("backtest history.csv --last 20", 2, "from 1 to 19"),
        ("bench . -o bench.sol", 2, "must end in"),
        ("bench .", 2, "no .vrp file"),
    ],
)
def test_a_failure_is_one_line_and_an_exit_code(run, command, code, cause):
    out, err = run(command, code=code)
    assert cause in err.splitlines()[-1]
    assert (out, err.count("Error")) == ("", 1)


@pytest.mark.parametrize("option", ["--max-detour 5", "--max-detour -1%", "--time-limit inf"])
def test_unclear_values_are_refused(run, option):
    assert f'not "{option.split()[1]}"' in run(f"solve orders.csv {option}", code=2).err


@pytest.mark.parametrize(
    "command",
    [
        "solve link.csv -o history.csv",
        "solve orders.csv --history history.csv -o link.csv",
        "train history.csv -o ./history.csv",
        "train --base link.csv -o link.csv",
        "backtest history.csv -o link.csv",
        "bench history.csv -o history.csv",
    ],
)
def test_no_output_overwrites_an_input(run, command):
    Path("link.csv").symlink_to("history.csv")
    assert "is an input" in run(command, code=2).err
