import datetime
import os
from dataclasses import replace

import pytest

from hybrid_vrp.errors import InfeasibleError, InputError
from hybrid_vrp.evaluation import backtest as module
from hybrid_vrp.evaluation.backtest import backtest, read_days
from hybrid_vrp.evaluation.methods import Method
from hybrid_vrp.fleet import Fleet, Vehicle
from hybrid_vrp.history import Day, History
from hybrid_vrp.plan import Plan
from hybrid_vrp.policy.model import Model


def test_a_weekly_habit_is_found_by_the_methods_that_know_weekdays(weekly):
    names = ["markov-weekday", "last-same-weekday", "floor", "markov", "shortest"]
    result = backtest(weekly, last=3, methods=names)
    summaries = result.summaries
    assert result.dates == [day.date for day in weekly.days[-3:]]
    for name in names[:3]:
        assert (summaries[name].arc_difference, summaries[name].route_difference) == (0, 0)
        assert summaries[name].distance == pytest.approx(result.driven_distance)
    assert summaries["markov"].arcs_against_reference.low > 0.5
    assert summaries["shortest"].extra_distance < -0.3
    assert not result.relaxed_dates


def test_a_days_own_routes_and_later_days_cannot_change_its_plans(weekly, make_day):
    def plans(routes, later):
        day = make_day(28, routes)
        history = History([*weekly.days, day, make_day(35, later)])
        result = backtest(history, days=[day.date], fine_tune=False, betas=[0.5])
        return {outcome.method: outcome.routes for outcome in result.outcomes}

    first, second = plans("ABCD EF", "ABCD EF"), plans("FDB ECA", "FDB ECA")
    assert first.pop("floor") != second.pop("floor")
    assert len(first) == 8
    assert all(first.values())
    assert first == second


def test_a_method_sees_earlier_days_and_a_neutral_order(make_day):
    seen = []

    def spy(problem, earlier):
        seen.append(("".join(problem.ids[1:]), len(earlier), problem.fleet.vehicles))
        return [[1, 2], [3]]

    history = History([make_day(0, "AB"), make_day(1, "CB A"), make_day(2, "B AC")])
    backtest(history, last=2, methods=[Method("spy", spy)])
    backtest(history, last=1, methods=[Method("spy", spy)], fleet="free")
    assert seen == [("ABC", 1, 2), ("ABC", 2, 2), ("ABC", 2, None)]


def test_a_day_without_a_feasible_plan_scores_worst(weekly):
    def give_up(problem, earlier):
        raise InfeasibleError("no rollout is feasible.")

    methods = [("quitter", give_up), ("overloader", lambda *_: [[1, 2, 3, 4, 5], [6]])]
    for summary in backtest(weekly, last=2, methods=methods).summaries.values():
        assert (summary.num_unplanned, summary.distance) == (2, None)
        assert (summary.arc_difference, summary.route_difference) == (1, 1)


@pytest.mark.parametrize(
    ("routes", "demands", "least", "num_routes"),
    [
        pytest.param("AB CD", {"A": 3, "B": 3, "C": 2, "D": 2}, 5, 2, id="more than the fleet"),
        pytest.param("AB C", {"A": 3, "B": 3, "C": 2}, 5, 2, id="no packing"),
        pytest.param("A B", {"A": 9}, 9, 2, id="large stop"),
        pytest.param("A A B", {}, 4, 2, id="more routes than stops"),
    ],
)
def test_an_impossible_day_is_relaxed_just_enough(make_day, routes, demands, least, num_routes):
    history = History([make_day(0, "ABC"), make_day(1, routes, **demands)])
    result = backtest(history, methods=["markov", "floor"])
    assert result.relaxed_dates == [history.days[1].date]
    for outcome in result.outcomes:
        assert least <= outcome.capacity < 1.05 * least
        assert len(outcome.routes) == num_routes


def test_an_overloaded_day_keeps_its_capacity_and_has_a_floor_above_zero(make_day):
    history = History([make_day(0, "ABC"), make_day(1, "ABCDE F")])
    (floor,) = backtest(history, methods=["floor"]).outcomes
    assert (floor.capacity, floor.relaxed) == (4, False)
    assert (
        floor.arc_difference == 2 / 8
    )  # such as ABCD and FE, which lack D to E and F to the depot


def test_training_sees_only_the_days_before_the_first_replayed(weekly, monkeypatch):
    seen = []
    monkeypatch.setattr(module, "train", lambda history, **_: seen.append(history.days))
    backtest(weekly, days=[weekly.days[5].date, weekly.days[3].date], methods=["neural"])
    backtest(weekly, methods=["neural"], fine_tune=False)
    backtest(weekly, methods=["neural"], model=Model.of(None))
    backtest(weekly, methods=["shortest"])
    assert seen == [weekly.days[:3]]


def test_a_model_that_saw_a_replayed_day_is_refused(weekly):
    model = replace(Model.of(None), trained_until=weekly.days[-2].date)
    assert backtest(weekly, last=1, model=model, methods=["neural"]).outcomes
    with pytest.raises(InputError, match="trained up to 2026-03-23, so it has seen the answers"):
        backtest(weekly, last=2, model=model)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"last": 0}, "from 1 to 7"),
        ({"last": 8}, "from 1 to 7"),
        ({"last": 1, "days": []}, "not both"),
        ({"days": []}, "is empty"),
        ({"days": [datetime.date(2026, 3, 4)]}, "no day 2026-03-04"),
        ({"days": [datetime.date(2026, 3, 2)]}, "no earlier day"),
        ({"methods": ["best"]}, 'not "best"'),
        ({"methods": [("floor", max)]}, "is taken"),
        ({"methods": []}, "at least one method"),
        ({"fleet": "some"}, 'not "some"'),
        ({"betas": [2]}, "from 0 to 1"),
        ({"time_limit": 0}, "above 0"),
    ],
)
def test_bad_options_are_refused(weekly, options, cause):
    with pytest.raises(InputError, match=cause):
        backtest(weekly, **options)


def test_a_file_of_days(tmp_path):
    path = tmp_path / "days.txt"
    path.write_bytes(b"\xef\xbb\xbf2026-03-02\r\n\r\n 2026-03-09 \r\n")
    assert read_days(path) == [datetime.date(2026, 3, 2), datetime.date(2026, 3, 9)]
    path.write_text("2026-03-02\n9/3/2026\n")
    with pytest.raises(InputError, match='line 2: "9/3/2026" is not a date'):
        read_days(path)


def test_the_network_is_a_method_by_name(weekly):
    result = backtest(weekly, last=1, methods=["network", "network-no-past"])
    assert [each.arc_difference for each in result.summaries.values()] == [0, 0]


def test_the_share_of_stops_with_their_usual_vehicle_and_the_page(make_day, tmp_path):
    def driven(offset, routes):
        return replace(make_day(offset, routes), vehicles=("van", "truck"))

    def swapped(problem, earlier):
        routes = [[problem.ids.index(stop) for stop in route] for route in ("ABD", "C")]
        return Plan.from_nodes(problem, routes, ["truck", "van"])

    history = History([driven(0, "AB CD"), driven(1, "AB CD"), driven(2, "D ABC")])
    result = backtest(history, last=1, methods=[("swapped", swapped)])
    assert result.driven_usual_vehicle == 1 / 4  # C alone
    assert result.summaries["swapped"].usual_vehicle == 1 / 4  # D alone
    assert result.days[0].vehicles == ("truck", "van")  # sorted with their routes
    result.write(tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text()
    assert all(text in page for text in ("usual vehicle", "25.0%", "swapped", "2026-03-04"))


def test_workers_give_the_same_plans_and_a_crash_loses_one_day(weekly):
    doomed, here = weekly.days[-2].date, os.getpid()

    def fragile(problem, earlier):
        if problem.date == doomed and os.getpid() != here:
            os._exit(3)
        return [[1, 2, 3], [4, 5, 6]]

    methods = [("fragile", fragile), "hybrid", "markov"]
    alone, shared = (
        backtest(weekly, last=3, methods=methods, fine_tune=False, processes=processes)
        for processes in (None, 2)
    )
    assert shared.lost == {doomed: "its worker process died (exit code 3)."}
    assert [replace(each, seconds=0) for each in shared.outcomes] == [
        replace(each, seconds=0) for each in alone.outcomes if each.date != doomed
    ]


def test_a_baselines_routes_go_to_their_usual_vehicles(weekly):
    history = History(replace(day, vehicles=("van", "truck")) for day in weekly.days[::2])
    (outcome,) = backtest(history, methods=["markov"]).outcomes
    assert outcome.usual_vehicle == 1
    assert dict(zip(outcome.vehicles, outcome.routes, strict=True))["van"] == ("A", "E", "C")


@pytest.mark.parametrize(("large", "relaxed"), [(3, False), (2.9, True)])
def test_a_day_keeps_its_mixed_fleet(make_day, large, relaxed):
    fleet = Fleet.of([Vehicle("van", 1), Vehicle("truck", large)])
    days = [make_day(0, "AB CD"), make_day(1, "ABC D")]
    mixed = Day(days[1].problem.with_fleet(fleet), days[1].routes, ("truck", "van"))
    methods = ["neural", "hybrid", "markov", "floor"]
    result = backtest(History([days[0], mixed]), methods=methods, fine_tune=False)
    assert result.summaries["neural"].num_unplanned == 1
    for outcome in result.outcomes[1:]:
        sizes = dict(zip(outcome.vehicles, map(len, outcome.routes), strict=True))
        assert (sizes, outcome.relaxed) == ({"van": 1, "truck": 3}, relaxed)
    assert result.summaries["floor"].arc_difference == 0
