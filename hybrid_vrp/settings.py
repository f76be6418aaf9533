"""The settings that solving and training share."""

import math
from dataclasses import dataclass
from numbers import Integral

from hybrid_vrp.errors import InputError

LEAST_PROBABILITY = 1e-4  # of any arc, so that none is forbidden


@dataclass(frozen=True)
class CostSettings:
    """How probabilities become costs.

    Attributes
    ----------
    beta
        The weight of the penalties against distance, from 0 to 1.
    shape
        The exponent `l` in the penalty `(1 - p**l) / l`. At 1 the search minimises the expected
        arc difference; towards 0 it maximises the likelihood of the whole plan.
    rollout_weight
        The rollouts' share in an arc's probability. The rest is the encoder's own estimate.
    """

    beta: float = 0.97
    shape: float = 0.5
    rollout_weight: float = 0.4

    def __post_init__(self) -> None:
        for name in ("beta", "rollout_weight"):
            if not 0 <= getattr(self, name) <= 1:
                raise InputError(f"{name} must be from 0 to 1, not {getattr(self, name)}.")
        if not 0 < self.shape <= 1:
            raise InputError(f"shape must be above 0 and at most 1, not {self.shape}.")


def check_time_limit_and_seed(time_limit: float | None, seed: int) -> None:
    if time_limit is not None and not 0 < time_limit < math.inf:
        raise InputError(f"the time limit must be above 0 seconds, not {time_limit}.")
    if not (isinstance(seed, Integral) and 0 <= seed < 2**62):
        raise InputError(f"seed must be a whole number from 0 to 2^62, not {seed}.")
