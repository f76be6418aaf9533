import math
import pickle
from dataclasses import replace

import pytest

from hybrid_vrp import Fleet, InfeasibleError, InputError, Plan, Problem, Vehicle
from hybrid_vrp.schedule import Schedule

LINE = [(0, 0), (10, 0), (20, 0)]
VAN = Vehicle("van", 4, fixed_cost=5, distance_cost=2, returns=False)
TRUCK = Vehicle("truck", 9, shift_start=480, max_duration=300)
FLEET = Fleet.of([VAN, TRUCK])
NAN = math.nan


def test_a_limit_of_the_whole_fleet_holds_where_it_is_tighter():
    fleet = replace(FLEET, capacity=6, max_duration=400, shift_start=500)
    assert (FLEET.capacity, FLEET.vehicles) == (9, 2)
    limits = [(v.capacity, v.max_duration, v.shift_start) for v in fleet.kinds]
    assert limits == [(4, 400, 500), (6, 300, 500)]


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: Vehicle("van", -1), 'vehicle "van": capacity must be a number above 0, not -1'),
        (lambda: Vehicle("van", fixed_cost=NAN), "fixed_cost must be a number of 0 or more"),
        (lambda: Fleet(shift_start=9, shift_end=8), "shift_end must be after shift_start"),
        (lambda: replace(FLEET, shift_end=400), 'vehicle "truck": shift_end must be after'),
        (lambda: Fleet.of([]), "at least one vehicle"),
        (lambda: Fleet.of([VAN, VAN]), 'vehicle "van" is listed twice'),
        (lambda: Fleet.of([Vehicle()]), "with a name"),
        (lambda: replace(FLEET, vehicles=1), "vehicles is 1, but the fleet names 2"),
        (lambda: Problem(LINE, pinned={"1": "van"}), "needs a fleet of named vehicles"),
        (lambda: Problem(LINE, None, FLEET, barred={"1": "bus"}), '"bus", which is not in the'),
        (
            lambda: Problem(LINE, None, FLEET, pinned={"7": "van"}),
            '"7" is pinned to a vehicle, but',
        ),
        (lambda: Problem(LINE, None, Fleet(capacities={"m3": 1})), 'the fleet limits "m3", but'),
        (lambda: Problem(LINE, other_demands={"m3": [0, 1]}), '"m3" must have shape'),
        (lambda: Problem(LINE, windows=[[0, 9], [5, 4], [0, 9]]), '"1" closes at 4, before it'),
        (lambda: Problem(LINE, windows=[[0, 9]] * 3, geographic=True), "windows need travel times"),
        (lambda: Problem(LINE, None, FLEET, clock_times=True), "shifts need travel times"),
        (lambda: Problem(LINE, speed=1, durations=[[0] * 3] * 3), "not both"),
        (lambda: Problem(LINE, speed=0), "speed must be a number above 0"),
    ],
)
def test_refuses_by_name(make, message):
    with pytest.raises(InputError, match=message):
        make()


def timed(windows):
    options = {"speed": 30, "clock_times": True, "service_times": [0, 5, 5]}
    return Problem(LINE, [0, 2, 2], FLEET, windows=windows, barred={"2": "van"}, **options)


def test_a_route_leaves_as_early_as_it_can_without_needless_waiting():
    plan = Plan.from_nodes(timed([[NAN, NAN], [0, 540], [600, None]]), [[1, 2]], ["truck"])
    assert plan.routes[0].schedule == Schedule(520, (540, 565), (540, 600), (545, 605), 645)
    plan = Plan.from_nodes(timed(None), [[1], [2]])
    assert [(r.vehicle, r.distance, r.duration, r.cost) for r in plan.routes] == [
        ("van", 10, 25, 25),
        ("truck", 40, 85, 40),
    ]
    assert pickle.loads(pickle.dumps(plan)).cost == 65


@pytest.mark.parametrize(
    ("windows", "routes", "vehicles", "fault"),
    [
        (None, [[1, 2]], ["van"], 'serves "2", which "van" may not serve'),
        (None, [[1], [2]], ["truck", "truck"], 'vehicle "truck" drives 2 routes'),
        (None, [[1, 2]], ["bus"], '"bus", which is not in the fleet'),
        (
            [[0, 560], [0, NAN], [0, NAN]],
            [[1, 2]],
            ["truck"],
            "ends at 09:30, but must end by 09:20",
        ),
        (
            [[0, NAN], [0, NAN], [0, 510]],
            [[1, 2]],
            ["truck"],
            'reaches "2" at 08:45, but its window',
        ),
        ([[0, NAN], [0, 500], [800, NAN]], [[1, 2]], ["truck"], "lasts 06:05, but the longest"),
    ],
)
def test_a_plan_names_the_rule_that_it_breaks(windows, routes, vehicles, fault):
    with pytest.raises(InfeasibleError, match=fault):
        Plan.from_nodes(timed(windows), routes, vehicles)


def test_a_selection_keeps_each_stops_own_rules():
    problem = timed([[0, 900], [1, 800], [2, 700]])
    assert problem.select([0, 2]).windows.tolist() == [[0, 900], [2, 700]]
    assert problem.select([0, 2]).allowed.tolist() == [[True, False], [True, True]]
    assert problem.select([0, 1]).allowed.all()
