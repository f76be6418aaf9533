"""The two counts of arc difference: the paper's Eq. 3, and the one in its released code."""

from typing import NamedTuple

import numpy as np
import torch

from hybrid_vrp.geometry import Floats, Ints
from hybrid_vrp.simulation.paper import Instances
from hybrid_vrp.training.losses import arcs_missing


class Scores(NamedTuple):
    """Each instance's arc difference, under either count and either pick of the start."""

    eq3_blind: Floats
    eq3_by_history: Floats
    released_blind: Floats
    released_by_history: Floats


def released_count(tours: Ints, plans: Ints) -> Ints:
    """For tours [B, S, T]: the positions at which both ends of the arc differ from a historical
    plan's [B, H, T'], for the plan with fewest. The order of the routes therefore matters."""
    length = max(tours.shape[-1], plans.shape[-1])
    ours, theirs = (np.pad(x, ((0, 0), (0, 0), (0, length - x.shape[-1]))) for x in (tours, plans))
    differs = ours[:, :, None] != theirs[:, None]
    return (differs[..., :-1] & differs[..., 1:]).sum(-1).min(-1)


def equation_3(instances: Instances, tours: Ints) -> Floats:
    return arcs_missing(torch.from_numpy(instances.frequencies), torch.from_numpy(tours)).numpy()


def score(instances: Instances, tours: Ints) -> Scores:
    """Of each instance's tours [B, S, T], the blind pick is the first: the method's own start."""
    eq3 = equation_3(instances, tours)
    released = released_count(tours, instances.plans).astype(np.float64)
    return Scores(eq3[:, 0], eq3.min(-1), released[:, 0], released.min(-1))
