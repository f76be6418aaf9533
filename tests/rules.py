"""Random problems with every kind of limit, and a checker that shares no code with the product.

A case is plain lists and dicts. It is made around a hidden plan, so it is known to be feasible.
"""

import math
import random
from itertools import pairwise, permutations, product

from hybrid_vrp import Fleet, Problem, Vehicle

FEATURES = (
    *("capacity", "volume", "windows", "shifts", "max_duration", "max_route_length", "open"),
    *("named", "pins", "costs", "matrix", "durations", "speed", "use_all"),
)
SLACK = 1e-6


def random_case(seed, num_stops=14, num_vehicles=3, features=None):
    rng = random.Random(seed)
    on = set(features if features is not None else (f for f in FEATURES if rng.random() < 0.5))
    nodes = range(num_stops + 1)
    points = [(rng.uniform(0, 100), rng.uniform(0, 100)) for _ in nodes]

    def table(bent):  # if bent, it is asymmetric and breaks the triangle inequality
        return [[math.dist(a, b) * rng.uniform(1, 1 + bent) for b in points] for a in points]

    def amounts(most):
        return [0] + [rng.randint(1, 10 * most) / 10 for _ in nodes[1:]]

    case = {"on": on, "points": points, "distances": table(2 * ("matrix" in on))}
    case["speed"] = 90 if "speed" in on and "durations" not in on else None
    pace = 60 / 90 if case["speed"] else 1
    case["times"] = [[d * pace for d in row] for row in case["distances"]]
    if "durations" in on:
        case["times"] = table(1.5)
    case |= {"demands": amounts(5), "volumes": amounts(2), "services": amounts(15)}
    case |= {"windows": [[0, math.inf] for _ in nodes], "pinned": {}, "barred": {}}

    stops = rng.sample(nodes[1:], num_stops)
    hidden = [stops[k::num_vehicles] for k in range(num_vehicles)]
    returns = "open" not in on
    case["vehicles"] = [
        _vehicle_for(case, route, f"V{k}", returns or ("named" in on and k == 1), rng)
        for k, route in enumerate(hidden)
    ]
    if "named" not in on:
        loosest = {"name": ""}
        for key in list(case["vehicles"][0])[1:]:
            loosest[key] = (min if key == "start" else max)(v[key] for v in case["vehicles"])
        case["vehicles"] = [loosest] * num_vehicles
    elif "pins" in on:
        for k, route in enumerate(hidden):
            case["pinned"][str(route[0])] = f"V{k}"
            case["barred"][str(route[-1])] = [f"V{(k + 1) % num_vehicles}"] * (num_vehicles > 1)
    return case


def _vehicle_for(case, route, name, returns, rng):
    """A vehicle that can just drive `route`, whose stops get windows that it can just keep."""
    on, now = case["on"], rng.uniform(0, 60)
    start = now
    for before, stop in pairwise([0, *route]):
        now += case["times"][before][stop] + rng.choice([0, 0, 20])
        if "windows" in on and rng.random() < 0.7:
            early, late = rng.choice([0, 30, 200]), rng.choice([0, 30, 200])
            case["windows"][stop] = [max(now - early, 0), now + late]
        now += case["services"][stop]
    now += case["times"][route[-1]][0] * returns

    def limit(feature, value):
        return value * rng.choice([1, 1.05, 1.5]) if feature in on else math.inf

    return {
        "name": name,
        "returns": returns,
        "capacity": limit("capacity", sum(case["demands"][stop] for stop in route)),
        "volume": limit("volume", sum(case["volumes"][stop] for stop in route)),
        "start": start * ("shifts" in on),
        "end": limit("shifts", now),
        "max_duration": limit("max_duration", now - start),
        "max_length": limit("max_route_length", _length(case, route, returns)),
        "fixed_cost": rng.choice([0, 50, 200]) * ("costs" in on),
        "distance_cost": rng.choice([0.5, 1, 2]) if "costs" in on else 1,
    }


def to_problem(case):
    def given(value):
        return None if value == math.inf else value

    def limits(v):
        return {
            "capacity": given(v["capacity"]),
            "capacities": {"volume": v["volume"]} if given(v["volume"]) else {},
            "shift_start": v["start"] or None,
            "shift_end": given(v["end"]),
            "max_duration": given(v["max_duration"]),
            "max_route_length": given(v["max_length"]),
            **{key: v[key] for key in ("returns", "fixed_cost", "distance_cost")},
        }

    on, vehicles = case["on"], case["vehicles"]
    if "named" in on:
        fleet = Fleet.of([Vehicle(v["name"], **limits(v)) for v in vehicles], "use_all" in on)
    else:
        fleet = Fleet(
            vehicles=len(vehicles), use_all_vehicles="use_all" in on, **limits(vehicles[0])
        )
    return Problem(
        case["points"],
        case["demands"],
        fleet,
        matrix=case["distances"] if "matrix" in on else None,
        service_times=case["services"],
        other_demands={"volume": case["volumes"]},
        windows=case["windows"] if "windows" in on else None,
        durations=case["times"] if "durations" in on else None,
        speed=case["speed"],
        clock_times=bool(case["speed"]),
        pinned=case["pinned"],
        barred=case["barred"],
    )


def _distance(case, route, returns):
    return sum(case["distances"][a][b] for a, b in pairwise([0, *route, *[0] * returns]))


def _length(case, route, returns):
    same_unit = not case["speed"] and "durations" not in case["on"]
    return _distance(case, route, returns) + same_unit * sum(case["services"][s] for s in route)


def _cost(case, route, vehicle):
    distance = _distance(case, route, vehicle["returns"])
    return vehicle["fixed_cost"] + vehicle["distance_cost"] * distance if route else 0


def _drive(case, route, vehicle, start):
    """When service begins at each stop and when the route ends, or None if it is ever late."""
    now, begins = start, []
    for before, stop in pairwise([0, *route]):
        now = max(now + case["times"][before][stop], case["windows"][stop][0])
        if now > case["windows"][stop][1] + SLACK:
            return None
        begins.append(now)
        now += case["services"][stop]
    now += case["times"][route[-1]][0] * vehicle["returns"]
    return (begins, now) if now <= vehicle["end"] + SLACK else None


def route_faults(case, route, vehicle):
    if not route:
        return ["idle"] * ("use_all" in case["on"])
    name, early, late = vehicle["name"], vehicle["start"], 1e5
    on_time = _drive(case, route, vehicle, early)
    for _ in range(45 * bool(on_time and vehicle["max_duration"] < math.inf)):
        middle = (early + late) / 2  # the latest start gives the shortest shift
        early, late = (middle, late) if _drive(case, route, vehicle, middle) else (early, middle)
    duration = on_time and _drive(case, route, vehicle, early)[1] - early
    checks = {
        "weight": sum(case["demands"][s] for s in route) <= vehicle["capacity"] + SLACK,
        "volume": sum(case["volumes"][s] for s in route) <= vehicle["volume"] + SLACK,
        "length": _length(case, route, vehicle["returns"]) <= vehicle["max_length"] + SLACK,
        "pin": all(case["pinned"].get(str(stop), name) == name for stop in route),
        "bar": all(name not in case["barred"].get(str(stop), ()) for stop in route),
        "late": on_time,
        "long": not on_time or duration <= vehicle["max_duration"] + SLACK,
    }
    return [fault for fault, holds in checks.items() if not holds]


def assert_keeps_the_rules(case, plan):
    """The plan is feasible, and all that it says of itself is true."""
    routes = [[int(stop) for stop in route.stops] for route in plan.routes]
    served = [stop for route in routes for stop in route]
    assert sorted(served + [int(s) for s in plan.unserved]) == list(range(1, len(case["points"])))
    assert all(routes)
    assert len(routes) <= len(case["vehicles"])
    assert len(routes) == len(case["vehicles"]) or "use_all" not in case["on"]
    free = {vehicle["name"]: vehicle for vehicle in case["vehicles"]}
    cost = 0
    for route, told in zip(routes, plan.routes, strict=True):
        vehicle = free.pop(told.vehicle) if "named" in case["on"] else free[""]
        assert route_faults(case, route, vehicle) == []
        assert math.isclose(told.distance, _distance(case, route, vehicle["returns"]))
        assert math.isclose(told.other_loads["volume"], sum(case["volumes"][s] for s in route))
        cost += _cost(case, route, vehicle)
        if times := told.schedule:
            begins, end = _drive(case, route, vehicle, times.start)
            assert all(map(math.isclose, [*begins, end], [*times.starts, times.end]))
            assert times.start >= vehicle["start"]
            assert end - times.start <= vehicle["max_duration"] + SLACK
    assert math.isclose(plan.cost, cost)


def brute_force(case):
    """The most stops that any plan serves, and the least cost of serving that many."""
    stops, vehicles = range(1, len(case["points"])), case["vehicles"]
    known = {}

    def cheapest(k, chosen):
        if (k, chosen) not in known:
            fitting = (r for r in permutations(chosen) if not route_faults(case, r, vehicles[k]))
            known[k, chosen] = min((_cost(case, r, vehicles[k]) for r in fitting), default=math.inf)
        return known[k, chosen]

    plans = []
    for owners in product(range(-1, len(vehicles)), repeat=len(stops)):
        shares = [tuple(s for s in stops if owners[s - 1] == k) for k in range(len(vehicles))]
        if (cost := sum(cheapest(*pair) for pair in enumerate(shares))) < math.inf:
            plans.append((owners.count(-1), cost))
    unserved, cost = min(plans, default=(len(stops) + 1, math.inf))
    return len(stops) - unserved, cost
