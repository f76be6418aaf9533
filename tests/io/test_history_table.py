import random

import pytest

from hybrid_vrp.errors import InputError
from hybrid_vrp.io import read_history
from hybrid_vrp.problem import Fleet

HEADER = "date,route,sequence,stop,type,x,y,demand,capacity,vehicle,zone\n"
ROWS = """\
2026-03-02,R10,0,D,depot,0,0,9,5,van,
2026-03-02,R10,1,C,delivery,0,4,6,5,,n
2026-03-02,R10,2,D,depot,0,0,,5,,
2026-03-02,R10,3,A,delivery,3,0,1,5,,s
2026-03-02,R10,99,D,depot,0,0,,5,,
2026-03-02,R2,9,B,delivery,3,4,1,5,truck,n
2026-03-02,R2,9,B,delivery,3,4,2,5,truck,n
2026-03-02,R2,10,A,delivery,3,0,2,5,truck,s
2026-03-03,R2,1,B,delivery,3,5,,,,n
"""


def by_id(day):
    return ["".join(day.problem.ids[node] for node in route) for route in day.routes]


def test_reloads_repeats_and_overloads(save):
    monday, tuesday = read_history(save(HEADER + ROWS)).days
    assert by_id(monday) == ["BA", "C", "A"]
    assert monday.vehicles == ("truck", "van", "van")
    assert monday.problem.ids == tuple("DABC")
    assert monday.problem.demands.tolist() == [0, 3, 3, 6]
    assert (monday.problem.zones, monday.problem.fleet) == (("", "s", "n", "n"), Fleet(5))
    assert (tuesday.problem.ids, tuesday.distance) == (("D", "B"), 2 * 34**0.5)
    assert (tuesday.problem.fleet, tuesday.vehicles) == (Fleet(), None)


@pytest.mark.parametrize("seed", range(5))
def test_row_order_has_no_effect(save, contents, seed):
    rows = ROWS.splitlines(keepends=True)
    random.Random(seed).shuffle(rows)
    shuffled = read_history(save(HEADER + "".join(rows)))
    assert contents(shuffled) == contents(read_history(save(HEADER + ROWS)))


def test_an_export_reads_as_the_clean_file(data, contents):
    clean = read_history(data / "history-clean.csv")
    assert clean.days[0].problem.ids == ("Depot", "007", "112", "Café Noël", "NA")
    assert clean.days[0].routes == ((1, 3), (2, 4))
    assert contents(read_history(data / "history-export.csv")) == contents(clean)


def test_vehicles_may_share_a_trip_number(save):
    rows = ["b,1,1,B,2,2", "a,1,0,depot,0,0", "a,1,1,A,1,1"]
    text = "date,vehicle,trip,seq,stop,x,y\n" + "".join(f"2026-03-02,{row}\n" for row in rows)
    (day,) = read_history(save(text)).days
    assert (by_id(day), day.vehicles) == (["A", "B"], ("a", "b"))


def test_order_by_arrival(save):
    text = (
        "date,driver,arrival,stop,x,y\n2026-03-02,Jo,,depot,0,0\n"
        "2026-03-02,Jo,{},A,1,1\n2026-03-02,Jo,{},B,2,2\n"
    )
    for later, earlier in [("1:05 PM", "9:30"), ("2026-03-03 00:10", "2026-03-02 23:50")]:
        assert by_id(read_history(save(text.format(later, earlier))).days[0]) == ["BA"]
    with pytest.raises(InputError, match="row 4: the route seems to pass midnight"):
        read_history(save(text.format("00:10", "23:50")))


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("R2,10", "R2,9", 'row 7: stop "B" shares sequence 9'),
        ("R2,10", "R2,", "row 9: the sequence is missing"),
        ("R2,10", ",10", "row 9: the route is missing"),
        ("2026-03-03", "", "row 10: the date is missing"),
        ("10,A,delivery,3,0", "10,A,delivery,1,1", 'row 5: stop "A" is not where row 9 has it'),
        ("99,D,depot,0,0", "99,E,depot,2,2", "row 6: the depot is not where row 2 has it"),
        ("2026-03-03", "2026-03-04,R1,0,D,depot,1,1\n2026-03-03", "row 11: this day has no depot"),
        (ROWS, ROWS * 2, "row 11: this route is listed twice"),
        ("sequence", "rank", "no sequence column"),
    ],
)
def test_faults(save, old, new, cause):
    with pytest.raises(InputError, match=cause):
        read_history(save((HEADER + ROWS).replace(old, new)))
