"""Files that could be misread without a word, each with its right value."""

import datetime

import pytest

from hybrid_vrp import Day, Fleet, History, InputError, Plan, Problem, Vehicle, read_problem
from hybrid_vrp.io import read_routes

PAST = Problem(
    [[50, 4], [50.1, 4], [50, 4.1], [50.1, 4.1]],
    ids=["D", "A", "B", "C"],
    geographic=True,
    date=datetime.date(2026, 1, 5),
)
HISTORY = History([Day(PAST, [[1, 2, 3]])])


@pytest.mark.parametrize(
    ("titles", "cells", "window"),
    [
        ("Opening hours", "0800-1200", [480, 720]),
        ("Delivery hours", "8.30-12.45", [510, 765]),
        ("window (hrs)", "0800-1200", [480, 720]),
        ("window (hours)", "8.5-12.25", [510, 735]),
        ("Opens at;Closes at", "09:00;10:00", [540, 600]),
        ("Open from;Open until", "09:00;10:00", [540, 600]),
    ],
)
def test_windows_under_everyday_titles(save, titles, cells, window):
    path = save(f"stop;{titles}\nA;{cells}\n")
    assert read_problem(path, history=HISTORY, speed=30).windows[1].tolist() == window


def test_a_column_that_is_not_read_is_named(save):
    said = []
    read_problem(save("stop,demand,Slot wish\nA,1,early\n"), history=HISTORY, note=said.append)
    assert any(line.endswith("table.csv: Slot wish.") for line in said)


@pytest.mark.parametrize("depot", [{}, {"depot": "D"}])
def test_a_customer_that_is_a_warehouse_stays_a_customer(save, depot):
    path = save("stop,type\nA,shop\nB,warehouse\nC,shop\n")
    assert read_problem(path, history=HISTORY, **depot).ids == ("D", "A", "B", "C")


def test_pickups_are_planned_alone_and_refused_among_deliveries(save):
    rows = "stop,type,demand\nA,Pick-up,8\nB,{},8\n"
    assert read_problem(save(rows.format("pickup")), history=HISTORY).num_stops == 2
    with pytest.raises(InputError, match="row 2: pickups among deliveries"):
        read_problem(save(rows.format("delivery")), history=HISTORY)


def test_a_retyped_vehicle_keeps_its_route(save):
    problem = PAST.with_fleet(Fleet.of([Vehicle("Ann"), Vehicle("Bob")]))
    routes = read_routes(save("vehicle,stop\nann,C\nBOB,A\n"), problem)
    assert sorted(routes) == [("Ann", ["C"]), ("Bob", ["A"])]


def test_a_solution_file_is_refused_once_the_orders_have_changed(tmp_path):
    Plan.from_nodes(PAST, [[1], [2, 3]]).write(tmp_path / "plan.sol")
    assert read_routes(tmp_path / "plan.sol", PAST) == [("", ["A"]), ("", ["B", "C"])]
    with pytest.raises(InputError, match="holds no stop ids"):
        read_routes(tmp_path / "plan.sol", PAST.select([0, 2, 3]))
