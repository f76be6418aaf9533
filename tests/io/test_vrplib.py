import numpy as np
import pytest

from hybrid_vrp.errors import InputError
from hybrid_vrp.io import read_problem, read_solution
from hybrid_vrp.plan import Plan
from hybrid_vrp.problem import Fleet

SMALL = """\
NAME : other
COMMENT : not the EOF
TYPE : CVRP
DIMENSION : 3
CAPACITY : 10
EDGE_WEIGHT_TYPE : EUC_2D
NODE_COORD_SECTION
1 0 0
2 1 1
3 3 4
DEMAND_SECTION
1 0
2 4
3 5
DEPOT_SECTION
1
-1
EOF
"""


@pytest.mark.parametrize("name", ["wrapped-matrix", "upper-row", "shuffled-rows", "depot-last"])
def test_one_instance_in_four_forms(data, name):
    problem = read_problem(data / f"{name}.vrp")
    assert (problem.name, problem.ids) == (name, tuple("012345"))
    assert problem.demands.tolist() == [0, 6, 2, 5, 3, 4]
    assert Plan.from_nodes(problem, [[2, 3, 4], [1, 5]]).distance == 161


@pytest.mark.parametrize(
    ("layout", "weights"),
    [
        ("LOWER_ROW", "1 2 4 3 5 6"),
        ("UPPER_COL", "1 2 4 3 5 6"),
        ("UPPER_ROW", "1 2 3 4 5 6"),
        ("LOWER_COL", "1 2 3 4 5 6"),
        ("LOWER_DIAG_ROW", "0 1 0 2 4\n0 3 5 6 0"),
        ("UPPER_DIAG_ROW", "0 1 2 3 0\n4 5 0 6 0"),
    ],
)
def test_matrix_layouts(save, layout, weights):
    text = f"DIMENSION: 4\nEDGE_WEIGHT_TYPE: EXPLICIT\nEDGE_WEIGHT_FORMAT: {layout}\n"
    problem = read_problem(save(f"{text}EDGE_WEIGHT_SECTION\n{weights}", "a.vrp"))
    assert problem.matrix.tolist() == [[0, 1, 2, 3], [1, 0, 4, 5], [2, 4, 0, 6], [3, 5, 6, 0]]


def test_an_asymmetric_matrix_follows_the_depot(save):
    text = (
        "TYPE: ATSP\nDIMENSION: 3\nEDGE_WEIGHT_TYPE: EXPLICIT\nEDGE_WEIGHT_FORMAT: FULL_MATRIX\n"
        "EDGE_WEIGHT_SECTION\n0 1 2\n3 0 4\n5 6 0\nDEPOT_SECTION\n2\n-1\n"
    )
    problem = read_problem(save(text, "a.txt"))
    assert problem.matrix.tolist() == [[0, 3, 4], [1, 0, 2], [6, 5, 0]]
    assert problem.fleet == Fleet(vehicles=1)
    with pytest.raises(InputError, match=r"has 9 numbers, .* needs 1000000000000"):
        read_problem(save(text.replace("N: 3", "N: 1000000"), "a.txt"))


def test_rounding(data, save):
    assert read_problem(data / "half-distance.vrp").route_distance([1]) == 6
    path = save(SMALL, "a.vrp")
    found = [read_problem(path, rounding=r).distances(0, 1) for r in (None, "dimacs", "none")]
    assert found == [1, 1.4, np.sqrt(2)]
    assert read_problem(path).matrix is None


def test_limits_and_their_overrides(save):
    limits = "VEHICLES : 2\nDISTANCE : 30\nSERVICE_TIME : 1.5\nCAPACITY"
    path = save(SMALL.replace("CAPACITY", limits), "a.vrp")
    problem = read_problem(path, use_all_vehicles=True)
    assert problem.fleet == Fleet(10, 2, True, 30)
    assert problem.service_times.tolist() == [0, 1.5, 1.5]
    overridden = read_problem(path, capacity=5, vehicles=3, max_route_length=20)
    assert overridden.fleet == Fleet(5, 3, False, 20)


def test_windows_follow_their_nodes_and_routes_may_be_open(save):
    text = SMALL.replace(": CVRP", ": OVRPTW").replace("2 4\n3 5", "2 4\n3 0")
    text = text.replace(
        "DEPOT_SECTION\n1", "TIME_WINDOW_SECTION\n3 0 99\n1 9 20\n2 0 5\nDEPOT_SECTION\n3"
    )
    problem = read_problem(save(text, "a.vrp"))
    assert problem.windows.tolist() == [[0, 99], [9, 20], [0, 5]]
    (route,) = Plan.from_nodes(problem, [[2, 1]]).routes
    assert (route.distance, route.schedule.starts[-1]) == (4 + 1, 9)


def test_a_mixed_fleet_with_two_loads(save):
    fleet = (
        "VEHICLES : 2\nVEHICLES_MAX_DURATION : 50\nCAPACITY_SECTION\n2 9 3\n1 4 1\n"
        "VEHICLES_FIXED_COST_SECTION\n1 10\n2 100\nVEHICLES_UNIT_DISTANCE_COST_SECTION\n1 1\n2 2\n"
        "VEHICLES_ALLOWED_CLIENTS_SECTION\n1 2\n2 2 3"
    )
    text = SMALL.replace("CAPACITY : 10", fleet).replace("1 0\n2 4\n3 5", "1 0 0\n2 4 1\n3 5 2")
    problem = read_problem(save(text, "a.vrp"))
    limits = [(v.name, v.capacity, v.capacities, v.max_duration) for v in problem.fleet.kinds]
    assert limits == [("1", 4, {"demand2": 1}, 50), ("2", 9, {"demand2": 3}, 50)]
    assert (problem.other_demands["demand2"].tolist(), problem.pinned) == ([0, 1, 2], {"2": {"2"}})
    assert Plan.from_nodes(problem, [[1], [2]], ["1", "2"]).cost == 10 + 2 + 100 + 2 * 10


def test_a_vehicles_longest_distance_leaves_service_times_out(save):
    text = SMALL.replace("CAPACITY", "VEHICLES_MAX_DISTANCE : 10\nSERVICE_TIME : 7\nCAPACITY")
    problem = read_problem(save(text, "a.vrp"))
    assert (problem.fleet.max_route_length, problem.route_length([1, 2])) == (10, 10)


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        (": CVRP", ": VRPTW", "TIME_WINDOW_SECTION is missing"),
        ("DEPOT_S", "TIME_WINDOW_SECTION\n1 0 9\n2 5 4\n3 0 9\nDEPOT_S", "closes at 4"),
        ("DEPOT_S", "CAPACITY_SECTION\n1 9\nDEPOT_S", "CAPACITY_SECTION are both given"),
        ("CAPACITY : 10", "CAPACITY_SECTION\n1 9", "VEHICLES is missing"),
        ("CAPACITY : 10", "VEHICLES : 2\nCAPACITY_SECTION\n1 9", "lacks vehicle 2"),
        ("CAPACITY : 10", "VEHICLES : 1000000000\nCAPACITY_SECTION\n1 9", "limit of 100,000"),
        ("DEPOT_S", "RELEASE_TIME_SECTION\n1 0\nDEPOT_S", "release times"),
        ("DEPOT_S", "COLOUR_SECTION\n1 0\nDEPOT_S", "COLOUR_SECTION is not supported"),
        ("DEPOT_S", "BACKHAUL_SECTION\n1 0\nDEPOT_S", "backhauls"),
        ("DEPOT_S", "PRIZE_SECTION\n1 0\nDEPOT_S", "PRIZE_SECTION asks for optional stops"),
        (": CVRP", ": SDVRP", "TYPE SDVRP asks for split deliveries"),
        ("EUC_2D", "GEO", "EDGE_WEIGHT_TYPE GEO is not supported"),
        ("1\n-1", "1\n2\n-1", "several depots"),
        ("1\n-1", "4\n-1", "node 4, outside 1 to 3"),
        ("N : 3", "N : 1000000", "NODE_COORD_SECTION lacks node 4"),
        ("N : 3", "N : 1000000000", "limit of 1,000,000 nodes"),
        ("N : 3", "N : 2", "line 10: NODE_COORD_SECTION lists node 3, outside 1 to 2"),
        ("N : 3", "N : 2.5", "DIMENSION must be a whole number"),
        ("3 5\n", "2 5\n", "line 14: DEMAND_SECTION lists node 2 twice"),
        ("3 5\n", "3 -5\n", "line 14: DEMAND_SECTION needs 0 or more"),
        ("3 3 4", "3 3", "line 10: NODE_COORD_SECTION needs 3 numbers"),
        ("3 3 4", "3 3 nan", "line 10: NODE_COORD_SECTION needs numbers"),
        ("Y : 10", "Y : 0", "CAPACITY must be a number above 0"),
        ("Y : 10", "Y : 10\nCAPACITY : 9", "line 6: CAPACITY is given twice"),
        ("DEMAND_SECTION\n1 0\n2 4\n3 5\n", "", "DEMAND_SECTION is missing"),
        (SMALL, "stop,x,y\nD,0,0", "line 1: .* is not VRPLIB"),
    ],
)
def test_refusals(save, old, new, cause):
    with pytest.raises(InputError, match=rf"a\.vrp.*{cause}"):
        read_problem(save(SMALL.replace(old, new), "a.vrp"))


def test_a_short_section(data):
    with pytest.raises(InputError, match="DEMAND_SECTION lacks node 6"):
        read_problem(data / "short-demands.vrp")


def test_solutions(save):
    text = "Route #1: 2\t3 \r\nroute #2: 1\r\nRoute #3:\r\n"
    assert read_solution(save(text)) == ([[2, 3], [1]], None, ["1", "2"])
    assert read_solution(save(text + "Cost: 12.5")).cost == 12.5
    for bad in ("Route #1: 2 x", "Route 1 2", "Route #1: 2\nCost much", ""):
        with pytest.raises(InputError, match="Route #1: 4 2 7"):
            read_solution(save(bad))
