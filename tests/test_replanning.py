from dataclasses import replace
from itertools import permutations

import pytest
from sites import HABIT, history_of, keeps_limits, orders, random_problem, spelled

from hybrid_vrp import Fleet, InputError, Solver, Vehicle
from hybrid_vrp.plan import Changes
from hybrid_vrp.search.replanning import in_order

ALL = "abcdefghijkl"
OLD = [list(route) for route in HABIT]  # far from the shortest, so any search would change them
VANS = Fleet.of([Vehicle("small", 3), Vehicle("mid", 4), Vehicle("big", 6)])


@pytest.fixture(scope="module")
def solver():
    return Solver()


def by_vehicle(plan):
    return {route.vehicle: "".join(route.stops) for route in plan.routes}


def test_a_feasible_plan_stays_as_it_is_in_any_form(solver):
    problem = orders(ALL)
    first = solver.solve(problem, start_from=OLD)
    assert (["".join(r.stops) for r in first.routes], first.changes) == (HABIT, Changes())
    assert solver.solve(problem, start_from=first).routes == first.routes
    named = dict(zip("xyz", OLD, strict=True))
    for start in (
        named,
        list(named.items()),
        [(n, ["0", *r, r[0], "0"]) for n, r in named.items()],
    ):
        assert by_vehicle(solver.solve(problem, start_from=start)) == dict(
            zip("xyz", HABIT, strict=True)
        )


def test_new_stops_go_where_they_cost_least_and_old_ones_keep_their_order(solver):
    problem = orders("agcebi", fleet=Fleet(vehicles=1))
    plan = solver.solve(problem, start_from=[list("agkce")])
    assert plan.changes.dropped == ("k",)
    assert replace(plan.changes, added=(), dropped=()) == Changes()
    assert sorted(plan.changes.added) == ["b", "i"]
    keeping = (r for r in permutations(range(1, 7)) if [n for n in r if n < 5] == [1, 2, 3, 4])
    assert plan.distance == pytest.approx(min(map(problem.route_distance, keeping)))


def test_an_overloaded_route_gives_up_no_more_than_it_must(solver):
    plan = solver.solve(orders(ALL, fleet=Fleet(4, 3)), start_from=[[*"agcek"], [*"bih"], OLD[2]])
    assert len(plan.changes.moved) == 1
    assert replace(plan.changes, moved=()) == Changes()
    assert "dlfj" in spelled(plan)


def test_a_late_route_gets_three_new_arcs_and_no_stop_changes_vehicle(solver):
    free = orders(ALL)
    windows = [[None, None]] * 13
    windows[3] = [None, float(free.distances(0, 3))]  # "c" must come first
    plan = solver.solve(orders(ALL, windows=windows, fleet=Fleet(4, 3)), start_from=OLD)
    assert spelled(plan) in (["cage", *sorted(HABIT[1:])], ["ceag", *sorted(HABIT[1:])])
    assert plan.changes in (Changes(reordered=("c",)), Changes(reordered=("c", "e")))


def test_routes_keep_their_vehicles_and_those_without_one_get_one_that_fits(solver):
    start = [("", [*"agcekb"]), ("mid", [*"ihd"]), ("sold", [*"lfj"])]
    plan = solver.solve(orders(ALL, fleet=VANS), start_from=start)
    assert by_vehicle(plan) == {"small": "lfj", "mid": "ihd", "big": "agcekb"}
    assert plan.changes == Changes()


def test_with_fewer_vehicles_only_the_shortest_route_is_shared_out(solver):
    start = [[*"agcek"], [*"bi"], [*"hdlfj"]]
    plan = solver.solve(orders(ALL, fleet=Fleet(6, 2)), start_from=start)
    assert (sorted(plan.changes.moved), plan.changes.reordered) == (["b", "i"], ())


def test_where_not_all_fit_a_new_stop_waits_rather_than_an_old_one(solver):
    problem = orders("agcekbihd", fleet=Fleet(4, 2))
    plan = solver.solve(problem, start_from=OLD[:2], allow_unserved=True)
    assert (plan.unserved, plan.changes) == (("d",), Changes())


def test_the_history_places_the_stops_that_a_partial_plan_lacks():
    solver = Solver(history=history_of(*[HABIT] * 8))
    plan = solver.solve(orders(ALL, 8), start_from=[[*"ecga"], [*"kh"]])
    assert spelled(plan) == ["dlfj", "ecga", "kbih"]


def test_a_large_plan_changes_only_near_its_trouble(solver):
    problem = random_problem(450, 0, Fleet(capacity=60))
    old = [[str(node) for node in range(first, first + 10)] for first in range(1, 451, 10)]
    plan = solver.solve(problem, start_from=[old[0] + old[1] + old[2], *old[3:-1]])
    assert keeps_limits(problem, plan.nodes)
    assert (len(plan.changes.added), plan.changes.reordered) == (10, ())
    assert plan.changes.moved
    assert all(int(stop) <= 30 for stop in plan.changes.moved)


def test_in_order_finds_the_longest_run():
    assert in_order([1, 2, 3, 4, 5], [4, 1, 9, 2, 3, 5]) == {1, 2, 3, 5}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"start_from": "plan.csv"}, "a plan or routes of stop ids"),
        ({"start_from": ["a", "b"]}, "a plan or routes of stop ids"),
        ({"start_from": [[1.5, 2.5, 3.5]]}, "routes of stop ids"),
        ({"start_from": OLD, "mode": "neural"}, "earlier plan needs hybrid mode"),
        ({"start_from": OLD, "max_detour": 0.1}, "maximum detour"),
    ],
)
def test_refuses_what_it_cannot_start_from(solver, options, message):
    with pytest.raises(InputError, match=message):
        solver.solve(orders(ALL), **options)
