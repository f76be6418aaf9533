"""OR-Tools' routing solver on one piece of a plan, started from the piece's own routes."""

import datetime
import math
from itertools import pairwise
from typing import Any

from ortools.constraint_solver import pywrapcp, routing_enums_pb2
from ortools.util import optional_boolean_pb2

from hybrid_vrp.geometry import Ints
from hybrid_vrp.problem import CAPACITY_UNITS
from hybrid_vrp.search.pieces import Piece

# The other operators double the time of a descent and seldom add to it.
OPERATORS = (
    "use_relocate",
    "use_exchange",
    "use_cross",
    "use_two_opt",
    "use_or_opt",
    "use_relocate_expensive_chain",
)
HOT, COLD = 0.5, 0.02  # temperatures of the iterated search, in `Instance.scale`
MIN_SECONDS = 0.002  # a limit of 0 would end the search before it has read its start
MAX_SECONDS = 10.0  # failed rebuilds do not count as iterations, so only time could end them


def descend(piece: Piece, seconds: float) -> list[list[int]]:
    """The piece's routes after local search has found no more to gain, or the time is up."""
    model, parameters = _Model(piece), _parameters(seconds)
    model.routing.CloseModelWithParameters(parameters)
    start = model.routing.ReadAssignmentFromRoutes(model.start, True)
    if start is None:
        return piece.start
    return model.routes(model.routing.SolveFromAssignmentWithParameters(start, parameters))


def iterate(piece: Piece, iterations: int, scale: float, seconds: float) -> list[list[int]]:
    """The piece's routes after OR-Tools' iterated local search: ruin, recreate, descend."""
    if len(piece.stretches) <= 2:  # with a single stop, no rebuild ever succeeds
        return piece.start
    model, parameters = _Model(piece), _parameters(min(seconds, MAX_SECONDS))
    parameters.solution_limit = iterations
    parameters.use_iterated_local_search = True
    iterated = parameters.iterated_local_search_parameters
    ruin = iterated.ruin_recreate_parameters.ruin_strategies.add().sisr
    ruin.max_removed_sequence_size = ruin.avg_num_removed_visits = 10
    ruin.bypass_factor = 0.01
    annealing = iterated.reference_solution_acceptance_strategy.simulated_annealing
    annealing.initial_temperature, annealing.final_temperature = HOT * scale, COLD * scale

    # The iterated search takes no start, but it can be made to build one by following cheap arcs.
    routing = model.routing
    arcs: set[tuple[int, int]] = set()
    for vehicle in range(piece.num_vehicles):
        route = model.start[vehicle] if vehicle < len(model.start) else []
        arcs.update(pairwise([routing.Start(vehicle), *route, routing.End(vehicle)]))
    routing.SetFirstSolutionEvaluator(lambda source, target: int((source, target) not in arcs))
    parameters.first_solution_strategy = routing_enums_pb2.FirstSolutionStrategy.EVALUATOR_STRATEGY
    return model.routes(routing.SolveWithIteratedLocalSearch(parameters))


class _Model:
    """The routing model of a piece, with every limit."""

    def __init__(self, piece: Piece) -> None:
        self.piece = piece
        self.manager = pywrapcp.RoutingIndexManager(len(piece.costs), piece.num_vehicles, 0)
        self.routing = routing = pywrapcp.RoutingModel(self.manager)
        self.start = [[self.manager.NodeToIndex(node) for node in route] for route in piece.start]
        vehicles = range(piece.num_vehicles)

        costs = piece.costs.copy()
        if piece.use_all_vehicles:
            costs[0, 0] = 2 * len(costs) * costs.max() + 1  # staying home costs more than any plan
            for vehicle in vehicles:
                routing.SetVehicleUsedWhenEmpty(True, vehicle)
        routing.SetArcCostEvaluatorOfAllVehicles(routing.RegisterTransitMatrix(costs.tolist()))

        if piece.loads.any():
            loads = routing.RegisterUnaryTransitVector(piece.loads.tolist())
            routing.AddDimension(loads, 0, CAPACITY_UNITS, True, "load")
        if piece.lengths is not None:
            self._limit_routes("length", piece.lengths, piece.max_length)
        if piece.distances is not None:
            distance = self._limit_routes("distance", piece.distances, piece.max_distance)
            ends = [distance.CumulVar(routing.End(vehicle)) for vehicle in vehicles]
            routing.solver().Add(routing.solver().Sum(ends) <= piece.max_distance)

    def _limit_routes(self, name: str, arcs: Ints, limit: int) -> Any:
        transit = self.routing.RegisterTransitMatrix(arcs.tolist())
        self.routing.AddDimension(transit, 0, limit, True, name)
        return self.routing.GetDimensionOrDie(name)

    def routes(self, solution: Any) -> list[list[int]]:
        """The routes of a solution, or the start if OR-Tools gave none."""
        if solution is None:
            return self.piece.start
        routes = []
        for vehicle in range(self.piece.num_vehicles):
            route, index = [], self.routing.Start(vehicle)
            while not self.routing.IsEnd(index := solution.Value(self.routing.NextVar(index))):
                route.append(self.manager.IndexToNode(index))
            if route:
                routes.append(route)
        return routes


def _parameters(seconds: float) -> Any:
    parameters = pywrapcp.DefaultRoutingSearchParameters()
    operators = parameters.local_search_operators
    on, off = optional_boolean_pb2.BOOL_TRUE, optional_boolean_pb2.BOOL_FALSE
    for field in operators.DESCRIPTOR.fields:
        setattr(operators, field.name, on if field.name in OPERATORS else off)
    if seconds < math.inf:
        parameters.time_limit.FromTimedelta(datetime.timedelta(seconds=max(seconds, MIN_SECONDS)))
    return parameters
