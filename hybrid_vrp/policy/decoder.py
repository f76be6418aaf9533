"""The half of the network that runs at every step: the probability of each next move."""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from hybrid_vrp.policy.encoder import NEVER, Encoding, mlp, rows_of, split_heads
from hybrid_vrp.policy.features import FEATURES, Batch
from hybrid_vrp.policy.state import Masks, State, allowed_moves, masks_for
from hybrid_vrp.problem import CAPACITY_UNITS

LOGIT_CLIP = 10.0
SHORTLIST = 8  # the likeliest moves, which get a second look
CONTEXT_FEATURES = 12
MOVE_FEATURES = 23
_SAME_ROUTE, _ORDER = (FEATURES["arc"].index(f"stop_{name}") for name in ("same_route", "order"))


class Memory(NamedTuple):
    """What the decoder needs of a batch, worked out before the first step."""

    batch: Batch
    masks: Masks
    bias: Tensor  # [B, N, N]
    chances: Tensor  # [B, N, N]: the encoder's own estimate that each arc is driven
    queries: Tensor  # [B, N, width], for a node as the current one
    first_queries: Tensor  # and as the first of its route
    keys: Tensor  # [B, heads, N, width / heads]
    values: Tensor
    pointers: Tensor  # [B, width, N]
    candidates: Tensor  # [B, N, arc width]
    facts: Tensor  # [B, N, 5]: x, y, distance to the depot, share of a vehicle, size of the zone
    ties: Tensor  # [B, N, 5, K]: how each node depends on each of its neighbours
    zones: Tensor  # [B, N, Z], one-hot
    mean_demand: Tensor  # [B, 1]


def arc_chances(batch: Batch, encoding: Encoding) -> Tensor:
    """The encoder's estimate [B, N, N] that each arc is driven, before any rollout."""
    listed = encoding.arc_logits.detach().sigmoid() * batch.is_arc
    chances = torch.zeros_like(batch.distances).scatter(2, batch.neighbours, listed)
    chances[:, 0, 1:] = (encoding.start_logits.detach().sigmoid() * batch.is_node)[:, 1:]
    return chances


class Decoder(nn.Module):
    """POMO's glimpse and pointer, plus the bias on each arc and a closer look at the best moves."""

    def __init__(self, width: int, arc_width: int, heads: int) -> None:
        super().__init__()
        self.heads = heads
        self.project = nn.Linear(width, 5 * width, bias=False)
        self.candidate = nn.Linear(width, arc_width, bias=False)
        self.context = nn.Linear(CONTEXT_FEATURES, width)
        self.combine = nn.Linear(width, width)
        self.feed_forward = mlp(width, width, width)
        self.to_moves = nn.Linear(width, arc_width)
        self.move = nn.Linear(MOVE_FEATURES, arc_width, bias=False)
        self.rivals = nn.Linear(arc_width, arc_width, bias=False)
        self.refine = nn.Linear(arc_width, arc_width)
        self.judge = nn.Linear(arc_width, 1)

    def remember(self, batch: Batch, encoding: Encoding) -> Memory:
        queries, first_queries, keys, values, pointers = self.project(encoding.nodes).chunk(5, -1)
        chances = arc_chances(batch, encoding)
        ties = (
            chances.transpose(1, 2).gather(2, batch.neighbours),
            chances.gather(2, batch.neighbours),
            0.5 * batch.arcs[..., FEATURES["arc"].index("near_from")],
            0.5 * (-batch.arcs[..., _ORDER]).clamp(min=0),
            0.3 * batch.arcs[..., _SAME_ROUTE],
        )
        zones = functional.one_hot(batch.zone, batch.is_zone.shape[1]) * batch.is_node[..., None]
        demands = batch.load_units / CAPACITY_UNITS
        zone_sizes = zones.sum(1).gather(1, batch.zone)
        facts = (*batch.points.unbind(-1), batch.distances[:, :, 0], demands, zone_sizes)
        return Memory(
            batch,
            masks_for(batch),
            encoding.bias,
            chances,
            queries.contiguous(),
            first_queries.contiguous(),
            split_heads(keys, self.heads).contiguous(),
            split_heads(values, self.heads).contiguous(),
            pointers.transpose(1, 2) / (pointers.shape[-1] ** 0.5 * LOGIT_CLIP),
            self.candidate(encoding.nodes),
            torch.stack(facts, dim=-1),
            torch.stack(ties, dim=2) * batch.is_arc[:, :, None],
            zones.float(),
            (demands.sum(-1) / (batch.is_node.sum(-1) - 1))[:, None] + 1e-3,
        )

    def forward(self, memory: Memory, state: State) -> Tensor:
        """Logits [B, S, N] of the next move; NEVER where it is not allowed."""
        allowed = allowed_moves(memory.batch, state, memory.masks)
        mask = (~allowed).float().mul_(NEVER)
        open_in_zone = _open_in_zone(memory, state)
        query = rows_of(memory.queries, state.current) + rows_of(memory.first_queries, state.first)
        query = query + self.context(_context(memory, state, open_in_zone))
        glimpse = functional.scaled_dot_product_attention(
            split_heads(query, self.heads), memory.keys, memory.values, mask[:, None]
        )
        query = query + self.combine(glimpse.transpose(1, 2).flatten(2))
        query = query + self.feed_forward(query)
        logits = rows_of(memory.bias, state.current) + mask
        logits.add_((query @ memory.pointers).tanh_(), alpha=LOGIT_CLIP)

        best, moves = logits.detach().topk(min(SHORTLIST, logits.shape[-1]))
        hidden = self.move(_move_features(memory, state, moves, best, open_in_zone))
        hidden = hidden + rows_of(memory.candidates, moves)
        hidden += self.to_moves(query)[:, :, None]
        hidden = hidden.relu_() * (best > NEVER / 2)[..., None]
        hidden = self.refine(hidden) + self.rivals(hidden.mean(2, keepdim=True))
        return logits.scatter_add(2, moves, 3 * self.judge(hidden.relu_()).squeeze(-1).float())


def _open_in_zone(memory: Memory, state: State) -> Tensor:
    """How many stops [B, S, Z] are still open in each zone."""
    if memory.zones.shape[-1] == 2:
        return state.stops_left[..., None].expand(-1, -1, 2).float()
    return state.is_open.float() @ memory.zones


def _context(memory: Memory, state: State, open_in_zone: Tensor) -> Tensor:
    batch = memory.batch
    _, _, radius, _, zone_size = rows_of(memory.facts, state.current).unbind(-1)
    room, demand_left = 1 - state.load / CAPACITY_UNITS, state.demand_left / CAPACITY_UNITS
    stops_of_room = (room.clamp(min=0) / memory.mean_demand).log1p()
    spare = (batch.vehicles - state.routes_closed - 1).clamp(min=0)
    zone_left = open_in_zone.gather(2, batch.zone.gather(1, state.current)[..., None])[..., 0]
    columns = (
        2 * room - 1,
        stops_of_room.clamp(max=4) / 2,
        radius.log1p() / 2,
        state.route_size.log1p() / 2,
        state.stops_left.clamp(max=60).log1p() / 3,
        (demand_left - room).clamp(-1, 3) / 2,
        (spare - demand_left + room).clamp(-1, 3) / 2,
        (spare + 1) / (state.stops_left + 1).maximum(spare + 1) * (batch.use_all_vehicles * 3),
        1 / (spare + 1),
        zone_left / zone_size,
        1 / (zone_left + 1),
        (state.length + radius) / batch.length_limit,
    )
    return torch.stack(columns, dim=-1).clamp(-3, 3)


def _move_features(
    memory: Memory, state: State, moves: Tensor, logits: Tensor, open_in_zone: Tensor
) -> Tensor:
    """What each shortlisted move [B, S, L] would do to the plan."""
    batch, size = memory.batch, memory.bias.shape[1]
    places = torch.stack([state.current, state.previous, state.first], dim=-1)
    here, before, first = rows_of(memory.facts, places)[:, :, None].unbind(3)
    there = rows_of(memory.facts, moves)
    radius, demand, zone_size = there[..., 2], there[..., 3], there[..., 4]
    arc = (state.current[..., None] * size + moves).flatten(1)
    length = batch.distances.flatten(1).gather(1, arc).view_as(moves)
    is_allowed = logits > NEVER / 2
    shortest = length.masked_fill(~is_allowed, 1e9).amin(-1, keepdim=True)
    room = 1 - (state.load / CAPACITY_UNITS)[..., None] - demand
    stops_of_room = room.clamp(min=0) / memory.mean_demand[..., None]

    neighbours = rows_of(batch.neighbours, moves).flatten(2)
    ties = rows_of(memory.ties, moves)  # [B, S, L, 5, K]
    is_open = state.is_open.gather(2, neighbours).view(*moves.shape, -1, 1).float()
    in_route = state.in_route.gather(2, neighbours).view(*moves.shape, -1)
    zone = batch.zone.gather(1, moves.flatten(1)).view_as(moves)
    zone_left = open_in_zone.gather(2, zone)

    step = there - here
    columns = (
        (logits - logits[..., :1]).clamp(min=-12) / 4,
        2 * memory.chances.flatten(1).gather(1, arc).view_as(moves),
        moves == 0,
        (length + 0.1).log() / 2,
        ((length + 0.2) / (shortest + 0.2)).log(),
        step[..., 2] / (length + 0.1),
        (step[..., 2] / 2).asinh() / 2,
        (radius / (stops_of_room + 1)).log1p(),
        2 * demand,
        2 * room - 1,
        stops_of_room.log1p().clamp(max=4) / 2,
        (-3 * stops_of_room).exp(),
        *_angle(here - before, step),
        _angle(first, there)[1] * (radius / 2).log1p(),
        (ties[..., 4, :] * in_route).sum(-1),
        zone == batch.zone.gather(1, state.current)[..., None],
        zone_left / zone_size,
    )
    open_ties = (ties * is_open.transpose(-1, -2)).sum(-1)
    return torch.cat([torch.stack(columns, dim=-1), 2 * open_ties], dim=-1).clamp_(-4, 4)


def _angle(a: Tensor, b: Tensor) -> tuple[Tensor, Tensor]:
    """Cosine and sine of the turn from vector `a` to vector `b`."""
    dot = a[..., 0] * b[..., 0] + a[..., 1] * b[..., 1]
    cross = a[..., 0] * b[..., 1] - a[..., 1] * b[..., 0]
    scale = (dot * dot + cross * cross + 1e-6).rsqrt()
    return dot * scale, cross * scale
