"""What a history adds to a plan: its vehicles, and the reason for each arc."""

from dataclasses import replace

import pytest
from sites import HABIT, OTHER_HABIT, PLACES, date_of, day, history_of, orders, spelled

from hybrid_vrp import Fleet, History, Plan, Solver, Vehicle
from hybrid_vrp.evidence import Archive
from hybrid_vrp.metrics import usual_vehicle_share
from hybrid_vrp.solving.familiarity import with_arcs

ALL = "abcdefghijkl"
NAMES = ("Rosa", "Ben", "Ida")


def driven(routes, number, names=NAMES, **options):
    return replace(day(routes, number, **options), vehicles=names)


@pytest.mark.parametrize(
    "fleet",
    [
        Fleet(4),
        Fleet(4, max_duration=99),
        Fleet.of(Vehicle(name, 4) for name in ("spare", *NAMES)),
        Fleet.of(Vehicle(name, 4 + k, fixed_cost=k) for k, name in enumerate(("spare", *NAMES))),
    ],
    ids=["uniform", "with shifts", "named", "mixed"],
)
def test_routes_go_to_their_usual_vehicle(fleet):
    history = History(driven(HABIT, number) for number in range(8))
    plan = Solver(history=history).solve(orders(ALL, 8, fleet))
    assert {r.vehicle: "".join(r.stops) for r in plan.routes} == dict(
        zip(NAMES, HABIT, strict=True)
    )
    assert plan.shortest_distance == sum(r.distance for r in plan.shortest_routes) < plan.distance
    assert all(route.arcs for route in plan.shortest_routes)


def test_where_the_arcs_leave_it_open_a_stop_goes_to_the_driver_who_knows_it():
    """The history is the same for both routes but for who drove them on the days with "x"."""
    places = {"0": (0, 0), "a": (-1, 5), "b": (1, 5), "x": (0, 6), "y": (-2, 9), "z": (2, 9)}
    usual = [driven(["a", "b"], number, NAMES[:2], places=places) for number in range(3, 9)]
    for name in NAMES[:2]:
        earlier = [driven(["yxz"], number, (name,), places=places) for number in range(3)]
        problem = orders("abx", 9, Fleet(2, 2), places)
        plan = Solver(history=History(earlier + usual)).solve(problem)
        assert [route.vehicle for route in plan.routes if "x" in route.stops] == [name]


def test_the_usual_vehicle_is_that_of_earlier_days_and_of_the_weekday():
    swapped = ("Ben", "Rosa", "Ida")
    history = History(driven(HABIT, n, swapped if n % 7 == 0 else NAMES) for n in (0, 1, 7, 8, 14))
    assert history.usual_vehicles(date_of(0)) == {}
    assert history.usual_vehicles(date_of(14))["a"] == "Ben"
    usual = history.usual_vehicles(date_of(15))
    assert usual["a"] == "Rosa"
    assert usual_vehicle_share(["ag", "ck", "x"], NAMES, usual) == 0.75
    assert usual_vehicle_share(["x"], ["Ida"], usual) is None


def test_each_arc_has_its_reason():
    days = [day(HABIT if n != 7 else OTHER_HABIT, n) for n in (0, 7, 14, 21, 22)]
    days += [day(["el"], 23), day(["gh"], -400), day(["eb"], 28)]
    days += [day(["a"], number) for number in range(-300, -200) if number % 7]
    problem = orders("agcelhbx", 28, Fleet(), PLACES | {"x": (1, 1)})
    routes = [[problem.ids.index(stop) for stop in route] for route in ("agh", "elx", "cb")]
    known = Archive(History(days)).known_on(problem)
    described = with_arcs(problem, Plan.from_nodes(problem, routes).routes, known)
    arcs = {arc.source + arc.target: arc for route in described for arc in route.arcs}
    assert list(arcs) == ["0a", "ag", "gh", "h0", "0e", "el", "lx", "x0", "0c", "cb", "b0"]
    assert arcs["ag"].reason == "driven on 3 of the last 4 Mondays"
    assert arcs["el"].reason == "driven on 1 of the last 60 days"
    assert arcs["gh"].reason == f"last driven on {date_of(-400)}"
    assert arcs["lx"].reason == 'never driven: "x" is a new stop'
    assert arcs["cb"].reason == "never driven"
    assert [arcs[arc].familiar for arc in ("ag", "gh", "lx", "cb")] == [True, True, False, False]


def test_preferences_are_kept_on_open_routes_and_give_way_to_a_window():
    solver = Solver(history=history_of(*[HABIT] * 8))
    plan = solver.solve(orders(ALL, 8, Fleet(4, returns=False)))
    assert (spelled(plan), plan.familiar_share) == (sorted(HABIT), 1)
    assert [len(route.arcs) for route in plan.routes] == [4, 4, 4]
    windows = [[None, None]] * 13
    windows[3] = [None, float(orders(ALL).distances(0, 3))]
    for limit in (None, 0.2):
        plan = solver.solve(orders(ALL, 8, windows=windows), max_detour=limit)
        assert any(route.stops[0] == "c" for route in plan.routes)
        assert plan.detour <= 0.2 + 1e-9 if limit else {"kbih", "dlfj"} < set(spelled(plan))
