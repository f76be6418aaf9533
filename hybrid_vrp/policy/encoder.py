"""The half of the network that runs once a problem: node embeddings and the bias on each arc."""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from hybrid_vrp.evidence.recall import FULL
from hybrid_vrp.policy.features import FEATURES, Batch

NEVER = -1e4  # a logit whose probability is 0, and which keeps gradients finite
DAY_HEADS = 4
ZONE_ROUNDS = 5
_EXACT = slice(0, FEATURES["arc_day"].index("both_near"))
_NEAR = slice(_EXACT.stop, None)


class Encoding(NamedTuple):
    nodes: Tensor  # [B, N, width]
    bias: Tensor  # [B, N, N], added to the logit of each move
    arc_logits: Tensor  # [B, N, K]: will the planners drive from a stop to its neighbour?
    start_logits: Tensor  # [B, N]: and from the depot to a stop?
    zone_logits: Tensor  # [B, Z, Z]: and from one zone to another?


def mlp(inputs: int, hidden: int, outputs: int) -> nn.Sequential:
    return nn.Sequential(nn.Linear(inputs, hidden), nn.ReLU(True), nn.Linear(hidden, outputs))


def rows_of(table: Tensor, index: Tensor) -> Tensor:
    """Each problem's own rows: `table` [B, N, ...] at `index` [B, ...]."""
    rows = table.flatten(0, 1).index_select(0, _flat(index, table.shape[1]))
    return rows.view(*index.shape, *table.shape[2:])


def _flat(index: Tensor, size: int) -> Tensor:
    offsets = torch.arange(0, len(index) * size, size, device=index.device)
    return (index.flatten(1) + offsets[:, None]).flatten()


def split_heads(x: Tensor, heads: int) -> Tensor:
    return x.unflatten(-1, (heads, -1)).transpose(1, 2)


class DayAttention(nn.Module):
    """Weighs each stop's recalled days, and averages what they say of its arcs."""

    def __init__(self, width: int, arc_width: int) -> None:
        super().__init__()
        num_day, num_arc = len(FEATURES["stop_day"]), len(FEATURES["arc_day"])
        self.day = nn.Linear(num_day, arc_width)
        self.stop = nn.Linear(width + num_day, arc_width)
        self.score = nn.Sequential(nn.ReLU(), mlp(arc_width, arc_width, DAY_HEADS))
        self.to_nodes = nn.Linear(DAY_HEADS * num_day, width)
        self.to_arcs = nn.Linear(2 * DAY_HEADS * num_arc, arc_width)

    def forward(self, batch: Batch, nodes: Tensor) -> tuple[Tensor, Tensor]:
        recalled = batch.stop_days[..., :1] > 0
        days = batch.stop_days * recalled
        usual = days.sum(2) / recalled.sum(2).clamp(min=1)
        stop = self.stop(torch.cat([nodes, usual], dim=-1))
        scores = 4 * self.score(self.day(days) + stop[:, :, None])  # sharp weights come quickly
        weights = scores.masked_fill(~recalled, NEVER).transpose(2, 3).softmax(-1)  # [B, N, H, M]
        said = (weights / FULL) @ batch.arc_days.flatten(3).to(days.dtype)
        said = said.unflatten(-1, batch.arc_days.shape[3:]).transpose(2, 3)  # [B, N, K, H, F]
        # Each kind of evidence leads with the weight of the days that could show it.
        shares = [said[..., kind] / (said[..., kind][..., :1] + 0.1) for kind in (_EXACT, _NEAR)]
        arcs = self.to_arcs(2 * torch.cat([said, *shares], dim=-1).flatten(3))
        return self.to_nodes((weights @ days).flatten(2)), arcs


class ZoneOrder(nn.Module):
    """Predicts which zone follows which, so that a route can cross each zone the right way.

    Each round carries what is known of one step, its direction above all, one zone further.
    """

    def __init__(self, width: int) -> None:
        super().__init__()
        self.embed = mlp(len(FEATURES["zone_pair"]), width, width)
        self.score = nn.Linear(width, 1)
        self.update = mlp(width + 13, width, width)
        self.opposite = nn.Linear(width, width, bias=False)

    def forward(self, batch: Batch) -> Tensor:
        num_zones = batch.is_zone.shape[1]
        if num_zones == 2:
            return torch.full_like(batch.zone_pairs[..., 0], NEVER)
        other = ~torch.eye(num_zones, dtype=torch.bool, device=batch.zone.device)
        is_pair = batch.is_zone[:, :, None] & batch.is_zone[:, None] & other
        pairs = self.embed(2 * batch.zone_pairs)
        pairs = pairs + self.opposite(pairs.relu()).transpose(1, 2)
        for _ in range(ZONE_ROUNDS):
            logits = self._logits(pairs, is_pair)
            chance = logits.sigmoid()
            leaving, entering = chance.sum(2, keepdim=True), chance.sum(1, keepdim=True)
            two_steps = chance @ chance
            forward = (
                chance,
                logits.softmax(2) * is_pair,
                logits.softmax(1) * is_pair,
                leaving - chance,
                entering - chance,
                two_steps,
            )
            contest = torch.stack(forward, dim=-1)
            three_back = (two_steps @ chance).transpose(1, 2)[..., None]
            contest = torch.cat([contest, contest.transpose(1, 2), three_back], dim=-1)
            pairs = pairs + self.update(torch.cat([pairs, 3 * contest.clamp(max=2)], dim=-1))
        return self._logits(pairs, is_pair)

    def _logits(self, pairs: Tensor, is_pair: Tensor) -> Tensor:
        return (self.score(pairs).squeeze(-1) - 3).masked_fill(~is_pair, NEVER)


class NodeLayer(nn.Module):
    """POMO's encoder layer: attention among all nodes, then a feed-forward block."""

    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self.heads = heads
        self.project = nn.Sequential(nn.LayerNorm(width), nn.Linear(width, 3 * width, bias=False))
        self.combine = nn.Linear(width, width)
        self.feed_forward = nn.Sequential(nn.LayerNorm(width), mlp(width, 2 * width, width))

    def forward(self, nodes: Tensor, is_node: Tensor) -> Tensor:
        query, key, value = (split_heads(x, self.heads) for x in self.project(nodes).chunk(3, -1))
        seen = functional.scaled_dot_product_attention(query, key, value, is_node[:, None, None])
        nodes = nodes + self.combine(seen.transpose(1, 2).flatten(2))
        return nodes + self.feed_forward(nodes)


class ArcLayer(nn.Module):
    """Lets the arcs at a stop compete, since one arc leaves it and one arrives."""

    def __init__(self, width: int, arc_width: int, heads: int) -> None:
        super().__init__()
        self.score = nn.Linear(arc_width, 1)
        self.to_nodes = nn.Linear(2 * arc_width + 1, width)
        self.nodes = NodeLayer(width, heads)
        self.ends = nn.Sequential(nn.LayerNorm(width), nn.Linear(width, 2 * arc_width))
        self.own = nn.Linear(arc_width, arc_width, bias=False)
        self.opposite = nn.Linear(arc_width, arc_width, bias=False)
        self.share = nn.Parameter(torch.randn(arc_width))
        self.out = nn.Linear(arc_width, arc_width)

    def forward(
        self, batch: Batch, nodes: Tensor, arcs: Tensor, opposites: Tensor
    ) -> tuple[Tensor, Tensor]:
        logits = self.score(arcs).squeeze(-1).masked_fill(~batch.is_arc, NEVER)
        shares = (logits.softmax(-1) * batch.is_arc)[..., None].to(arcs.dtype)
        weighted = shares * arcs
        # The depot takes any number of arcs, so their sum would grow with the problem.
        is_stop = 1 - batch.nodes[..., :1]
        arriving = [_sum_at_targets(batch, values) * is_stop for values in (weighted, shares)]
        nodes = nodes + self.to_nodes(torch.cat([weighted.sum(2), *arriving], dim=-1))
        nodes = self.nodes(nodes, batch.is_node)
        source, target = self.ends(nodes).chunk(2, dim=-1)
        hidden = rows_of(self.opposite(arcs).flatten(1, 2), opposites) + self.own(arcs)
        hidden += rows_of(target, batch.neighbours)
        hidden += source[:, :, None]
        hidden.addcmul_(shares, self.share)
        return nodes, arcs + self.out(hidden.relu_())


def _sum_at_targets(batch: Batch, values: Tensor) -> Tensor:
    size = values.shape[1]
    sums = values.new_zeros(len(values) * size, values.shape[-1])
    sums = sums.index_add(0, _flat(batch.neighbours, size), values.flatten(0, 2))
    return sums.unflatten(0, (-1, size))


class Encoder(nn.Module):
    def __init__(self, width: int, arc_width: int, heads: int, layers: int) -> None:
        super().__init__()
        self.embed_nodes = mlp(len(FEATURES["node"]), width, width)
        self.embed_arcs = nn.Linear(len(FEATURES["arc"]), arc_width)
        self.days = DayAttention(width, arc_width)
        self.zones = ZoneOrder(arc_width)
        self.zones_to_nodes = nn.Linear(4, width, bias=False)
        self.zones_to_arcs = nn.Linear(7, arc_width, bias=False)
        self.layers = nn.ModuleList(ArcLayer(width, arc_width, heads) for _ in range(layers))
        self.norm = nn.LayerNorm(width)
        self.arc_head = mlp(arc_width, arc_width, 2)
        self.start_head = mlp(width + arc_width, width, 2)
        # Weights of log distance, zone order and a constant, for the arcs to non-neighbours.
        self.far = nn.Parameter(torch.tensor([-1.5, 1.0, -1.0]))

    def forward(self, batch: Batch) -> Encoding:
        nodes, arcs = self.embed_nodes(batch.nodes), self.embed_arcs(batch.arcs)
        if batch.stop_days.shape[2]:
            node_evidence, arc_evidence = self.days(batch, nodes)
            nodes, arcs = nodes + node_evidence, arcs + arc_evidence
        zone_logits = self.zones(batch).float()
        bias = self.far[0] * batch.distances.log1p() + self.far[2]
        if zone_logits.shape[1] > 2:
            node_order, arc_order, bonus = self._zone_order(batch, zone_logits.sigmoid())
            nodes, arcs, bias = nodes + node_order, arcs + arc_order, bias + self.far[1] * bonus

        width = batch.neighbours.shape[-1]
        # An arc whose opposite is not listed gets one from the depot's row, which holds none.
        opposites = (batch.neighbours * width + batch.reverse) * (batch.reverse < width)
        for layer in self.layers:
            nodes, arcs = layer(batch, nodes, arcs, opposites)
        nodes = self.norm(nodes)
        arc_logits, arc_bias = self.arc_head(arcs).float().unbind(-1)
        starts = self.start_head(torch.cat([nodes, arcs[:, :, 0]], dim=-1)).float()
        start_logits, start_bias = starts.unbind(-1)
        arc_logits, start_logits = 2 * arc_logits - 2.5, 2 * start_logits - 2
        bias = bias.scatter(2, batch.neighbours, arc_bias + arc_logits + 2.5)
        bias = torch.cat([(start_bias + start_logits)[:, None], bias[:, 1:]], dim=1)
        return Encoding(nodes, bias, arc_logits, start_logits, zone_logits)

    def _zone_order(self, batch: Batch, follows: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """What the order of zones adds to nodes, to listed arcs, and to all arcs' logits."""
        follows = follows * (batch.is_zone.sum(-1) > 2)[:, None, None]
        ahead, behind = rows_of(follows, batch.zone), rows_of(follows.transpose(1, 2), batch.zone)
        sides = [
            (side[..., None] * batch.zone_sides).sum(2) / side.sum(-1, keepdim=True).clamp(min=1)
            for side in (ahead, behind)
        ]
        side = torch.cat(sides, dim=-1)
        target_zone = rows_of(batch.zone, batch.neighbours)
        chance = torch.stack([ahead.gather(2, target_zone), behind.gather(2, target_zone)], -1)
        progress = rows_of(side, batch.neighbours) - side[:, :, None]
        arcs = torch.cat([chance, (chance[..., :1] + 1e-4).sqrt(), progress], dim=-1)
        bonus = ahead.gather(2, batch.zone[:, None].expand_as(batch.distances))
        return self.zones_to_nodes(2 * side), self.zones_to_arcs(2 * arcs), (20 * bonus).log1p()
