import re

import pytest

from hybrid_vrp import Fleet, InfeasibleError, Problem, Solver, Vehicle

LINE = [(0, 0), (10, 0), (20, 0), (30, 0)]
MIXED = Fleet.of([Vehicle("van", 4, capacities={"volume": 9}), Vehicle("truck", 9, shift_start=50)])
ANY = [None, None]


def line(demands=(1, 1, 1), fleet=MIXED, volume=(0, 0, 0), **options):
    others = {"volume": [0, *volume]}
    return Problem(LINE, [0, *demands], fleet, ids="DABC", other_demands=others, **options)


@pytest.mark.parametrize(
    ("problem", "reason"),
    [
        (line((1, 10, 1)), 'stop "B" needs 10, but the largest vehicle holds 9.'),
        (line((10, 10, 1)), "(1 more cannot be served either)"),
        (line((4, 5, 5)), "the stops need 14 in all, but the fleet holds 13."),
        (line((1, 5, 1), pinned={"B": "van"}), 'needs 5, but "van", the largest vehicle that may'),
        (line(pinned={"B": "van"}, barred={"B": "van"}), "every vehicle that it is pinned to"),
        (line(barred={"C": ["van", "truck"]}), 'stop "C" is barred from every vehicle.'),
        (
            line(volume=(5, 5, 0), pinned={"A": "van"}, barred={"B": "truck"}),
            'the stops that only "van" may serve need 10 of volume in all, but there is room for 9',
        ),
        (
            line(
                fleet=Fleet(), windows=[[480, None], ANY, ANY, [0, 510]], speed=30, clock_times=True
            ),
            'stop "C" cannot be reached before 09:00, but its window closes at 08:30.',
        ),
        (
            line(windows=[ANY, [0, 55], ANY, ANY], pinned={"A": "truck"}),
            'cannot be reached before 60, but its window closes at 55 for "truck"',
        ),
        (line(fleet=Fleet(shift_end=59)), "keeps a route out until 60, but it must end by 59"),
        (line(fleet=Fleet(max_duration=59)), "alone takes 60, but the longest shift is 59"),
        (
            line(fleet=Fleet(vehicles=1, max_duration=110), service_times=[0, 40, 40, 40]),
            "the stops take 120 to serve, but the shifts last 110 in all",
        ),
        (
            line((5, 1, 1), Fleet.of(MIXED.named, True), barred={"B": "van", "C": "van"}),
            '"van" can serve no stop',
        ),
    ],
)
def test_says_why_nothing_fits(problem, reason):
    with pytest.raises(InfeasibleError, match=re.escape(reason)):
        problem.check_solvable()


def test_a_window_that_only_a_detour_can_keep_is_not_called_unreachable():
    durations = [[0, 1, 50], [1, 0, 1], [1, 1, 0]]
    plan = Solver().solve(Problem(LINE[:3], durations=durations, windows=[ANY, ANY, [0, 2]]))
    assert plan.nodes == [(1, 2)]
    with pytest.raises(InfeasibleError, match="cannot be reached before 2,"):
        Problem(LINE[:3], durations=durations, windows=[ANY, ANY, [0, 1.9]]).check_solvable()


def test_claims_no_proof_where_the_search_found_nothing():
    problem = line(fleet=Fleet(vehicles=1), windows=[ANY, [35, 35], ANY, [30, 30]])
    with pytest.raises(InfeasibleError, match=r'though one may exist.*leaves out "[AC]"'):
        Solver().solve(problem)
    plan = Solver().solve(problem, allow_unserved=True)
    assert plan.unserved_reasons == {"C": "no place was found for it within the windows and shifts"}


@pytest.mark.parametrize("search", ["auto", "ortools"])
def test_a_partial_plan_gives_each_omitted_stop_its_reason(search):
    plan = Solver().solve(line((6, 11, 6), Fleet(10, 1)), allow_unserved=True, search=search)
    assert (plan.nodes, plan.unserved) == ([(1,)], ("B", "C"))
    assert plan.unserved_reasons == {
        "B": "needs 11, but the largest vehicle holds 10",
        "C": "no vehicle that may serve it has room left; "
        "the stops need 12 in all, but the fleet holds 1 x 10",
    }


def test_a_plan_may_serve_nothing():
    plan = Solver().solve(line((11, 11, 11), Fleet(10)), allow_unserved=True)
    assert (plan.routes, plan.unserved, plan.cost) == ((), ("A", "B", "C"), 0)
