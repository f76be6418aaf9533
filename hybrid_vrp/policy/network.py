"""The policy: an encoder and a decoder, run step by step to make plans or all at once to score."""

import math
import time
from dataclasses import dataclass
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn

from hybrid_vrp.errors import InputError
from hybrid_vrp.policy.decoder import Decoder, Memory
from hybrid_vrp.policy.encoder import NEVER, Encoder
from hybrid_vrp.policy.features import AnyBatch
from hybrid_vrp.policy.pomo import PomoDecoder, PomoEncoder, PomoMemory
from hybrid_vrp.policy.state import State, advance, replay

AnyMemory = Memory | PomoMemory


@dataclass(frozen=True)
class NetworkConfig:
    """A network's size. A `blind` one is the paper's: it has no arcs and reads no history."""

    width: int = 64
    arc_width: int = 32
    heads: int = 4
    layers: int = 4
    blind: bool = False


PAPER_NETWORK = NetworkConfig(width=128, arc_width=0, heads=8, layers=6, blind=True)


class Rollouts(NamedTuple):
    tours: Tensor  # [B, S, T]: walks from the depot, padded with it
    probabilities: Tensor | None  # [B, N, N]: of each move from each node, mean over rollouts


class Policy(nn.Module):
    encoder: nn.Module
    decoder: Any  # each encoder has its own, with a memory of its own type

    def __init__(self, config: NetworkConfig) -> None:
        super().__init__()
        self.config = config
        if config.blind:
            self.encoder = PomoEncoder(config.width, config.heads, config.layers)
            self.decoder = PomoDecoder(config.width, config.heads)
        else:
            self.encoder = Encoder(config.width, config.arc_width, config.heads, config.layers)
            self.decoder = Decoder(config.width, config.arc_width, config.heads)

    @classmethod
    def untrained(cls, config: NetworkConfig | None = None, seed: int = 0) -> "Policy":
        with torch.random.fork_rng(devices=[]):
            torch.default_generator.manual_seed(seed)
            return cls(config or NetworkConfig())

    @property
    def device(self) -> torch.device:
        return self.decoder.combine.weight.device

    def encode(self, batch: AnyBatch) -> tuple[Any, Any]:
        """What the encoder makes of a batch, and the decoder's memory of that."""
        encoding = self.encoder(batch)
        return encoding, self.decoder.remember(batch, encoding)

    def score(self, memory: AnyMemory, tours: Tensor) -> Tensor:
        """The log-probability [B, S, T - 1] of each move of `tours`; 0 for a forbidden one."""
        logits = self.decoder(memory, replay(memory.batch, tours[..., :-1]))
        chosen = logits.log_softmax(-1).gather(2, tours[..., 1:].flatten(1)[..., None])
        return (chosen * (chosen > NEVER / 2)).view_as(tours[..., 1:])

    @torch.no_grad()
    def first_moves(self, memory: AnyMemory, num: int, distinct: bool) -> Tensor:
        """Each rollout's first stop [B, S]: POMO's distinct starts, likeliest first and round
        again when they run out, or else starts in proportion to the policy's own distribution."""
        logits = self.decoder(memory, _start(memory.batch, 1))[:, 0]
        ranks = torch.arange(num, device=logits.device).expand(len(logits), -1)
        if distinct:
            num_allowed = (logits > NEVER / 2).sum(-1, keepdim=True).clamp(min=1)
            return logits.argsort(descending=True, stable=True).gather(1, ranks % num_allowed)
        return _quantiles(logits.softmax(-1), (ranks + 0.5) / num)

    @torch.no_grad()
    def rollout(
        self,
        memory: AnyMemory,
        first_moves: Tensor,
        *,
        temperature: float = 0.0,
        generator: torch.Generator | None = None,
        with_probabilities: bool = False,
        deadline: float = math.inf,
    ) -> Rollouts:
        """Build one plan from each first move: greedily, or sampled if `temperature` is above 0.

        At `deadline`, by `time.perf_counter`, the plans are returned unfinished. The loop never
        waits for a GPU, so there it takes the most steps that a plan can need: two a stop.
        """
        batch, size = memory.batch, memory.batch.is_node.shape[1]
        state, num = _start(batch, first_moves.shape[1]), first_moves.shape[1]
        sums = torch.zeros_like(batch.distances) if with_probabilities else None
        if temperature:
            # Drawn on the CPU and shared by the problems, so that a seed means the same on every
            # device and in every batch.
            draws = torch.rand(2 * size, 1, num, 1, generator=generator)
            draws = draws.to(first_moves.device, non_blocking=True)
        tour, move = [state.current], first_moves
        for step in range(2 * (size - 1)):
            if step or sums is not None:
                logits = self.decoder(memory, state)
                if temperature or sums is not None:
                    chances = (logits / (temperature or 1.0)).softmax(-1)
            if sums is not None:
                sums.scatter_add_(1, state.current[..., None].expand_as(chances), chances)
            if step:
                move = (
                    _quantiles(chances, draws[step])[..., 0] if temperature else logits.argmax(-1)
                )
            state = advance(batch, state, move)
            tour.append(move)
            if move.is_cpu and step >= size - 1 and not (state.stops_left + move).any():
                break
            if time.perf_counter() > deadline:
                break
        if sums is not None:
            sums[:, 0, 0] = 0  # finished plans wait at the depot
        return Rollouts(torch.stack(tour, dim=-1), None if sums is None else sums / num)


def choose_device(name: str) -> torch.device:
    if name not in ("auto", "cpu", "cuda"):
        raise InputError(f'device must be auto, cpu or cuda, not "{name}".')
    has_gpu = name != "cpu" and torch.cuda.is_available()
    if name == "cuda" and not has_gpu:
        raise InputError("device is cuda, but PyTorch finds no CUDA device here.")
    return torch.device("cuda" if has_gpu else "cpu")


def _start(batch: AnyBatch, num: int) -> State:
    return replay(batch, batch.load_units.new_zeros(len(batch.load_units), num, 1))


def _quantiles(chances: Tensor, levels: Tensor) -> Tensor:
    """The entry at each level in [0, 1) of the distribution; never one that has no chance."""
    sums = chances.cumsum(-1)
    found = torch.searchsorted(sums, levels * (1 - 1e-6) * sums[..., -1:], right=True)
    return found.clamp_(max=sums.shape[-1] - 1)  # past the end only if a chance is NaN
