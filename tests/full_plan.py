"""A small plan with everything that a plan can carry, for the tests of what is written."""

import datetime
from dataclasses import replace
from itertools import pairwise

from hybrid_vrp.fleet import Fleet, Vehicle
from hybrid_vrp.plan import Changes, Plan
from hybrid_vrp.problem import Problem
from hybrid_vrp.route import Arc, Route

MONDAY = datetime.date(2026, 3, 23)
TOO_LARGE = "it needs 50, but the largest vehicle holds 10"


def full_plan(ids=("Depot", "Baker", "Café Noël", "007", "Hotel", "Piano"), van="Van", **changed):
    """A van serves stops 1 and 2 and returns, a bike 3 and 4 and does not, and 5 is left out.

    Every arc is 5 long and takes 10 minutes. Only the arc from 1 to 2 is unfamiliar.
    """
    fleet = Fleet.of(
        [
            Vehicle("Spare", 10, capacities={"volume": 8}),
            Vehicle(van, 10, capacities={"volume": 8}, fixed_cost=100, max_duration=480),
            Vehicle("Bike", 4, capacities={"volume": 2}, distance_cost=0.5, returns=False),
        ]
    )
    given = {
        "coordinates": [(50, 4), (50.04, 4), (50.04, 4.08), (49.97, 4), (49.97, 4.05), (50, 3.95)],
        "geographic": True,
        "matrix": [[5] * 6] * 6,
        "speed": 30,
        "clock_times": True,
        "other_demands": {"volume": [0, 1, 1, 0.5, 1, 3]},
        "windows": [(480, None), (480, 500), (540, 600), (None, None), (None, 720), (None, None)],
        "service_times": [0, 5, 5, 5, 5, 5],
        "date": MONDAY,
    }
    problem = Problem(demands=[0, 3, 4, 1, 2, 50], fleet=fleet, ids=ids, **given | changed)
    plan = Plan.from_nodes(problem, [[1, 2], [3, 4]], [van, "Bike"], {ids[5]: TOO_LARGE})

    def explained(route):
        stops = [ids[0], *route.stops, *[ids[0]] * route.returns]
        usual = {"driven": 11, "days": 12, "weekday": 0, "last_driven": datetime.date(2026, 3, 16)}
        arcs = (Arc(*pair, **({} if pair[0] == ids[1] else usual)) for pair in pairwise(stops))
        return replace(route, arcs=tuple(arcs))

    return replace(
        plan,
        routes=tuple(map(explained, plan.routes)),
        shortest_distance=20.0,
        shortest_routes=(Route.from_nodes(problem, [1, 3, 4, 2], "Bike"),),
        familiar_share=0.8,
        changes=Changes(added=(ids[2],), dropped=("Closed shop",), moved=(ids[4],)),
    )
