"""Plans under construction, and the moves that keep them within the fleet's limits."""

from typing import NamedTuple

import torch
from torch import Tensor

from hybrid_vrp.policy.encoder import rows_of
from hybrid_vrp.policy.features import NO_VEHICLE_LIMIT, AnyBatch
from hybrid_vrp.problem import CAPACITY_UNITS

LENGTH_SLACK = 1 + 1e-6  # for sums in single precision; the exact check comes afterwards


class State(NamedTuple):
    """S partial plans for each of B problems. Tensors are [B, S] unless marked."""

    is_open: Tensor  # [B, S, N]: the stops still to visit
    in_route: Tensor  # [B, S, N]: the stops on the route under way
    current: Tensor
    previous: Tensor
    first: Tensor  # of the route under way
    load: Tensor
    length: Tensor
    route_size: Tensor
    routes_closed: Tensor
    stops_left: Tensor
    demand_left: Tensor


class Masks(NamedTuple):
    """Which limits apply to any problem of a batch. Asked once, as asking stalls a GPU."""

    fleet: bool
    length: bool


def masks_for(batch: AnyBatch) -> Masks:
    limits = (batch.vehicles < NO_VEHICLE_LIMIT, batch.length_limit.isfinite())
    return Masks(*(bool(limit.any()) for limit in limits))


def replay(batch: AnyBatch, tours: Tensor) -> State:
    """The state at every step of `tours` [B, S, T], as S * T states a problem."""
    size, steps = batch.is_node.shape[1], torch.arange(tours.shape[-1], device=tours.device)
    at_stop = tours > 0
    previous = tours.roll(1, -1) * (steps > 0)
    route_start = (steps * ~at_stop).cummax(-1).values
    visited_at = torch.full((*tours.shape[:2], size), len(steps), device=tours.device)
    visited_at = visited_at.scatter(2, tours, steps * at_stop) * batch.is_node[:, None]
    visited_at[..., 0] = 0
    is_open = visited_at[:, :, None] > steps[:, None]

    def along_route(values: Tensor) -> Tensor:
        sums = values.cumsum(-1)
        return sums - sums.gather(-1, route_start)

    demands = rows_of(batch.load_units, tours)
    legs = rows_of(batch.distances.flatten(1), previous * size + tours)
    states = (
        is_open,
        ~is_open & (visited_at[:, :, None] > route_start[..., None]),
        tours,
        previous,
        tours.gather(-1, (route_start + 1).clamp(max=len(steps) - 1)) * at_stop,
        along_route(demands),
        along_route((legs + rows_of(batch.service, tours)).double()).float(),
        steps - route_start,
        (~at_stop & (previous > 0)).cumsum(-1),
        batch.is_node.sum(-1)[:, None, None] - 1 - at_stop.cumsum(-1),
        batch.load_units.sum(-1)[:, None, None] - demands.cumsum(-1),
    )
    return State(*(tensor.flatten(1, 2) for tensor in states))


def advance(batch: AnyBatch, state: State, move: Tensor) -> State:
    """The state after each plan drives to the node in `move` [B, S]."""
    at_stop = move > 0
    demand = batch.load_units.gather(1, move)
    leg = batch.distances.flatten(1).gather(1, state.current * batch.is_node.shape[1] + move)
    return State(
        state.is_open.scatter(2, move[..., None], False),
        state.in_route.scatter(2, move[..., None], True) & at_stop[..., None],
        move,
        state.current,
        torch.where(state.current > 0, state.first, move) * at_stop,
        (state.load + demand) * at_stop,
        (state.length + leg + batch.service.gather(1, move)) * at_stop,
        (state.route_size + 1) * at_stop,
        state.routes_closed + (~at_stop & (state.current > 0)),
        state.stops_left - at_stop.long(),
        state.demand_left - demand,
    )


def allowed_moves(batch: AnyBatch, state: State, masks: Masks) -> Tensor:
    """Which nodes [B, S, N] each plan may drive to next. There is always at least one.

    Capacity is kept exactly. The fleet's size is kept as far as one step can see: a plan that
    has packed itself into a corner goes on with more routes, and fails the feasibility check.
    """
    demands, room = batch.load_units[:, None], (CAPACITY_UNITS - state.load)[..., None]
    under_way = state.current > 0
    stops = state.is_open & (demands <= room)
    if masks.length:
        onward = (batch.service + batch.distances[:, :, 0])[:, None]
        length = state.length[..., None] + rows_of(batch.distances, state.current) + onward
        stops &= length <= batch.length_limit[..., None] * LENGTH_SLACK
    may_return = under_way
    if masks.fleet:
        spare = batch.vehicles - state.routes_closed - 1  # vehicles after the one under way
        shortfall = state.demand_left - spare * CAPACITY_UNITS  # what this one must still take
        smallest = demands.masked_fill(~state.is_open, CAPACITY_UNITS).amin(-1, keepdim=True)
        strands_room = (demands > room - smallest) & (demands < shortfall[..., None])
        stops = _prefer(stops & ~strands_room, stops)
        one_each = batch.use_all_vehicles & under_way & (state.stops_left <= spare)
        stops &= ~one_each[..., None]
        may_return = under_way & (spare > 0) & (shortfall <= 0)
    # From the depot a plan must move on, even to a stop that breaks a limit.
    stuck = ~stops.any(-1)
    stops |= state.is_open & (stuck & ~under_way)[..., None]
    stops[..., 0] = may_return | (stuck & under_way) | (state.stops_left == 0)
    return stops


def _prefer(better: Tensor, fallback: Tensor) -> Tensor:
    return better | (fallback & ~better.any(-1, keepdim=True))
