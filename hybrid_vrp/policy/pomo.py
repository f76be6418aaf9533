"""The network that Pan et al. (IJCAI 2025) train: POMO's, which sees places and demands only."""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from hybrid_vrp.policy.decoder import LOGIT_CLIP
from hybrid_vrp.policy.encoder import NEVER, mlp, rows_of, split_heads
from hybrid_vrp.policy.features import PlainBatch
from hybrid_vrp.policy.state import Masks, State, allowed_moves, masks_for
from hybrid_vrp.problem import CAPACITY_UNITS

MAX_FOLDED_NODES = 48  # folded tables take a time in the square of the nodes at each step


class InstanceNorm(nn.Module):
    """Normalises each channel over the nodes of its own problem."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.weight, self.bias = nn.Parameter(torch.ones(width)), nn.Parameter(torch.zeros(width))

    def forward(self, nodes: Tensor) -> Tensor:
        # With nodes first, this is a batch norm over B * width channels, whose kernel is
        # several times faster than instance norm's on few nodes.
        weight, bias = self.weight.repeat(nodes.shape[1]), self.bias.repeat(nodes.shape[1])
        normed = functional.batch_norm(nodes.flatten(1), None, None, weight, bias, training=True)
        return normed.view_as(nodes)


class PomoLayer(nn.Module):
    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self.heads = heads
        self.project = nn.Linear(width, 3 * width, bias=False)
        self.combine = nn.Linear(width, width)
        self.feed_forward = mlp(width, 4 * width, width)
        self.norms = nn.ModuleList(InstanceNorm(width) for _ in range(2))

    def forward(self, nodes: Tensor) -> Tensor:
        """From and to [N, B, width]."""
        heads = self.project(nodes).unflatten(-1, (3, self.heads, -1)).permute(2, 1, 3, 0, 4)
        # On a CPU, attention among few nodes is far slower in bfloat16.
        with torch.autocast("cpu", enabled=False):
            seen = functional.scaled_dot_product_attention(*heads.float().unbind())
        seen = seen.permute(2, 0, 1, 3).flatten(2).to(heads.dtype)
        nodes = self.norms[0](nodes.to(heads.dtype) + self.combine(seen))
        return self.norms[1](nodes + self.feed_forward(nodes))


class PomoEncoder(nn.Module):
    def __init__(self, width: int, heads: int, layers: int) -> None:
        super().__init__()
        self.depot, self.stop = nn.Linear(2, width), nn.Linear(3, width)
        self.layers = nn.Sequential(*(PomoLayer(width, heads) for _ in range(layers)))

    def forward(self, batch: PlainBatch) -> Tensor:
        """Embeddings [B, N, width]."""
        demands = (batch.load_units / CAPACITY_UNITS)[..., None]
        inputs = torch.cat([batch.points, demands], dim=-1).transpose(0, 1)
        with torch.autocast(inputs.device.type, enabled=False):  # bfloat16 would merge near stops
            nodes = torch.cat([self.depot(inputs[:1, :, :2]), self.stop(inputs[1:])])
        return self.layers(nodes).transpose(0, 1).contiguous()


class Tables(NamedTuple):
    """The decoder's linear maps, multiplied out for each problem.

    A state is then one column: its current node one-hot, its room, and its forbidden nodes.
    """

    scores: Tensor  # [B, N * heads, N + 1 + N]: from a state to the glimpse's attention
    logits: Tensor  # [B, N, N * heads]: from that attention to the pointer's


class PomoMemory(NamedTuple):
    batch: PlainBatch
    masks: Masks
    nodes: Tensor  # [B, N, width]
    queries: Tensor
    keys: Tensor  # [B, heads, N, width / heads]
    values: Tensor
    tables: Tables | None

    @property
    def chances(self) -> Tensor:
        """This network says nothing of an arc before the rollouts."""
        return torch.zeros_like(self.batch.distances)


class PomoDecoder(nn.Module):
    """A glimpse at the allowed nodes from the current one and the room left, then a pointer."""

    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self.heads = heads
        self.project = nn.Linear(width, 3 * width, bias=False)
        self.room = nn.Linear(1, width, bias=False)
        nn.init.uniform_(self.room.weight, -(width**-0.5), width**-0.5)  # one column of the query's
        self.combine = nn.Linear(width, width)

    def remember(self, batch: PlainBatch, nodes: Tensor) -> PomoMemory:
        queries, keys, values = self.project(nodes).chunk(3, -1)
        keys, values = (split_heads(x, self.heads).contiguous() for x in (keys, values))
        pointers = nodes / nodes.shape[-1] ** 0.5
        memory = PomoMemory(batch, masks_for(batch), pointers, queries, keys, values, None)
        fold = nodes.shape[1] <= MAX_FOLDED_NODES
        return memory._replace(tables=self._fold(memory)) if fold else memory

    def _fold(self, memory: PomoMemory) -> Tables:
        num, heads, size, head_width = memory.keys.shape
        room = self.room.weight.T.expand(num, 1, -1).to(memory.queries.dtype)
        queries = split_heads(torch.cat([memory.queries, room], dim=1), heads)
        scores = (memory.keys @ queries.mT / head_width**0.5).transpose(1, 2)
        never = NEVER * torch.eye(size, dtype=scores.dtype, device=scores.device)
        scores = torch.cat([scores, never[:, None].expand(num, -1, heads, -1)], dim=-1)
        logits = split_heads(memory.nodes @ self.combine.weight, heads) @ memory.values.mT
        # Each head's attention sums to 1, so the heads can share the bias among them.
        logits = logits + (memory.nodes @ self.combine.bias[:, None] / heads)[:, None]
        return Tables(scores.flatten(1, 2), logits.permute(0, 2, 3, 1).flatten(2))

    def forward(self, memory: PomoMemory, state: State) -> Tensor:
        """Logits [B, S, N] of the next move; NEVER where it is not allowed."""
        forbidden = ~allowed_moves(memory.batch, state, memory.masks)
        room = (1 - state.load / CAPACITY_UNITS)[..., None]
        if memory.tables is None:
            query = split_heads(
                rows_of(memory.queries, state.current) + self.room(room), self.heads
            )
            glimpse = functional.scaled_dot_product_attention(
                query, memory.keys, memory.values, ~forbidden[:, None]
            )
            logits = self.combine(glimpse.transpose(1, 2).flatten(2)) @ memory.nodes.mT
        else:
            size = forbidden.shape[-1]
            states = memory.tables.scores.new_zeros(*forbidden.shape[:2], 2 * size + 1)
            states.scatter_(2, state.current[..., None], 1.0)
            states[..., size : size + 1], states[..., size + 1 :] = room, forbidden
            scores = memory.tables.scores @ states.mT
            attention = scores.view(len(scores), size, -1).softmax(1, dtype=scores.dtype)
            logits = (memory.tables.logits @ attention.view_as(scores)).mT.contiguous()
        return (NEVER * forbidden).add_(logits.float().tanh(), alpha=LOGIT_CLIP)
