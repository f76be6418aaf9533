"""Damaged and oversized files end in the product's own error, and soon."""

import json
import random
import subprocess
import sys
import warnings
import zipfile
from contextlib import suppress
from functools import partial
from pathlib import Path

import pytest
import xlsxwriter

from hybrid_vrp.errors import InputError
from hybrid_vrp.io import check_file, read_history, read_problem, read_routes

DATA = Path(__file__).parents[1] / "data"
ORDERS = """\
date,stop,type,lat,lon,Weight (kg),volume,window,service,pinned
2026-03-23,D,depot,50,4,0,0,06:00-20:00,,
2026-03-23,A,,50.001,4.001,250.5,1.5,8am-12:30,10,Van
2026-03-23,B,,50.002,4.002,12,2,,0:15,
"""
FLEET = """\
name;count;max weight (t);capacity_volume;cost per km;shift start;shift end;max hours;returns
Van;2;0,9;8,5;0,4;08:00;16:00;7,5;yes
"""
POINTS = [{"location": [4 + i / 1000, 50 + i / 1000], "distance": 1} for i in range(3)]
TABLE = [[0, 1, 2], [3, 0, 4], [5, 6, 0]]
ROADS = """\
<graphml xmlns="http://graphml.graphdrawing.org/xmlns">
<key id="x" for="node" attr.name="x" attr.type="string"/>
<key id="y" for="node" attr.name="y" attr.type="string"/>
<key id="l" for="edge" attr.name="length" attr.type="string"/>
<key id="g" for="edge" attr.name="geometry" attr.type="string"/>
<graph edgedefault="undirected">
<node id="1"><data key="x">4</data><data key="y">50</data></node>
<node id="2"><data key="x">4.003</data><data key="y">50.003</data></node>
<edge source="1" target="2"><data key="l">400</data>
<data key="g">LINESTRING (4 50, 4.001 50.001, 4.003 50.003)</data></edge>
</graph></graphml>
"""
RICH = """\
TYPE : HFVRPTW
DIMENSION : 2
VEHICLES : 1
EDGE_WEIGHT_TYPE : EUC_2D
NODE_COORD_SECTION
1 0 0
2 1 1
DEMAND_SECTION
1 0
2 1
TIME_WINDOW_SECTION
1 0 9
2 1 5
CAPACITY_SECTION
1 5
VEHICLES_ALLOWED_CLIENTS_SECTION
1 2
"""
# Each file with the argument of read_problem that takes it.
SAMPLES = {
    "orders.csv": ("source", ORDERS),
    "fleet.csv": ("fleet", FLEET),
    "square.csv": ("distances", "km,D,A,B\nD,0,1.5,2\nA,3,0,4\nB,5,6,0\n"),
    "pairs.csv": ("distances", "from,to,km,time\nD,A,1,0:02\nD,B,2,0:03\nA,B,3,0:04\n"),
    "osrm.json": ("distances", json.dumps({"distances": TABLE, "sources": POINTS})),
    "roads.graphml": ("roads", ROADS),
    "rich.vrp": ("problem", RICH),
    "upper-row.vrp": ("problem", None),
    "history-export.csv": ("history", None),
    "history.xlsx": ("history", None),
    "plan.csv": (
        "plan",
        "date,route,arrival,stop,vehicle\n2026-03-23,1,8:00,A,Van 1\n,1,9:00,B,\n",
    ),
    "plan.json": ("plan", '{"routes": [{"stops": ["A", "B"], "vehicle": "Van 1"}]}'),
    "plan.sol": ("plan", "Route #1: 1 2\n"),
}
ROUNDS = 40
JUNK = [
    *(b"", b",", b";", b"\t", b"\n", b"\r", b'"', b"\0", b"\xff\xfe", b"\xef\xbb\xbf", b" ", b"-"),
    *(b"0", b"-1", b"1e999", b"1e300", b"nan", b"inf", b"9" * 400, b"25:61", b"0001-01-01", b"."),
    *(b"null", b"[]", b"depot", b"Total", b"EOF", b":", "²".encode(), "٣".encode(), b"(" * 5000),
]


def damaged(content, rng):
    for _ in range(rng.randint(1, 3)):
        at, lines = rng.randrange(len(content) + 1), content.splitlines(keepends=True) or [b""]
        line = rng.randrange(len(lines))
        word = rng.choice(content.translate(bytes.maketrans(b",;<>", b"    ")).split() or [b""])
        content = rng.choice(
            [
                content[:at],
                content[:at] + rng.choice(JUNK) + content[at + rng.randint(0, 4) :],
                content[:at] + rng.randbytes(2) + content[at + 2 :],
                content.replace(word, rng.choice(JUNK), 1),
                content.replace(word, rng.choice(JUNK)),
                b"".join(lines[:line] + lines[line + 1 :]),
                b"".join([*lines[:line], rng.choice(lines), *lines[line:]]),
            ]
        )
    return content


@pytest.mark.parametrize("name", SAMPLES)
def test_damage_gives_a_result_or_an_input_error(save, tmp_path, name):
    role, text = SAMPLES[name]
    content = text.encode() if text else (DATA / name).read_bytes()
    good = {"source": save(ORDERS, "a.csv"), "fleet": save(FLEET, "b.csv"), "speed": 30}
    read = {
        "problem": read_problem,
        "history": read_history,
        "plan": partial(read_routes, problem=read_problem(**good)),
    }.get(role, lambda path: read_problem(**good | {role: path}))
    path, rng = tmp_path / name, random.Random(name)
    path.write_bytes(content)
    assert read(path)
    refused = 0
    for _ in range(ROUNDS):
        path.write_bytes(damaged(content, rng))
        with warnings.catch_warnings(action="error"):
            try:
                read(path)
            except InputError:
                refused += 1
            with suppress(InputError):
                check_file(path)
    assert refused > ROUNDS / 5


CAPPED = """
import resource, sys
resource.setrlimit(resource.RLIMIT_AS, (2**30, 2**30))
resource.setrlimit(resource.RLIMIT_CPU, (20, 20))
from hybrid_vrp.errors import InputError
from hybrid_vrp.io import check_file
for path in sys.argv[1:]:
    try:
        print(check_file(path).kind)
    except InputError as error:
        print(error)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="caps memory as Linux does")
def test_past_a_limit_the_refusal_needs_little_memory_or_time(tmp_path, save, monkeypatch):
    with open(tmp_path / "sparse.csv", "wb") as file:
        file.truncate(2**31)
    with zipfile.ZipFile(tmp_path / "packed.xlsx", "w") as archive:
        archive.writestr("xl/sharedStrings.xml", "")
        archive.filelist[0].file_size = 2**31 - 2
    with xlsxwriter.Workbook(tmp_path / "corner.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write("A1", "stop")
        sheet.write("XFD1048576", "stray")
    ids = ",".join(f"s{i}" for i in range(10_002))
    causes = {
        tmp_path / "sparse.csv": "limit of 500,000,000 bytes",
        tmp_path / "packed.xlsx": "limit of 500,000,000 bytes unpacked",
        tmp_path / "corner.xlsx": "limit",
        save("stop,x,y" + "\n" * 5_000_002, "rows.csv"): "limit of 5,000,000 rows",
        save("stop,x,y" + "," * 20_000 + "\nA" * 20_000, "wide.csv"): "limit of 100,000,000 cells",
        save(f",{ids}\ns0,0\ns1,1\n", "square.csv"): "limit of 10,000 stops in a matrix",
        save(RICH.replace("N : 2", "N : 1000000000"), "a.vrp"): "limit of 1,000,000 nodes",
        save(RICH.replace("S : 1", "S : 1000000000"), "b.vrp"): "limit of 100,000 vehicles",
        save(FLEET.replace(";2;", ";1000000000;"), "fleet.csv"): "limit of 100,000 vehicles",
        save("stop,x,y\ndepot,0,0" + "".join(f"\n{i},{i},1" for i in range(30_000))): "orders",
    }
    monkeypatch.setenv("OPENBLAS_NUM_THREADS", "1")  # each thread reserves address space
    done = subprocess.run(
        [sys.executable, "-c", CAPPED, *map(str, causes)], capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    for cause, line in zip(causes.values(), done.stdout.splitlines(), strict=True):
        assert cause in line
