import pytest

from hybrid_vrp.errors import InfeasibleError, InputError
from hybrid_vrp.io import read_history, read_problem
from hybrid_vrp.plan import Plan
from hybrid_vrp.problem import Fleet

ORDERS = """\
date,stop,type,lat,lon,demand,capacity,zone
2026-03-16,B,delivery,51,4,1,10,north
2026-03-16,Yard,depot,50,4,,,
2026-03-16,A,warehouse,50,5,2,10,east
2026-03-16,B,delivery,51,4,3,10,north
"""


def test_the_depot_comes_first_and_a_customers_orders_add_up(save):
    problem = read_problem(save(ORDERS, "monday.csv"))
    assert (problem.ids, problem.zones) == (("Yard", "B", "A"), ("", "north", "east"))
    assert problem.demands.tolist() == [0, 4, 2]
    assert problem.distances(0, 1) == pytest.approx(111.195)
    assert (problem.name, str(problem.date)) == ("monday.csv", "2026-03-16")


def test_capacity_is_the_arguments_then_the_files_then_the_historys(save):
    past = "van,seq,stop,lat,lon,capacity\n1,0,depot,50,4,5\n1,1,A,50,5,5"
    history, notes = read_history(save(past, "2026-03-09.csv")), []
    assert read_problem(save(ORDERS), capacity=7, history=history).fleet == Fleet(7)
    assert read_problem(save(ORDERS), history=history).fleet == Fleet(10)
    bare = save(ORDERS.replace(",10,", ",,"))
    assert read_problem(bare, history=history, note=notes.append).fleet == Fleet(5)
    assert read_problem(bare, note=notes.append).fleet == Fleet()
    assert [note[:20] for note in notes] == ["Using capacity 5, as", "No capacity is given"]


def test_limits_for_all_vehicles(save):
    def fleet(**limits):
        return read_problem(save(ORDERS), speed=30, **limits).fleet

    expected = Fleet(10, shift_start=480, max_duration=450, returns=False)
    for length in ("7h30", "7:30", "450 min", "7.5", 450):
        assert fleet(shift="8:00-", shift_length=length, open_routes=True) == expected
    with pytest.raises(InputError, match=r'^--shift: "shift" must be one span .* not "early"\.$'):
        fleet(shift="early")


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("16,A", "17,A", "row 4: orders must be for one day"),
        ("depot,50,4,,,\n2026-03-16,A,warehouse", "delivery", "no row is the depot"),
        ("warehouse,50,5,2", "depot,50,5,0", "row 4: the depot is not where row 3 has it"),
        ("51,4,3", "51,4.001,3", 'row 5: stop "B" is not where row 2 has it'),
        ("50,5,2", "50,5,", 'row 4: stop "A" has no demand'),
        ("50,5,2", "50,5,-2", "row 4: demand must be 0 or more, not -2"),
        ("50,4,,", "50,4,6,", "row 3: the depot cannot have a demand"),
        ("50,5,2", "95,5,2", "row 4: lat must be within ±90, not 95"),
        ("50,5,2", "0,0,2", 'row 4: stop "A" is at lat 0, lon 0'),
        (",A,", ",,", "row 4: the stop has no id"),
        ("2,10", "2,12", "row 4: .* a mixed fleet in a file for --fleet"),
        ("zone", "Time window", 'row 2: "Time window" must be one span .*--ignore-column'),
        ("demand", "Menge", 'no demand column.*"Menge".*--column demand='),
    ],
)
def test_faults(save, old, new, cause):
    with pytest.raises(InputError, match=cause):
        read_problem(save(ORDERS.replace(old, new)))


def test_a_customer_may_have_the_name_of_a_filler_row(save):
    text = "stop,type,x,y,demand\nD,depot,0,0,0\nTotal,,1,1,0\nSchool,lunch,2,2,30\n"
    assert read_problem(save(text)).ids == ("D", "Total", "School")


def test_a_known_customer_called_total_needs_no_coordinates(save):
    history = read_history(save("route,seq,stop,x,y\n1,0,depot,0,0\n1,1,Total,1,1", "20260302.csv"))
    assert read_problem(save("stop,demand\nTotal,4\nSum,4"), history=history).ids[1:] == ("Total",)


def test_a_table_is_never_rounded(data):
    with pytest.raises(InputError, match="never rounded"):
        read_problem(data / "fractions.csv", rounding="nearest")


def test_fractions(data):
    problem = read_problem(data / "fractions.csv", capacity=0.3)
    plan = Plan.from_nodes(problem, [[1, 2], [3, 4], [5]])
    assert plan.distance == pytest.approx(0.0357452, abs=1e-7)


def test_same_address(data):
    problem = read_problem(data / "same-address.csv", capacity=10)
    assert problem.ids[1:] == ("007", "7", "NA", "=1+1")
    assert Plan.from_nodes(problem, [[3, 1, 2, 4]]).distance == 20


def test_oversize(data):
    with pytest.raises(InfeasibleError, match=r'oversize\.csv: stop "S2" needs 15, .* holds 10'):
        read_problem(data / "oversize.csv", capacity=10).check_solvable()


def test_tight_fleet(data):
    problem = read_problem(data / "tight-fleet.csv", capacity=15, vehicles=4)
    routes = [[4, 7], [9, 13, 5], [14, 6, 10, 1], [2, 3, 8, 11, 12, 15, 16]]
    assert [route.load for route in Plan.from_nodes(problem, routes).routes] == [15] * 4
