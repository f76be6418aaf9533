import json
from pathlib import Path

import pytest
from hybrid_vrp_cli.main import main

ORDERS = "stop,type,x,y,demand\nD,depot,0,0,0\nA,,{},0,{}\n"


@pytest.fixture
def solve(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    Path("days").mkdir()
    Path("days/mon.csv").write_text(ORDERS.format(3, 1))
    Path("days/tue.CSV").write_text(ORDERS.format(4, 1))
    Path("days/~$mon.xlsx").write_text("Excel's lock")
    Path("days/notes.md").write_text("no problem")

    def run(options, code=0):
        with pytest.raises(SystemExit) as exit:
            main(f"solve days --capacity 5 {options}".split())
        printed = capsys.readouterr()
        assert exit.value.code == code, printed.err
        return printed

    return run


def test_each_problem_gets_its_own_plans(solve):
    assert "2 of 2 solved" in solve("-o plans -o out/{name}.json").out
    assert sorted(path.name for path in Path("plans").iterdir()) == ["mon.csv", "tue.csv"]
    distances = [json.loads(Path(f"out/{d}.json").read_text())["distance"] for d in ("mon", "tue")]
    assert distances == [6, 8]


def test_a_file_that_fails_spares_the_others(solve):
    Path("days/large.csv").write_text(ORDERS.format(3, 9))
    assert '"A" needs 9' in solve("", code=3).out
    Path("days/broken.csv").write_text(ORDERS.format("three", 1))
    out = solve("-o plans", code=2).out
    assert all(text in out for text in ("three", "2 of 4 solved"))
    assert len(list(Path("plans").iterdir())) == 2


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("-o plan.html", "plans/{name}.html"),
        ("-o days", "another folder"),
        ("-o days/../days/{name}.sol", "another folder"),
        ("-o plans -o plans/{name}.csv", "2 plans would have this name"),
    ],
)
def test_no_plan_overwrites_a_problem_or_another_plan(solve, options, cause):
    assert cause in solve(options, code=2).err
    assert Path("days/mon.csv").read_text() == ORDERS.format(3, 1)
