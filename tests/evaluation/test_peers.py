import time

import pytest

from hybrid_vrp.errors import InfeasibleError, InputError
from hybrid_vrp.evaluation.peers import PEERS
from hybrid_vrp.fleet import Fleet, Vehicle
from hybrid_vrp.plan import Plan
from hybrid_vrp.problem import Problem

# Stops at 3, 4 and 5 on a line: one route takes 10, and each limit below forces a dearer plan.
LINE = [[0, 0], [3, 0], [4, 0], [5, 0]]
ONES = [0, 1, 1, 1]
MIXED = [Vehicle("large", 3, fixed_cost=50), Vehicle("a", 2, distance_cost=1.5), Vehicle("b", 1)]
CASES = {
    "free": (Problem(LINE), 10),
    "fractions": (Problem(LINE, [0, 0.1, 0.1, 0.2], Fleet(0.3)), 16),
    "volume": (
        Problem(LINE, None, Fleet(capacities={"volume": 2}), other_demands={"volume": ONES}),
        16,
    ),
    "mixed fleet": (Problem(LINE, ONES, Fleet.of(MIXED)), 21),
    "windows": (Problem(LINE, windows=[[0, 99], [3, 3], [4, 4], [5, 99]], service_times=ONES), 16),
    "shift": (Problem(LINE, None, Fleet(max_duration=12), service_times=ONES), 16),
    "length": (Problem(LINE, None, Fleet(max_route_length=11), service_times=ONES), 18),
    "distance": (Problem([[0, 0], [3, 0], [0, 4]], None, Fleet(max_route_length=9)), 14),
}


def solve(peer, problem, report=lambda cost: None):
    pytest.importorskip(peer)
    for seconds in (0.05, 1):  # the second is for a busy machine
        try:
            return PEERS[peer].solve(problem, time.perf_counter() + seconds, 0, report)
        except InfeasibleError:
            continue


@pytest.mark.parametrize("peer", PEERS)
@pytest.mark.parametrize("case", CASES)
def test_a_peer_is_given_each_limit(peer, case):
    (problem, least), reported = CASES[case], []
    assert Plan.from_nodes(problem, *solve(peer, problem, reported.append)).cost == least
    assert min(reported) == pytest.approx(least)


def test_a_limit_that_the_peers_lack_is_refused_by_name():
    with pytest.raises(InputError, match="open routes"):
        solve("ortools", Problem(LINE, None, Fleet(returns=False)))
