"""Other solvers on our problems, each used as its own documentation advises."""

import math
import time
from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from hybrid_vrp.errors import InfeasibleError, InputError
from hybrid_vrp.fleet import Vehicle
from hybrid_vrp.geometry import Floats, Ints
from hybrid_vrp.problem import Problem

UNLIMITED = 2**44
FINE_SCALE = 1000  # as in PyVRP's "exact" rounding
SPARE_VEHICLES = 1.3  # OR-Tools needs a number of vehicles, and each one slows it

# Node numbers by route, and the name of each route's vehicle.
Found = tuple[list[list[int]], list[str]]
# Is told the cost of each better plan, as it is found.
Report = Callable[[float], None]


class Kind(NamedTuple):
    """Vehicles that differ in nothing but their names."""

    capacities: tuple[int, ...]
    fixed_cost: int
    distance_cost: int
    start: int
    end: int
    max_duration: int
    max_distance: int


class Whole(NamedTuple):
    """A problem in the integers that the peers need, rounded so that their plans stay feasible."""

    distances: Ints
    durations: Ints | None
    demands: Ints  # [nodes, loads]
    service_times: Ints
    windows: Ints
    kinds: dict[Kind, list[str]]
    cost_scale: float


def in_whole_numbers(problem: Problem) -> Whole:
    fleet, nodes = problem.fleet, np.arange(problem.num_nodes)
    lengths_are_times = bool(problem.service_lengths.any()) and any(
        kind.max_route_length for kind in fleet.kinds
    )
    for name, present in {
        "using all vehicles": fleet.use_all_vehicles,
        "open routes": not all(kind.returns for kind in fleet.kinds),
        "pinned or barred stops": problem.pinned or problem.barred,
        "windows together with a limit on length": lengths_are_times and problem.time_limited,
    }.items():
        if present:
            raise InputError(f"the peers are not set up for {name}")
    distances = problem.distance_matrix()
    timed = problem.time_limited or lengths_are_times
    durations = problem.travel_times(nodes[:, None], nodes) if timed else None
    demands = np.array([load.demands for load in problem.loads]).reshape(-1, len(nodes)).T
    times = [durations, problem.service_times] if durations is not None else []
    scale = _scale([distances, demands, *times], distances.max())
    price = _scale([np.array([kind.distance_cost for kind in fleet.kinds])], 1)

    def up(values: ArrayLike) -> Ints:
        return np.ceil(np.multiply(values, scale) - 1e-6).astype(np.int64)

    def down(limit: float | None) -> int:
        return int(min((math.inf if limit is None else limit) * scale + 1e-6, UNLIMITED))

    def whole(number: int, vehicle: Vehicle) -> Kind:
        start, end = problem.shift(vehicle)
        return Kind(
            tuple(down(load.capacities[number]) for load in problem.loads),
            round(vehicle.fixed_cost * scale * price),
            round(vehicle.distance_cost * price),
            int(up(start)),
            down(end),
            down(vehicle.max_route_length if lengths_are_times else vehicle.max_duration),
            down(None if lengths_are_times else vehicle.max_route_length),
        )

    kinds: dict[Kind, list[str]] = {}
    for number, vehicle in enumerate(fleet.kinds):
        count = 1 if fleet.named else fleet.vehicles or problem.num_stops
        kinds.setdefault(whole(number, vehicle), []).extend([vehicle.name] * count)
    opens, closes = problem.time_windows.T
    return Whole(
        up(distances),
        None if durations is None else up(durations),
        up(demands),
        up(problem.service_times * timed),
        np.column_stack([up(opens), np.maximum(up(opens), list(map(down, closes)))]),
        kinds,
        scale * price,
    )


def _scale(arrays: Iterable[Floats], size: float) -> int:
    """1 or 10 if that makes all the numbers whole; else fine enough for numbers of this size."""
    for scale in (1, 10):
        if all(
            np.abs(each * scale - np.rint(each * scale)).max(initial=0) < 1e-6 for each in arrays
        ):
            return scale
    return FINE_SCALE * max(1, round(100 / (size or 1)))


def pyvrp_routes(problem: Problem, deadline: float, seed: int, report: Report) -> Found:
    """PyVRP with its default parameters."""
    import pyvrp

    whole = in_whole_numbers(problem)
    no_limit = np.iinfo(np.int64).max  # by which PyVRP knows that it can skip a constraint

    def limit(value: int) -> int:
        return no_limit if value == UNLIMITED else value

    places = np.zeros((problem.num_nodes, 2))  # PyVRP reads coordinates only to draw them
    stops = zip(*(each.tolist() for each in whole[2:5]), strict=True)
    clients = [
        pyvrp.Client(node, demands, [], service, opens, limit(closes))
        for node, (demands, service, (opens, closes)) in enumerate(stops)
    ]
    vehicle_types = [
        pyvrp.VehicleType(
            len(names),
            list(kind.capacities),
            fixed_cost=kind.fixed_cost,
            tw_early=kind.start,
            tw_late=limit(kind.end),
            shift_duration=limit(kind.max_duration),
            max_distance=limit(kind.max_distance),
            unit_distance_cost=kind.distance_cost,
        )
        for kind, names in whole.kinds.items()
    ]
    data = pyvrp.ProblemData(
        [pyvrp.Location(*place) for place in places.tolist()],
        clients[1:],
        [pyvrp.Depot(0)],
        vehicle_types,
        [whole.distances],
        [whole.distances if whole.durations is None else whole.durations],
    )

    def stop(best_cost: float) -> bool:
        if best_cost < no_limit:
            report(best_cost / whole.cost_scale)
        return time.perf_counter() >= deadline

    best = pyvrp.solve(data, stop, seed % 2**32, collect_stats=False).best
    if not best.is_feasible():
        raise InfeasibleError("PyVRP found no feasible plan")
    free = list(map(iter, whole.kinds.values()))
    routes = [[step.idx + 1 for step in route if step.is_client()] for route in best.routes()]
    return routes, [next(free[route.vehicle_type()]) for route in best.routes()]


def ortools_routes(problem: Problem, deadline: float, seed: int, report: Report) -> Found:
    """OR-Tools' documented recipe: cheapest arcs, then guided local search. It has no seed."""
    from ortools.constraint_solver import pywrapcp, routing_enums_pb2

    whole = in_whole_numbers(problem)
    fleet = [(kind, name) for kind, names in whole.kinds.items() for name in names]
    if not (
        problem.fleet.vehicles or whole.durations is not None or problem.fleet.max_route_length
    ):
        loads = whole.demands.sum(axis=0) / np.maximum(fleet[0][0].capacities, 1)
        fleet = fleet[: math.ceil(SPARE_VEHICLES * loads.max(initial=0)) + 3]
    kinds = [kind for kind, _ in fleet]
    manager = pywrapcp.RoutingIndexManager(problem.num_nodes, len(fleet), 0)
    model = pywrapcp.RoutingModel(manager)

    def arcs(matrix: Ints) -> int:
        return model.RegisterTransitMatrix(matrix.tolist())

    costs = {price: arcs(price * whole.distances) for price in {k.distance_cost for k in kinds}}
    for vehicle, kind in enumerate(kinds):
        model.SetArcCostEvaluatorOfVehicle(costs[kind.distance_cost], vehicle)
        model.SetFixedCostOfVehicle(kind.fixed_cost, vehicle)
    for load, demands in enumerate(whole.demands.T.tolist()):
        held = [kind.capacities[load] for kind in kinds]
        demand = model.RegisterUnaryTransitVector(demands)
        model.AddDimensionWithVehicleCapacity(demand, 0, held, True, f"load {load}")
    if min(longest := [kind.max_distance for kind in kinds]) < UNLIMITED:
        model.AddDimensionWithVehicleCapacity(arcs(whole.distances), 0, longest, True, "distance")
    if whole.durations is not None:
        legs = arcs(whole.durations + whole.service_times[:, None])
        model.AddDimensionWithVehicleCapacity(
            legs, UNLIMITED, [k.end for k in kinds], False, "time"
        )
        clock = model.GetDimensionOrDie("time")
        for node, window in enumerate(whole.windows[1:].tolist(), start=1):
            clock.CumulVar(manager.NodeToIndex(node)).SetRange(*window)
        for vehicle, kind in enumerate(kinds):
            clock.CumulVar(model.Start(vehicle)).SetMin(kind.start)
            if kind.max_duration < UNLIMITED:
                clock.SetSpanUpperBoundForVehicle(kind.max_duration, vehicle)
    model.AddAtSolutionCallback(lambda: report(model.CostVar().Min() / whole.cost_scale))

    options = pywrapcp.DefaultRoutingSearchParameters()
    options.first_solution_strategy = routing_enums_pb2.FirstSolutionStrategy.PATH_CHEAPEST_ARC
    options.local_search_metaheuristic = (
        routing_enums_pb2.LocalSearchMetaheuristic.GUIDED_LOCAL_SEARCH
    )
    options.time_limit.FromMilliseconds(max(round(1000 * (deadline - time.perf_counter())), 1))
    solution = model.SolveWithParameters(options)
    if solution is None:
        raise InfeasibleError("OR-Tools found no feasible plan")
    routes, vehicles = [], []
    for vehicle, (_, name) in enumerate(fleet):
        route, index = [], model.Start(vehicle)
        while not model.IsEnd(index := solution.Value(model.NextVar(index))):
            route.append(manager.IndexToNode(index))
        if route:
            routes.append(route)
            vehicles.append(name)
    return routes, vehicles


class Peer(NamedTuple):
    module: str
    solve: Callable[[Problem, float, int, Report], Found]
    seeded: bool


PEERS = {
    "pyvrp": Peer("pyvrp", pyvrp_routes, seeded=True),
    "ortools": Peer("ortools.constraint_solver.pywrapcp", ortools_routes, seeded=False),
}
