"""Plans to start from."""

import pytest

from hybrid_vrp.errors import InputError
from hybrid_vrp.io import read_problem, read_routes
from hybrid_vrp.plan import Plan


@pytest.fixture
def problem(save):
    orders = save("stop,x,y\ndepot,0,0\n007,1,0\n=B,2,0\nC,3,0", "orders 2026-03-09.csv")
    return read_problem(orders, fleet=save("name\nVan\nTruck\nBike", "fleet.csv"))


@pytest.mark.parametrize("suffix", [".csv", ".xlsx", ".json", ".sol"])
def test_a_written_plan_reads_back(problem, tmp_path, suffix):
    Plan.from_nodes(problem, [[3], [2, 1]], ["Van", "Bike"]).write(tmp_path / f"plan{suffix}")
    assert read_routes(tmp_path / f"plan{suffix}", problem) == [
        ("Van", ["C"]),
        ("Bike", ["=B", "007"]),
    ]


@pytest.mark.parametrize(
    ("text", "routes"),
    [
        ("route,stop\n1,C\n1,Gone\n,=B\n2,7", [("", ["C", "Gone"]), ("", ["007"])]),
        (
            "route,seq,stop\nVan,2,C\nVan,1,007\nVan,,New\nVan,2,=B",
            [("Van", ["007", "New", "C", "=B"])],
        ),
        ("day,van,stop\n2026-03-01,a,007\n2026-03-02,b,C\n2026-03-10,c,=B", [("b", ["C"])]),
    ],
)
def test_plans_as_people_type_them(problem, save, text, routes):
    assert read_routes(save(text), problem) == routes


@pytest.mark.parametrize(
    ("text", "name", "cause"),
    [
        ("route,stop\n1,X", "a.csv", "none of the stops"),
        ("stop,x,y\nC,1,1", "a.csv", "no route column"),
        ('{"routes": [["C"]]}', "a.json", "a plan in JSON reads like"),
    ],
)
def test_faults(problem, save, text, name, cause):
    with pytest.raises(InputError, match=cause):
        read_routes(save(text, name), problem)
