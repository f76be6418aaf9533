import numpy as np
import pytest

from hybrid_vrp.evaluation import baselines
from hybrid_vrp.evaluation.methods import Settings
from hybrid_vrp.history import History
from hybrid_vrp.problem import Fleet


def plan(costs, day, earlier, fleet):
    problem = day.problem.with_fleet(fleet)
    routes = Settings().searching(costs)(problem, History(earlier))
    return sorted("".join(problem.ids[node] for node in route) for route in routes)


def test_markov_weights_count_only_the_days_on_which_a_stop_was_served(make_day):
    days = [make_day(0, "ABC"), make_day(1, "ACB"), make_day(2, "CDB")]
    found = baselines.transition_probabilities(make_day(3, "ABC").problem, days)
    counts = 0.1 + np.array(
        [
            # depot, A, B, C
            [-0.1, 0.21 + 0.063, 0, 0.7],
            [0, -0.1, 0.21, 0.7],
            [0.7 + 0.21, 0, -0.1, 0.063],
            [0.063, 0, 0.21, -0.1],  # its latest successor, D, is absent
        ]
    )
    np.testing.assert_allclose(found, counts / counts.sum(axis=1, keepdims=True), atol=1e-12)


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("markov", ["CEB", "DAF"]),
        ("markov-weekday", ["AEC", "FBD"]),
        ("last-same-weekday", ["AEC", "FBD"]),
    ],
)
def test_a_monday_after_a_tuesday(weekly, make_day, name, expected):
    monday = make_day(28, "ABCDEF")
    assert plan(baselines.BASELINES[name], monday, weekly.days, Fleet(4, 2, True)) == expected


def test_the_mix_follows_distance_where_the_stops_are_new(make_day):
    day, earlier = make_day(1, "CAB"), [make_day(0, "DEF")]
    assert plan(baselines.markov_distance, day, earlier, Fleet(4, 1, True)) in (["ABC"], ["CBA"])
    costs = baselines.markov_distance(day.problem, History(earlier))
    assert costs[2, 3] < costs[2, 1]  # from A, B is nearer than C


def test_the_last_day_stands_in_for_a_new_weekday_and_absent_stops_are_skipped(make_day):
    earlier = [make_day(0, "ABCD"), make_day(1, "BEDFAC")]
    found = plan(baselines.last_same_weekday, make_day(2, "ABCD"), earlier, Fleet(4, 1, True))
    assert found == ["BDAC"]


def test_with_a_free_fleet_an_extra_route_is_not_penalised(make_day):
    costs = baselines.keeping_arcs(make_day(0, "AB").problem, [[1, 2], [2, 1], [1]])
    together, apart = costs[[0, 1, 2], [1, 2, 0]].sum(), costs[[0, 1, 0, 2], [1, 0, 2, 0]].sum()
    assert apart < together  # it keeps four arcs, not three
