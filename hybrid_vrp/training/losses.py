"""The paper's reward and preference loss (Pan et al., IJCAI 2025), and imitation."""

from collections.abc import Callable
from typing import Literal

import torch
from torch import Tensor
from torch.nn import functional

from hybrid_vrp.policy.decoder import Memory
from hybrid_vrp.policy.encoder import NEVER, Encoding, rows_of
from hybrid_vrp.policy.features import Batch
from hybrid_vrp.policy.network import Policy
from hybrid_vrp.training.examples import Example

Objective = Literal["bradley-terry", "thurstone", "reinforce", "released", "leaders"]

ROLLOUTS = 8  # a problem, in the preference stage
ALPHA = 0.03  # of Eq. 7
LEADERS = 2  # the best rollouts of a problem, under the objective of that name
PREFERENCE_WEIGHT = 0.5 / ALPHA  # the loss's gradient is in proportion to alpha


def along_tours(matrix: Tensor, tours: Tensor) -> Tensor:
    """The sum [B, S] of `matrix` [B, N, N] over the arcs of each tour, padding left out."""
    sources, targets = tours[..., :-1], tours[..., 1:]
    values = rows_of(matrix.flatten(1), sources * matrix.shape[1] + targets)
    return (values * (sources != targets)).sum(-1)


def arcs_missing(frequencies: Tensor, tours: Tensor) -> Tensor:
    """Eq. 3: how many of a tour's arcs a historical plan lacks, as a mean over those plans.

    `frequencies` [B, N, N] is the share of the historical plans that have each arc.
    """
    return along_tours(1 - frequencies, tours)


def reward(distances: Tensor, frequencies: Tensor, tours: Tensor, beta: float) -> Tensor:
    """Eq. 2: `-(1 - beta) * distance - beta * arc difference`."""
    return -(1 - beta) * along_tours(distances, tours) - beta * arcs_missing(frequencies, tours)


def preference_loss(
    log_likelihoods: Tensor,
    rewards: Tensor,
    alpha: float,
    log_chance: Callable[[Tensor], Tensor] = functional.logsigmoid,
    leaders: int | None = None,
) -> Tensor:
    """Eq. 7 and 9: of any two rollouts [B, S], favour the better rewarded.

    The result is the mean over all pairs of `-log_chance(alpha * (log p(better) - log p(worse)))`,
    where a tie counts as 0. The default is Bradley and Terry's model. With `leaders`, a pair also
    counts as 0 unless its better rollout is among that many best.
    """
    margin = 1e-6 * rewards.abs().amax(-1)[:, None, None]  # one plan, summed in two orders
    is_better = rewards[:, :, None] > rewards[:, None] + margin
    if leaders:
        is_better = is_better & (is_better.sum(1) < leaders)[..., None]
    gaps = log_likelihoods[:, :, None] - log_likelihoods[:, None]
    batch_size, num = rewards.shape
    losses = -log_chance(alpha * gaps) * is_better
    return losses.sum() / (batch_size * num * (num - 1) / 2)


def reinforce_loss(log_likelihoods: Tensor, rewards: Tensor) -> Tensor:
    """POMO's REINFORCE, whose baseline is the mean reward of a problem's rollouts."""
    return -((rewards - rewards.mean(-1, keepdim=True)) * log_likelihoods).mean()


def objective_loss(
    objective: Objective, log_likelihoods: Tensor, rewards: Tensor, alpha: float
) -> Tensor:
    if objective == "bradley-terry":
        return preference_loss(log_likelihoods, rewards, alpha)
    if objective == "thurstone":
        return preference_loss(log_likelihoods, rewards, alpha, torch.special.log_ndtr)
    if objective == "leaders":
        return preference_loss(log_likelihoods, rewards, alpha, leaders=LEADERS)
    loss = reinforce_loss(log_likelihoods, rewards)
    if objective == "released":
        # The authors' code adds the bare gaps, over twice as many pairs: no sigmoid, no alpha.
        loss = loss + preference_loss(log_likelihoods, rewards, 0.5, lambda gaps: gaps)
    return loss


def arc_loss(batch: Batch, encoding: Encoding, frequencies: Tensor) -> Tensor:
    """Cross-entropy, a stop, of the encoder's estimates of which arcs and zone steps are driven."""
    is_stop = batch.is_node & (batch.nodes[..., 0] == 0)
    zones = functional.one_hot(batch.zone, batch.is_zone.shape[1]).float()
    zone_steps = (zones.transpose(1, 2) @ frequencies @ zones).clamp(max=1)
    terms = (
        (encoding.arc_logits, frequencies.gather(2, batch.neighbours), batch.is_arc),
        (encoding.start_logits, frequencies[:, 0], is_stop),
        (encoding.zone_logits, zone_steps, encoding.zone_logits > NEVER / 2),
    )
    losses = [
        functional.binary_cross_entropy_with_logits(logits, truth, counted.float(), reduction="sum")
        for logits, truth, counted in terms
    ]
    return torch.stack(losses).sum() / is_stop.sum()


def imitation_loss(policy: Policy, example: Example, encoding: Encoding, memory: Memory) -> Tensor:
    """The surprise, a node, at the arcs that were driven and at each move of the target plan."""
    moves = policy.score(memory, example.tours[:, None]).sum() / example.batch.is_node.sum()
    return arc_loss(example.batch, encoding, example.frequencies) - moves


def example_loss(
    policy: Policy, example: Example, preference: bool, generator: torch.Generator | None = None
) -> Tensor:
    batch = example.batch
    encoding, memory = policy.encode(batch)
    if not preference:
        return imitation_loss(policy, example, encoding, memory)
    # Preferences sharpen a policy, so with a history imitation goes on beside them: costs need
    # probabilities that are true to the planners. For distance only the best rollout counts.
    if example.beta:
        anchor = imitation_loss(policy, example, encoding, memory)
    else:
        anchor = arc_loss(batch, encoding, example.frequencies)
    starts = policy.first_moves(memory, ROLLOUTS, distinct=not example.beta)
    tours = policy.rollout(memory, starts, temperature=1.0, generator=generator).tours
    rewards = reward(batch.distances, example.frequencies, tours, example.beta)
    log_likelihoods = policy.score(memory, tours)[..., 1:].sum(-1)  # the first move is forced
    return anchor + PREFERENCE_WEIGHT * preference_loss(log_likelihoods, rewards, ALPHA)
