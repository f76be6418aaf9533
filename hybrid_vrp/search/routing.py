"""OR-Tools' routing solver on one piece of a plan, started from the piece's own routes."""

import datetime
import math
from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
from ortools.constraint_solver import pywrapcp, routing_enums_pb2
from ortools.util import optional_boolean_pb2

from hybrid_vrp.geometry import Floats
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
DESCENT_OPERATORS = (*OPERATORS, "use_make_active")  # a rebuild serves missing stops by itself
HOT, COLD = 0.5, 0.02  # temperatures of the iterated search, in `Piece.scale`
MIN_SECONDS = 0.002  # a limit of 0 would end the search before it has read its start
MAX_SECONDS = 60.0  # failed rebuilds do not count as iterations, so only time could end them
# Times and lengths become integers, with this many units to the largest limit. Amounts are rounded
# down and limits up, so a feasible start stays feasible. The caller checks what comes back.
UNITS = 2**30

Routes = list[list[int]]


def descend(piece: Piece, start: Routes, seconds: float) -> Routes:
    """The routes after local search has found no more to gain, or the time is up."""
    model, parameters = _Model(piece, start), _parameters(DESCENT_OPERATORS, seconds)
    model.routing.CloseModelWithParameters(parameters)
    assignment = model.routing.ReadAssignmentFromRoutes(model.indices, True)
    if assignment is None:
        return start
    return model.routes(model.routing.SolveFromAssignmentWithParameters(assignment, parameters))


def iterate(
    piece: Piece, start: Routes, iterations: int, seconds: float, descends: bool = True
) -> Routes:
    """The routes after OR-Tools' iterated local search: ruin, recreate and perhaps descend."""
    if sum(map(len, start)) < 2:  # with a single stop, no rebuild ever succeeds
        return descend(piece, start, seconds)
    # A rebuild that may leave stops out never fails, so it cannot stall a counted search.
    model = _Model(piece, start, optional=seconds == math.inf)
    parameters = _parameters(OPERATORS, min(seconds, MAX_SECONDS))
    parameters.solution_limit = iterations
    parameters.use_iterated_local_search = True
    iterated = parameters.iterated_local_search_parameters
    iterated.improve_perturbed_solution = descends
    ruin = iterated.ruin_recreate_parameters.ruin_strategies.add().sisr
    ruin.max_removed_sequence_size = ruin.avg_num_removed_visits = 10
    ruin.bypass_factor = 0.01
    annealing = iterated.reference_solution_acceptance_strategy.simulated_annealing
    annealing.initial_temperature = HOT * piece.scale
    annealing.final_temperature = COLD * piece.scale

    # The iterated search takes no start, but it can be made to build one by following cheap arcs.
    routing = model.routing
    unwanted = np.ones((routing.Size() + len(start),) * 2, dtype=np.int8)
    for vehicle, route in enumerate(model.indices):
        unwanted[[routing.Start(vehicle), *route], [*route, routing.End(vehicle)]] = 0
    routing.SetFirstSolutionEvaluator(unwanted.item)  # a Python function would swallow Ctrl-C
    parameters.first_solution_strategy = routing_enums_pb2.FirstSolutionStrategy.EVALUATOR_STRATEGY
    return model.routes(routing.SolveWithIteratedLocalSearch(parameters))


class _Model:
    """The routing model of a piece, with every limit.

    Nodes may be left out, at their price, if they are `optional` or if the start lacks any.
    """

    def __init__(self, piece: Piece, start: Routes, optional: bool = False) -> None:
        self.piece, self.start = piece, start
        self.manager = pywrapcp.RoutingIndexManager(len(piece.costs) - 1, len(start), 0)
        self.routing = pywrapcp.RoutingModel(self.manager)
        self.stops = {
            node: self.manager.NodeToIndex(node) for node in range(1, len(piece.costs) - 1)
        }
        self.indices = [[self.stops[node] for node in route] for route in start]
        self._add_costs()
        self._add_visits(optional or sum(map(len, start)) < len(self.stops))
        self._limit_loads()
        self._limit_lengths()
        if len(piece.times):
            self._limit_times()

    def _register(self, table: Floats, last_node: int) -> int:
        """All routes end at the depot here, so an open one takes the open end's arcs for it."""
        arcs = table[:-1, :-1].copy()
        arcs[1:, 0] = table[1:-1, last_node]
        return int(self.routing.RegisterTransitMatrix(arcs.astype(np.int64).tolist()))

    def _add_costs(self) -> None:
        piece, routing = self.piece, self.routing

        @cache
        def evaluator(twin: int) -> int:
            vehicle = piece.vehicles[twin]
            costs = piece.costs + vehicle["surcharge"] * piece.distances
            costs += np.nan_to_num(piece.visits[twin], posinf=0)
            costs[0, 0] = piece.idle_price
            return self._register(np.rint(np.maximum(costs, 0)), vehicle["last_node"])

        for number, vehicle in enumerate(piece.vehicles):
            routing.SetArcCostEvaluatorOfVehicle(evaluator(vehicle["twin"]), number)
            routing.SetFixedCostOfVehicle(round(vehicle["fixed_cost"]), number)
            routing.SetVehicleUsedWhenEmpty(piece.idle_price > 0, number)

    def _add_visits(self, optional: bool) -> None:
        allowed = self.piece.visits < np.inf
        for node, index in self.stops.items():
            if optional:
                self.routing.AddDisjunction([index], round(self.piece.omissions[node]))
            if not allowed[:, node].all():
                able = np.flatnonzero(allowed[:, node]).tolist()
                self.routing.VehicleVar(index).SetValues([-1, *able])

    def _limit_loads(self) -> None:
        columns = zip(self.piece.loads[:-1].T, self.piece.capacities.T, strict=True)
        for number, (loads, capacities) in enumerate(columns):
            transit = self.routing.RegisterUnaryTransitVector(loads.tolist())
            limits = np.minimum(capacities, loads.sum()).tolist()
            self.routing.AddDimensionWithVehicleCapacity(transit, 0, limits, True, f"load {number}")

    def _limit_lengths(self) -> None:
        piece, routing = self.piece, self.routing
        if (limits := piece.vehicles["max_length"]).min() < np.inf:
            lengths = piece.distances + piece.service_lengths[:, None]
            self._dimension("length", lengths, limits, _unit(limits))
        if piece.max_distance < np.inf:
            limits = np.full(len(self.start), piece.max_distance)
            distance = self._dimension("distance", piece.distances, limits, _unit(limits))
            ends = [distance.CumulVar(routing.End(vehicle)) for vehicle in range(len(limits))]
            routing.solver().Add(routing.solver().Sum(ends) <= _up(limits[0], _unit(limits)))

    def _limit_times(self) -> None:
        piece, routing, vehicles = self.piece, self.routing, self.piece.vehicles
        unit = _unit(piece.windows, vehicles["start"], vehicles["end"], vehicles["max_duration"])
        # A vehicle whose shift the depot's window leaves nothing of can still stay home.
        ends = np.maximum(vehicles["end"], vehicles["start"])
        time = self._dimension("time", piece.times, ends, unit, waits=True)
        for node, index in self.stops.items():
            opens, closes = piece.windows[node]
            time.CumulVar(index).SetRange(int(opens / unit), _up(closes, unit))
        for number, vehicle in enumerate(vehicles):
            time.CumulVar(routing.Start(number)).SetMin(int(vehicle["start"] / unit))
            if vehicle["max_duration"] < np.inf:
                time.SetSpanUpperBoundForVehicle(_up(vehicle["max_duration"], unit), number)

    def _dimension(
        self, name: str, table: Floats, limits: Floats, unit: float, waits: bool = False
    ) -> Any:
        amounts = np.minimum(table / unit, 2 * UNITS)
        transit: Callable[[int], int] = cache(lambda node: self._register(amounts, node))
        self.routing.AddDimensionWithVehicleTransitAndCapacity(
            [transit(node) for node in self.piece.vehicles["last_node"]],
            UNITS * waits,
            [_up(limit, unit) for limit in limits],
            not waits,
            name,
        )
        return self.routing.GetDimensionOrDie(name)

    def routes(self, solution: Any) -> Routes:
        """The routes of a solution, or the start if OR-Tools gave none."""
        if solution is None:
            return self.start
        routes: Routes = [[] for _ in self.start]
        for vehicle, route in enumerate(routes):
            index = self.routing.Start(vehicle)
            while not self.routing.IsEnd(index := solution.Value(self.routing.NextVar(index))):
                route.append(self.manager.IndexToNode(index))
        return routes


def _unit(*limits: Floats) -> float:
    return float(max(values[values < np.inf].max(initial=0) for values in limits) or 1) / UNITS


def _up(limit: float, unit: float) -> int:
    return math.ceil(min(limit / unit + 1, 2**14 * UNITS))


def _parameters(operators: tuple[str, ...], seconds: float) -> Any:
    parameters = pywrapcp.DefaultRoutingSearchParameters()
    switches = parameters.local_search_operators
    on, off = optional_boolean_pb2.BOOL_TRUE, optional_boolean_pb2.BOOL_FALSE
    for field in switches.DESCRIPTOR.fields:
        setattr(switches, field.name, on if field.name in operators else off)
    if seconds < math.inf:
        parameters.time_limit.FromTimedelta(datetime.timedelta(seconds=max(seconds, MIN_SECONDS)))
    return parameters
