"""What is written reads back the same."""

import datetime

import numpy as np
import pytest
from full_plan import full_plan
from hypothesis import example, given, settings
from hypothesis import strategies as st

from hybrid_vrp.fleet import Fleet, Vehicle
from hybrid_vrp.io import read_history, read_problem, read_routes, write_orders
from hybrid_vrp.io.layout import PADDING
from hybrid_vrp.plan import Plan
from hybrid_vrp.problem import Problem

AWKWARD = [
    *("007", "7", "7.0", "1e5", "NA", "NULL", "-", "TRUE", "2026-03-02", "12:30", "1234567890" * 2),
    *("=1+1", "'=1+1", "'s", "+32", "-1", "@a", '="7"', "{=A1}", "<r>a</r>", "</script>", "&amp;"),
    *(
        'a,"b"',
        "a;b",
        "a\tb",
        "a\nb",
        "a\rb",
        "a\r\nb",
        "a\x01b",
        "a\x1ab",
        "_x0041_",
        "é",
        "東",
        "🚚",
    ),
    *("depot", "total", "break", "unserved", "stop", "date", "#1", "R1"),
]
# The readers of tables trim a cell.
NAMES = st.sampled_from(AWKWARD) | st.text(min_size=1, max_size=6).filter(
    lambda name: name == name.strip().strip(PADDING)
)


def draw_plan(names, seed):
    """A plan for these ids, with a random choice of all that a plan can have."""
    rng, size = np.random.default_rng(seed), len(names)
    geographic, named, timed, bulky, partial, returns = (rng.random(6) < 0.5).tolist()
    order = 1 + rng.permutation(size - 1)
    left_out = order[: partial * rng.integers(size - 1)]
    cuts = np.flatnonzero(rng.random(size - 1 - len(left_out)) < 0.3)
    routes = [route for route in np.split(order[len(left_out) :], cuts) if len(route)]
    room = {"capacities": {"volume": 999.5} if bulky else {}, "returns": returns}
    vehicles = [names[i] for i in rng.permutation(size)]
    fleet = Fleet.of(Vehicle(name, 999 + i, **room) for i, name in enumerate(vehicles))

    def amounts():
        return np.append(0, rng.uniform(0, 9, size - 1).round(rng.integers(4)))

    problem = Problem(
        np.add((50, 4), rng.random((size, 2)).round(rng.integers(1, 12))),
        amounts(),
        fleet if named else Fleet(999, **room),
        ids=names,
        geographic=geographic,
        other_demands={"volume": amounts()} if bulky else None,
        windows=[(rng.integers(1500), None) for _ in names] if timed else None,
        service_times=amounts() * timed,
        speed=40 if timed else None,
        clock_times=timed and bool(rng.integers(2)),
        date=datetime.date(2026, 1, 1) + datetime.timedelta(int(rng.integers(365))),
    )
    drivers = list(rng.permutation(np.array(vehicles, object))[: len(routes)]) if named else None
    return Plan.from_nodes(problem, routes, drivers, {names[n]: "no room" for n in left_out})


@pytest.mark.parametrize("suffix", [".csv", ".xlsx", ".json", ".sol"])
@settings(max_examples=25, derandomize=True, deadline=None, database=None)
@given(names=st.lists(NAMES, min_size=2, max_size=9, unique=True), seed=st.integers(0, 999))
@example(names=["D", *AWKWARD], seed=4)
def test_a_written_plan_reads_back_the_same(tmp_path_factory, suffix, names, seed):
    plan, path = draw_plan(names, seed), tmp_path_factory.getbasetemp() / f"plan{suffix}"
    problem = plan.problem
    plan.write(path)
    written = [(route.vehicle, list(route.stops)) for route in plan.routes]
    assert sorted(read_routes(path, problem)) == sorted(written)
    if suffix in (".json", ".sol"):
        return

    (day,) = read_history(path).days
    ids, vehicles = day.problem.ids, day.vehicles or [""] * len(day.routes)
    driven = [[ids[node] for node in route] for route in day.routes]
    assert sorted(zip(vehicles, driven, strict=True)) == sorted(written)
    nodes = [problem.ids.index(stop) for stop in ids]
    assert (day.date, nodes[0], day.problem.geographic) == (problem.date, 0, problem.geographic)
    assert day.problem.coordinates == pytest.approx(problem.coordinates[nodes], rel=1e-15)
    assert day.problem.demands.tolist() == problem.demands[nodes].tolist()


def test_an_unserved_stop_is_a_visit_only_once_it_is_given_a_route(tmp_path):
    path = tmp_path / "plan.csv"
    full_plan().write(path)
    assert "Piano" not in read_history(path).days[0].problem.ids
    path.write_bytes(path.read_bytes().replace(b",,,Piano", b",R2,3,Piano"))
    assert read_routes(path, full_plan().problem)[1] == ("Bike", ["007", "Hotel", "Piano"])
    assert "Piano" in read_history(path).days[0].problem.ids


def test_orders_keep_their_windows_loads_and_pins(tmp_path):
    problem = full_plan(matrix=None, speed=90, barred={"Hotel": ["Van", "Spare"]}).problem
    write_orders(problem, tmp_path / "orders.csv")
    read = read_problem(tmp_path / "orders.csv", fleet=problem.fleet, speed=90)
    assert (read.ids, read.barred) == (problem.ids, problem.barred)
    assert read.other_demands["volume"].tolist() == problem.other_demands["volume"].tolist()
    for name in ("demands", "windows", "service_times"):
        assert getattr(read, name).tolist() == getattr(problem, name).tolist()
