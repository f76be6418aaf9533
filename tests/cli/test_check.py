import subprocess
import sys
from pathlib import Path

import pytest
from hybrid_vrp_cli.main import main

DATA = Path(__file__).parents[1] / "data"
ORDERS = "date,stop,lat,lon,qty\n2026-03-23,depot,50,4,0\n" + "".join(
    f"2026-03-23,C{i},50.0{i},4.0{9 - i},2\n" for i in range(1, 8)
)
HISTORY = "date,route,seq,stop,x,y,demand,capacity\n" + "".join(
    f"2026-03-{day:02},1,{i},{stop},{i},{i % 2},{i and 1},4\n"
    for day in range(1, 11)
    for i, stop in enumerate(["depot", "B", "A", "D", "C"])
)
SQUARE = "km,D,A,B\nD,0,2,3\nA,2,0,4\nB,3,4,0\n"


@pytest.fixture
def check(tmp_path, capsys):
    def check(text, *options, name="file.csv", code=0):
        (tmp_path / name).write_text(text, encoding="utf-8")
        with pytest.raises(SystemExit) as exit:
            main(["check", str(tmp_path / name), *map(str, options)])
        out, err = capsys.readouterr()
        assert exit.value.code == code, err
        return " ".join((out + err).split())

    return check


def test_it_says_what_it_understood_without_torch():
    script = (
        "import atexit, sys; from hybrid_vrp_cli.main import main;"
        "atexit.register(lambda: print(*sys.modules, file=sys.stderr)); main(sys.argv[1:])"
    )
    command = [sys.executable, "-c", script, "check", DATA / "history-export.csv"]
    done = subprocess.run(command, capture_output=True, text=True, errors="replace", check=True)
    assert not {"torch", "numba", "ortools", "pandas"} & set(done.stderr.split())
    out = " ".join(done.stdout.split())
    for fact in (
        *("as history", "semicolons, Windows-1252", 'sequence is "Stop Number"', "24; 9 skipped"),
        *("days 3, from 2026-03-02 to 2026-03-16", '"Depot" at 50.85, 4.35', "demand 24 in all"),
    ):
        assert fact in out


@pytest.mark.parametrize(
    ("text", "kind", "fact"),
    [
        (HISTORY, "history", "stops 4, of which 4 on several days"),
        (ORDERS, "orders", "qty 14 in all, 2 a stop"),
        ("Vehicle;Count;Payload;Shift\nVan;2;900;8-16", "fleet", "Van 1 to Van 2 holds weight 900"),
        ("name,capacity\nVan,9", "fleet", "Van holds 9"),
        (SQUARE, "distances", "2 to 4 km; symmetric"),
        ("from,to,seconds\nA,B,60\nB,A,90", "durations", "1 to 1.5 min; asymmetric"),
    ],
)
def test_kinds_of_table(check, text, kind, fact):
    out = check(text)
    assert all(part in out for part in (f"as {kind}.", fact, "Nothing looks odd."))


@pytest.mark.parametrize(
    ("text", "odd"),
    [
        (ORDERS.replace("50.03,4.06", "4.06,50.03"), '"C3". The two coordinates may be swapped'),
        (ORDERS.replace("lat,lon", "y,x"), "x and y look like degrees"),
        (ORDERS.replace("C2", "c1"), 'differ only in case or zeros: "C1" and "c1"'),
        (ORDERS.replace("C2", "1.2E+15"), 'turned into numbers: "1.2E+15"'),
        (ORDERS.replace("4.08,2", "4.08,2000"), '"qty" is over 100 times the usual for "C1"'),
        (ORDERS.replace("50.01,4.08", ","), 'No coordinates for "C1"'),
        (ORDERS.replace("depot", "Yard"), "No row is the depot"),
        (
            HISTORY.replace("05,1,1,B,1,1,1", "05,1,1,B,1,1,2"),
            'Overloaded: 1 route, on "2026-03-05"',
        ),
        (
            HISTORY.replace("05,1,1,B,1,1", "05,1,1,B,2,3"),
            'different places on different days: "B"',
        ),
        (HISTORY.replace("2026-03-10", "2062-03-10"), "2062-03-10 is in the future"),
        (HISTORY.replace(",B,", ",0,").replace(",C,", ",E,"), "in the order of its stops' ids"),
        (SQUARE.replace("A,2,0,4", "A,2,0,"), 'No distance for 1 pair, such as from "A" to "B"'),
        (SQUARE.replace("A,2,0,4", "A,2,0,40"), "Over 5 times the distance back"),
        ("name,fixed cost\nVan,5", "No vehicle has a capacity"),
    ],
)
def test_oddities(check, text, odd):
    assert odd in check(text).partition("Looks odd:")[2]


def test_vrplib_whatever_its_suffix(check):
    text = (DATA / "upper-row.vrp").read_text().replace("CAPACITY", "VEHICLES : 1\nCAPACITY")
    out = check(text, name="a.txt")
    assert all(part in out for part in ("as vrplib.", "stops 5", "No plan can serve every stop"))


def test_options_settle_what_is_refused(check):
    text = "Klant,Aantal,Dag\n007,2,03/04/2026\nNew,1,03/04/2026\n"
    assert "--column" in check(text, code=2)
    options = [
        "--column",
        "stop=Klant",
        "--column",
        "date=Dag",
        "--history",
        DATA / "history-clean.csv",
    ]
    assert "--date-order" in check(text, *options, code=2)
    out = check(text, *options, "--date-order", "dmy")
    assert all(part in out for part in ("2026-04-03", 'not read "Aantal"', 'new stops 1: "New"'))
    assert "no route column" in check(ORDERS, "--as", "history", code=2)
    assert "takes a name and a value" in check(ORDERS, "--column", "stop", code=2)
