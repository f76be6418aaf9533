import numpy as np
import pytest
from sites import HABIT, OTHER_HABIT, PLACES, day, history_of, orders

from hybrid_vrp import History, InputError, Problem
from hybrid_vrp.evidence import ARC_EVIDENCE, Archive, gather_evidence
from hybrid_vrp.evidence.archive import HABITS
from hybrid_vrp.evidence.recall import ARC_DAY_FEATURES, FULL, STOP_DAY_FEATURES
from hybrid_vrp.evidence.zones import ZONE_PAIR_FEATURES


def slot(evidence, problem, arc):
    source, target = (problem.ids.index(stop) for stop in arc)
    return source, evidence.neighbours[source].tolist().index(target)


def mean_of(evidence, problem, arc, name):
    return evidence.arcs[slot(evidence, problem, arc)][ARC_EVIDENCE.index(name)]


def said(evidence, problem, arc, name):
    """What the most relevant recalled day says of an arc."""
    source, k = slot(evidence, problem, arc)
    return evidence.recall.arcs[source, 0, k, ARC_DAY_FEATURES.index(name)] / FULL


def flat(evidence):
    arrays = (evidence.stops, evidence.arcs, *evidence.recall, evidence.zones.pairs)
    return np.concatenate([array.ravel() for array in arrays])


def test_means_over_days_are_worked_out_by_hand():
    problem = orders("abc", 3)
    evidence = gather_evidence(problem, Archive(history_of(["abc"], ["abc"], ["ba", "c"])))

    def mean(arc, name):
        return mean_of(evidence, problem, arc, f"stop_{name}") * 3.25  # three days and the prior

    assert mean("ab", "driven") == pytest.approx(2)
    assert mean("ab", "reversed") == pytest.approx(1)
    assert mean("ab", "order") == pytest.approx(2 - 1)
    assert mean("ac", "same_route") == pytest.approx(2)
    assert mean("c0", "driven") == pytest.approx(3)


def test_absent_stops_are_struck_from_old_routes():
    problem = orders("ac", 1)
    evidence = gather_evidence(problem, Archive(history_of(["abc"])))
    assert said(evidence, problem, "ac", "driven") == 0
    assert said(evidence, problem, "ac", "next_once_struck") == 1
    assert said(evidence, problem, "ca", "previous_once_struck") == 1


def test_both_visits_to_a_stop_count():
    problem = orders("abc", 1)
    evidence = gather_evidence(problem, Archive(history_of(["ab", "ac"])))
    assert said(evidence, problem, "ab", "driven") == said(evidence, problem, "ac", "driven") == 1


def test_a_new_address_borrows_from_the_one_next_door():
    places = PLACES | {"x": PLACES["a"] + 0.01, "y": PLACES["g"] + 0.01}
    problem = orders("xyce", 1, places=places)
    evidence = gather_evidence(problem, Archive(history_of(HABIT)))
    assert said(evidence, problem, "xy", "driven") == 0
    assert said(evidence, problem, "xy", "soon_after") > 0.6
    assert said(evidence, problem, "yx", "soon_after") == 0


def test_the_same_weekday_is_recalled_from_far_back():
    history = history_of(*(HABIT if number % 7 == 0 else OTHER_HABIT for number in range(70)))
    recalled = gather_evidence(orders("abcdefghijkl", 70), Archive(history)).recall.days[1]
    assert recalled[:, STOP_DAY_FEATURES.index("same_weekday")].sum() >= 5
    assert recalled[:, STOP_DAY_FEATURES.index("is_latest")].sum() == 1


def test_the_day_itself_and_later_days_leave_no_trace():
    problem = orders("abcdefghijkl", 2)
    past = gather_evidence(problem, Archive(history_of(HABIT, HABIT)))
    whole = gather_evidence(problem, Archive(history_of(HABIT, HABIT, OTHER_HABIT, ["ab"])))
    other = gather_evidence(problem, Archive(history_of(HABIT, OTHER_HABIT)))
    assert np.array_equal(flat(past), flat(whole))
    assert not np.array_equal(flat(past), flat(other))


def test_zones_speak_for_stops_and_zones_never_seen():
    past = History([day(["abc"], 0, zones=["", "N1", "N2", "N3"])])
    problem = orders("defg", 1, zones=["", "N2", "N1", "S1", "S2"])
    zones = gather_evidence(problem, Archive(past)).zones
    n2, n1, s1, s2 = zones.of_node[1:]
    driven, by_name = map(ZONE_PAIR_FEATURES.index, ("driven", "same_step_in_name"))
    assert zones.pairs[n1, n2, driven] > 0 == zones.pairs[n2, n1, driven]
    assert zones.pairs[s1, s2, by_name] > 0 == zones.pairs[s2, s1, by_name]


def test_habits_of_a_day():
    square = {"0": (0, 0), "a": (1, 0), "b": (1, 1), "c": (0, 1), "d": (-1, 1), "e": (-1, 0)}
    archive = Archive(History([day(["abcde"], 0, places=square), day(["cba"], 1, places=square)]))
    first, second = (dict(zip(HABITS, row, strict=True)) for row in archive.habits)
    assert (first["anticlockwise"], first["overloaded"], first["heaviest"]) == (1, 1, 1.25)
    assert (second["anticlockwise"], second["overloaded"], second["heaviest"]) == (-1, 0, 0.75)


def test_two_kinds_of_coordinates_are_refused():
    with pytest.raises(InputError, match="as lat, lon, but the history gives them as x, y"):
        gather_evidence(Problem([[50, 4], [51, 4]], geographic=True), Archive(history_of(HABIT)))
