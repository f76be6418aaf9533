"""Windows, service times, loads and vehicles, as orders and fleet tables spell them."""

import datetime

import pytest
import xlsxwriter

from hybrid_vrp.errors import InputError
from hybrid_vrp.fleet import Vehicle
from hybrid_vrp.io import read_fleet, read_problem

FLEET = """\
Vehicle;Count;Max weight (t);Capacity (m³);Fixed cost;Cost per km;Shift;Max hours;Returns
Van;2;1,2;8;€ 50;0,4;08:00-16:00;7,5;yes
Truck;1;5;30;120;0,9;;;no
Spare;0;5;30;120;0,9;;;
"""
INF = float("inf")


@pytest.fixture
def orders(save):
    """Read orders for stops A, B, ... with these further titles and cells."""

    def orders(titles, *rows, **options):
        lines = [f"{'ABC'[i]};{i + 1};0;{row}\n" for i, row in enumerate(rows)]
        path = save(f"stop;x;y;{titles}\ndepot;0;0\n{''.join(lines)}", "orders.csv")
        return read_problem(path, **{"speed": 30} | options)

    return orders


@pytest.mark.parametrize(
    ("titles", "cells"),
    [
        ("window_start;window_end", "08:30;17:00"),
        ("TW Open;TW Close", "8:30:00 AM;5:00:00 p.m."),
        ("Earliest;Latest", "8.30am;5pm"),
        ("From;To", "8h30;17h"),
        ("Ready time;Due time", "0830;1700"),
        ("Ready time;Due time", "830;1700"),
        ("Opens;Closes", "8.30;17.00"),
        ("Opens;Closes", "0,354166667;0,708333333"),
        ("Ready (min);Due (min)", "510;1020"),
        ("ready_seconds;due_seconds", "30600;61200"),
        ("Ready;Due", "2026-03-16 08:30;2026-03-16T17:00:00+01:00"),
        ("Time window", "08:30-17:00"),
        ("Time window", "8:30 AM \u2013 5 PM"),
        ("Delivery time", "from 8.30 to 17"),
        ("Slot", "2026-03-16 08:30 - 2026-03-16 17:00"),
    ],
)
def test_spellings_of_a_window(orders, titles, cells):
    problem = orders(titles, cells, "")
    assert problem.windows.tolist() == [[0, INF], [510, 1020], [0, INF]]
    assert problem.clock_times


@pytest.mark.parametrize(
    ("cell", "window"),
    [
        *[("before 10:00", [0, 600]), ("after 2pm", [840, INF]), ("14:00-", [840, INF])],
        *[("1-3pm", [780, 900]), ("11-1pm", [660, 780]), ("8-12", [480, 720])],
        *[("20:00-00:00", [1200, 1440]), ("22:00-26:00", [1320, 1560]), ("12am-noon", [0, 720])],
        *[("00:00-00:00", [0, INF]), ("anytime", [0, INF])],
    ],
)
def test_open_and_late_windows(orders, cell, window):
    assert orders("window", cell).time_windows[1].tolist() == window


def test_times_as_a_workbook_holds_them(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "book.xlsx") as book:
        clock, hours = (
            book.add_format({"num_format": "hh:mm"}),
            book.add_format({"num_format": "[h]:mm"}),
        )
        sheet = book.add_worksheet("Orders")
        sheet.write_row(0, 0, ["stop", "x", "y", "from", "to", "service"])
        sheet.write_row(1, 0, ["depot", 0, 0])
        for row, (end, style) in enumerate([(1, clock), (26 / 24, hours)], start=2):
            sheet.write_row(row, 0, [row, 1, 1])
            sheet.write_datetime(row, 3, datetime.time(8, 20), clock)
            sheet.write_number(row, 4, end, style)
            sheet.write_number(row, 5, 10 / 1440, clock)
        sheet = book.add_worksheet("Fleet")
        sheet.write_row(0, 0, ["name", "count", "fixed cost"])
        sheet.write_row(1, 0, ["Van", 2, 10])
    problem = read_problem(tmp_path / "book.xlsx", fleet=tmp_path / "book.xlsx", speed=30)
    assert problem.windows[1:].tolist() == [[500, 1440], [500, 1560]]
    assert (problem.service_times.tolist(), problem.fleet.names) == (
        [0, 10, 10],
        ("Van 1", "Van 2"),
    )


@pytest.mark.parametrize(
    ("title", "cell"),
    [
        *[("service", "15"), ("Service time", "0:15"), ("Unloading time", "00:15:00")],
        *[("Service (s)", "900"), ("ServiceHours", "0,25"), ("Duration", "15 min")],
        *[("Stop time", "0h15"), ("service", "PT15M")],
    ],
)
def test_spellings_of_a_service_time(orders, title, cell):
    assert orders(title, cell, "").service_times.tolist() == [0, 15, 0]


@pytest.mark.parametrize(
    ("titles", "cells", "cause"),
    [
        ("from;to", "480;600", "row 3: nothing says in what unit .*--unit window="),
        ("from;to", "8.50;12.25", "--unit window="),
        ("from;to", "8:75;12:00", '"from" must be a time such as 08:30, not "8:75"'),
        ("window", "9-5", "the window ends at 5, before it starts at 9"),
        ("window", "8-12, 14-17", "must be one span"),
        ("window", "10:00", "must be one span"),
        ("service", "300", 'in what unit service "300" is; give --unit service='),
        ("service", "10:00", "may be in minutes and seconds"),
        ("service", "long", "must be a duration"),
        ("Zeitfenster", "08:00-12:00", '--column window="Zeitfenster"'),
        ("window_start_2", "14:00", "a second window"),
        ("Skills", "fridge", 'asks for skills, .*--ignore-column "Skills"'),
        ("Pickup qty", "3", "pickups"),
        ("Driver", "Jo", '"Driver" names vehicle "Jo", which needs a --fleet file'),
    ],
)
def test_what_cannot_be_honoured_is_refused(orders, titles, cells, cause):
    with pytest.raises(InputError, match=cause):
        orders(titles, cells)


def test_hints_settle_units_and_leave_columns_out(orders):
    units = {"service": "s", "window": "min"}
    problem = orders("from;to;service;Skills", "480;600;300;x", units=units, ignore=["skills"])
    assert (problem.windows[1].tolist(), problem.service_times[1]) == ([480, 600], 5)
    assert orders("Tail lift;Pickup qty", "no;0").num_stops == 1
    with pytest.raises(InputError, match="time windows need travel times; give --speed"):
        orders("window", "8-12", speed=None)


def test_several_orders_for_a_stop_are_one_visit(save):
    text = "stop,x,y,window,service\ndepot,0,0,6-20,\nA,1,1,8-12,10\nA,1,1,{},5\n"
    problem = read_problem(save(text.format("10-14")), speed=30)
    assert (problem.windows.tolist(), problem.service_times[1]) == ([[360, 1200], [600, 720]], 10)
    with pytest.raises(InputError, match='stop "A" have windows that do not overlap'):
        read_problem(save(text.format("13-14")), speed=30)


def test_a_fleet_table(save):
    first, second, truck = read_fleet(save(FLEET)).named
    assert first == Vehicle(
        "Van 1",
        capacities={"weight": 1.2, "volume": 8},
        fixed_cost=50,
        distance_cost=0.4,
        shift_start=480,
        shift_end=960,
        max_duration=450,
    )
    assert (second.name, truck.name, truck.returns, truck.shift_end) == (
        "Van 2",
        "Truck",
        False,
        None,
    )
    (vehicle,) = read_fleet(save("name,cost per mile,range (mi)\nA,1.609344,100")).named
    assert (vehicle.distance_cost, vehicle.max_route_length) == pytest.approx((1, 160.9344))


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("Truck;1", "Van 2;1", 'row 3: vehicle "Van 2" is listed twice'),
        ("Truck;1", ";1", "row 3: the vehicle has no name"),
        ("Truck;1", "Truck;1,5", "row 3: count must be whole"),
        ("Truck;1", "Truck;1000000000", "limit of 100,000 vehicles"),
        ("Truck;1;5;30", "Truck;1;5;", r'row 3: "Capacity \(m³\)" is blank'),
        (";no", ";maybe", "row 3: returns must be yes or no"),
        ("08:00-16:00", "22:00-06:00", "row 2: the shift ends at 06:00"),
        ("Max hours", "Max stops", '"Max stops" asks for'),
        ("Max hours", "Cost per hour", "other costs"),
        ("Fixed cost", "Cost", '--column fixed_cost="Cost"'),
    ],
)
def test_faults_in_a_fleet_table(save, old, new, cause):
    with pytest.raises(InputError, match=cause):
        read_fleet(save(FLEET.replace(old, new)))


def test_loads_meet_their_capacities_in_one_unit(orders, save):
    titles = "Qty;Weight (kg);Volume (l);Vehicle;Not vehicle"
    problem = orders(titles, "1;900;500;van;Van 2", "2;40;70;;Truck, van 1", fleet=save(FLEET))
    assert problem.demands.tolist() == [0, 900, 40]
    assert {name: d[1] for name, d in problem.other_demands.items()} == {
        "quantity": 1,
        "volume": 500,
    }
    van = problem.fleet.vehicle("Van 1")
    assert (van.capacity, van.capacities, problem.fleet.capacity) == (1200, {"volume": 8000}, 5000)
    assert problem.pinned == {"A": {"Van 1", "Van 2"}}
    assert problem.barred == {"A": {"Van 2"}, "B": {"Truck", "Van 1"}}
    with pytest.raises(InputError, match="no volume column, though the vehicles have a capacity"):
        orders("Weight", "5", fleet=save(FLEET))
    with pytest.raises(InputError, match='row 3: "Vehicle" names vehicle "Bus", which is not in'):
        orders(titles, "1;1;1;Bus", fleet=save(FLEET))


def test_which_load_a_capacity_limits(orders):
    def limits(titles, capacity, **hints):
        problem = orders(titles, "1;2", capacity=capacity, **hints)
        return problem.demands[1], problem.fleet.capacity, problem.fleet.capacities

    assert limits("demand;volume", 9) == (1, 9, {})
    assert limits("weight;volume", {"volume": 9}) == (2, 9, {})
    assert limits("weight;volume", {"weight": 5, "volume": 9}) == (1, 5, {"volume": 9})
    assert limits("demand;demand_crates", {"demand": 5, "crates": 9}) == (1, 5, {"crates": 9})
    assert limits("weight;volume", 9, columns={"demand": "Volume"}) == (2, 9, {})
    with pytest.raises(InputError, match=r'both "weight" and "volume" .*--column demand='):
        limits("weight;volume", 9)
    with pytest.raises(InputError, match="no weight column"):
        limits("qty;note", {"weight": 9})
