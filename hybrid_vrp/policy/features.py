"""A problem and its evidence as the tensors that the network reads."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple, TypeVar

import numpy as np
import torch
from torch import Tensor

from hybrid_vrp.evidence import ARC_EVIDENCE, STOP_EVIDENCE, Evidence
from hybrid_vrp.evidence.recall import ARC_DAY_FEATURES, STOP_DAY_FEATURES
from hybrid_vrp.evidence.zones import ZONE_PAIR_FEATURES
from hybrid_vrp.geometry import Floats
from hybrid_vrp.problem import Problem

NUM_SYMMETRIES = 8
NO_VEHICLE_LIMIT = 2**20  # times CAPACITY_UNITS, this still fits in an int64

_NODE = ("is_depot", "x", "y", "radius", "reach", "spacing", "demand", "demand_to_mean")
_FLEET = ("has_capacity", "route_size", "has_limit", "is_exact", "fleet_use", "stops_a_vehicle")
_ARC = (
    "to_depot",
    "length",
    "length_from",
    "length_to",
    "near_from",
    "near_to",
    "rank",
    "asymmetry",
    "outward",
    "sideways",
    "saving",
    "joint_demand",
    "same_zone",
)
_ZONE_PAIR = (
    "gap",
    "gap_above_least",
    "mean_gap",
    "mean_gap_above_least",
    "from_depot",
    "to_depot",
    "num_zones",
    "size_from",
    "size_to",
)

# Every input by name. A model file records them, so that weights never meet other inputs.
FEATURES = {
    "node": (*_NODE, *_FLEET, *STOP_EVIDENCE),
    "arc": (*_ARC, *ARC_EVIDENCE),
    "stop_day": STOP_DAY_FEATURES,
    "arc_day": ARC_DAY_FEATURES,
    "zone_pair": (*_ZONE_PAIR, *ZONE_PAIR_FEATURES),
}
SCALING = {"lengths": "the median spacing of the day's stops", "loads": "a vehicle's capacity"}
PLAIN_FEATURES = {"node": ("x", "y", "demand")}
PLAIN_SCALING = {"lengths": "half the extent of the problem", "loads": "a vehicle's capacity"}


class Batch(NamedTuple):
    """Problems padded to one size: B problems, N nodes, K neighbours, M days, Z zones.

    Lengths are in units of the problem's usual spacing of stops.
    """

    is_node: Tensor  # [B, N], false for padding
    nodes: Tensor  # [B, N, node features]
    neighbours: Tensor  # [B, N, K]
    is_arc: Tensor  # [B, N, K]
    reverse: Tensor  # [B, N, K]: the opposite arc's place in its row, or K if it is not listed
    arcs: Tensor  # [B, N, K, arc features]
    stop_days: Tensor  # [B, N, M, stop-day features]
    arc_days: Tensor  # [B, N, M, K, arc-day features]
    zone: Tensor  # [B, N]
    is_zone: Tensor  # [B, Z]
    zone_pairs: Tensor  # [B, Z, Z, zone-pair features]
    zone_sides: Tensor  # [B, N, Z, 2]: how far a node is from a zone, among its own zone's nodes
    points: Tensor  # [B, N, 2]
    distances: Tensor  # [B, N, N]
    load_units: Tensor  # [B, N]
    service: Tensor  # [B, N]
    length_limit: Tensor  # [B, 1]
    vehicles: Tensor  # [B, 1]
    use_all_vehicles: Tensor  # [B, 1]

    def to(self, device: torch.device) -> "Batch":
        return Batch(*(tensor.to(device) for tensor in self))


class PlainBatch(NamedTuple):
    """Problems of one size with no evidence: all that the paper's network and the masks read."""

    is_node: Tensor
    points: Tensor  # within the square from -1 to 1
    distances: Tensor
    load_units: Tensor
    service: Tensor
    length_limit: Tensor
    vehicles: Tensor
    use_all_vehicles: Tensor

    def to(self, device: torch.device) -> "PlainBatch":
        return PlainBatch(*(tensor.to(device) for tensor in self))


AnyBatch = Batch | PlainBatch
SomeBatch = TypeVar("SomeBatch", Batch, PlainBatch)


def in_square(points: Floats) -> tuple[Floats, Floats]:
    """Points [..., N, 2] centred and scaled to just fit from -1 to 1, and that unit of length."""
    low, high = points.min(-2, keepdims=True), points.max(-2, keepdims=True)
    unit = (high - low).max(-1, keepdims=True) / 2
    unit[unit == 0] = 1
    return (points - (low + high) / 2) / unit, unit


def describe_plainly(problem: Problem, symmetry: int = 0) -> PlainBatch:
    points, unit = in_square(turned(problem.points, symmetry))
    arrays = (np.ones(problem.num_nodes, dtype=bool), points, problem.distance_matrix() / unit)
    return PlainBatch(*_tensors((*arrays, *_limits(problem, unit.item()))))


def describe(problem: Problem, evidence: Evidence, symmetry: int = 0) -> Batch:
    """One problem as a batch of one, seen under one of the eight symmetries of the square."""
    unit = float(np.median(evidence.spacing[1:]))
    distances, spacing = evidence.distances / unit, evidence.spacing / unit
    points = turned(problem.points - problem.points[0], symmetry)
    points *= distances[0].sum() / (np.hypot(*points.T).sum() or 1.0)
    demands = np.minimum(problem.demands / (problem.fleet.capacity or np.inf), 1.5)
    neighbours, zone = evidence.neighbours, evidence.zones.of_node
    rows = np.arange(problem.num_nodes)[:, None]
    place = np.full(distances.shape, neighbours.shape[1], dtype=np.int8)
    place[rows[1:], neighbours[1:]] = np.arange(neighbours.shape[1])
    zone_pairs, zone_sides = _zone_features(distances, zone)
    own_nodes = _node_features(problem, points, distances, spacing, demands)
    own_arcs = _arc_features(points, distances, spacing, demands, zone, neighbours)
    arrays = (
        np.ones(problem.num_nodes, dtype=bool),
        np.concatenate([own_nodes, evidence.stops], axis=-1),
        neighbours,
        neighbours != rows,
        place[neighbours, rows].astype(np.int64),
        np.concatenate([own_arcs, evidence.arcs], axis=-1),
        evidence.recall.days,
        evidence.recall.arcs,
        zone,
        np.ones(len(zone_pairs), dtype=bool),
        np.concatenate([zone_pairs, evidence.zones.pairs], axis=-1),
        zone_sides,
        points,
        distances,
    )
    return Batch(*_tensors((*arrays, *_limits(problem, unit))))


def _limits(problem: Problem, unit: float) -> tuple[np.ndarray, ...]:
    return (
        problem.load_units,
        problem.service_times / unit,
        np.array([problem.length_limit / unit]),
        np.array([min(problem.fleet.vehicles or NO_VEHICLE_LIMIT, NO_VEHICLE_LIMIT)]),
        np.array([bool(problem.fleet.use_all_vehicles)]),
    )


def _tensors(arrays: Iterable[np.ndarray]) -> Iterator[Tensor]:
    singles = (a.astype(np.float32) if a.dtype == np.float64 else a for a in arrays)
    return (torch.from_numpy(array)[None] for array in singles)


def pad_and_join(tensors: Sequence[Tensor]) -> Tensor:
    """Join along the first axis, with zeros to fill every other axis to the longest."""
    shape = np.max([tensor.shape[1:] for tensor in tensors], axis=0).tolist()
    joined = tensors[0].new_zeros(sum(len(tensor) for tensor in tensors), *shape)
    for tensor, part in zip(tensors, joined.split([len(t) for t in tensors]), strict=True):
        part[tuple(map(slice, tensor.shape))] = tensor
    return joined


def collate(batches: Sequence[SomeBatch]) -> SomeBatch:
    if len(batches) == 1:
        return batches[0]
    return type(batches[0])(*map(pad_and_join, zip(*batches, strict=True)))


def turned(points: Floats, symmetry: int) -> Floats:
    signs = (1 - 2 * (symmetry & 1), 1 - (symmetry & 2))
    return (points[..., ::-1] if symmetry & 4 else points) * signs


def _node_features(
    problem: Problem, points: Floats, distances: Floats, spacing: Floats, demands: Floats
) -> Floats:
    fleet, total = problem.fleet, float(demands.sum())
    radius = (distances[0] + distances[:, 0]) / 2
    mean_radius = radius[1:].mean() + 1e-9
    columns = (
        np.arange(len(points)) == 0,
        *np.arcsinh(points / mean_radius).T,
        np.log1p(radius / mean_radius),
        np.log1p(radius / spacing) / 2,
        np.log(spacing).clip(max=4) / 2,
        2 * demands,
        np.log1p(demands * problem.num_stops / (total + 1e-9)),
        fleet.capacity is not None,
        np.log(min(problem.num_stops / max(total, 1), 100)) / 2,
        fleet.vehicles is not None,
        fleet.use_all_vehicles,
        min(total / (fleet.vehicles or np.inf), 1.5) ** 4,
        np.log1p(problem.num_stops / (fleet.vehicles or np.inf)) / 3,
    )
    return np.stack(np.broadcast_arrays(*columns), axis=-1)


def _arc_features(
    points: Floats,
    distances: Floats,
    spacing: Floats,
    demands: Floats,
    zone: np.ndarray,
    j: np.ndarray,
) -> Floats:
    i = np.arange(len(points))[:, None]
    length, back = distances[i, j], distances[j, i]
    step, middle = points[j] - points[i], points[j] + points[i]
    norms = np.hypot(step[..., 0], step[..., 1]) * np.hypot(middle[..., 0], middle[..., 1]) + 1e-9
    via_depot = distances[i, 0] + distances[0, j]
    columns = (
        j == 0,
        np.log(length + 0.1) / 2,
        np.log(length / spacing[i] + 0.1),
        np.log(length / spacing[j] + 0.1),
        2 * np.exp(-length / spacing[i]),
        2 * np.exp(-length / spacing[j]),
        2 / (1 + (length[:, None, 1:] < length[:, :, None]).sum(axis=-1)),
        (length - back) / (length + back + 0.1),
        (step[..., 0] * middle[..., 0] + step[..., 1] * middle[..., 1]) / norms,
        (step[..., 1] * middle[..., 0] - step[..., 0] * middle[..., 1]) / norms,
        (1 - length / (via_depot + 1e-9)).clip(min=-1),
        demands[i] + demands[j],
        (zone[i] == zone[j]) & (zone.max() > 1),
    )
    return np.stack(np.broadcast_arrays(*columns), axis=-1)


def _zone_features(distances: Floats, zone: np.ndarray) -> tuple[Floats, Floats]:
    """The gaps between zones, and which side of its own zone each node lies on."""
    sizes = np.bincount(zone)
    order, starts = np.argsort(zone, kind="stable"), np.cumsum(sizes) - sizes
    to_zone = np.minimum.reduceat(distances[:, order], starts, axis=1)
    gaps = np.minimum.reduceat(to_zone[order], starts)
    above = to_zone - gaps[zone]
    mean_above = (np.add.reduceat(above[order], starts) / sizes[:, None])[zone] + 0.1
    sides = np.stack([np.tanh(above / mean_above - 1), np.exp(-3 * above / mean_above)], axis=-1)
    is_depot = np.arange(len(sizes)) == 0
    mean_gaps = np.add.reduceat(to_zone[order], starts) / sizes[:, None]

    def above_least(logs: Floats) -> Floats:
        others = np.where(np.eye(len(sizes), dtype=bool) | is_depot, np.inf, logs)
        return (logs - others.min(axis=1, keepdims=True)).clip(-3, 3)

    columns = (
        np.log1p(gaps) / 2,
        above_least(np.log1p(gaps)),
        np.log1p(mean_gaps) / 2,
        above_least(np.log1p(mean_gaps)),
        is_depot[:, None],
        is_depot,
        np.log(len(sizes)) / 3,
        np.log(sizes[:, None]) / 3,
        np.log(sizes) / 3,
    )
    return np.stack(np.broadcast_arrays(*columns), axis=-1), sides
