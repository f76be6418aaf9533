"""What simulated planners care for beside distance, as hidden costs between a firm's customers."""

from collections.abc import Callable

import numpy as np
from numpy.random import Generator

from hybrid_vrp.geometry import Floats, euclidean
from hybrid_vrp.search.costs import typical_arc
from hybrid_vrp.simulation.firm import Firm
from hybrid_vrp.simulation.maps import cluster, log_uniform

# Each takes the costs so far, in units of a typical arc, and returns them with one more taste.
Taste = Callable[[Generator, Firm, Floats], Floats]


def territories(rng: Generator, firm: Firm, costs: Floats) -> Floats:
    """Drivers keep to their own areas, which need not be compact."""
    blurred = firm.points + rng.normal(0, rng.uniform(0, 0.15), firm.points.shape)
    area = cluster(rng, blurred, int(rng.integers(2, 4 + len(costs) // 15)))
    crossing = area[:, None] != area
    crossing[0] = crossing[:, 0] = False
    return costs + log_uniform(rng, 2, 20) * crossing


def zone_order(rng: Generator, firm: Firm, costs: Floats) -> Floats:
    """Zones are finished one at a time, and in a fixed order."""
    first_of_zone = np.unique(firm.zones, return_index=True, return_inverse=True)
    along = firm.points[first_of_zone[1]] @ rng.normal(size=2)
    rank = (along + rng.normal(0, 0.5 * along.std() + 1e-9, len(along)))[first_of_zone[2]]
    penalty = (rank[:, None] != rank) + 2.0 * (rank[:, None] > rank)
    penalty[0] = penalty[:, 0] = 0
    return costs + log_uniform(rng, 1, 6) * penalty


def barrier(rng: Generator, firm: Firm, costs: Floats) -> Floats:
    """A river, crossed at one bridge."""
    bridge = rng.integers(len(costs))
    side = (firm.points - firm.points[bridge]) @ rng.normal(size=2) >= 0
    return np.where(side[:, None] != side, costs[:, [bridge]] + costs[bridge], costs)


def direction(rng: Generator, firm: Firm, costs: Floats) -> Floats:
    """Routes run one way round the depot."""
    x, y = (firm.points - firm.points[0]).T
    against = np.outer(x, y) * rng.choice([-1, 1])
    return costs * np.where(against > against.T, rng.uniform(1.1, 2), 1)


def far_first(rng: Generator, firm: Firm, costs: Floats) -> Floats:
    """Routes drive far out first and work their way home, or the other way round."""
    costs = costs.copy()
    costs[(0, slice(None)) if rng.random() < 0.6 else (slice(None), 0)] *= rng.uniform(0.1, 0.8)
    return costs


def early_customers(rng: Generator, firm: Firm, costs: Floats) -> Floats:
    """Some customers must be a route's first stop, and some its last."""
    early, late = rng.random((2, len(costs))) < rng.uniform(0, 0.1, (2, 1))
    early[0] = late[0] = False
    penalty = early[None, :] * 1.0 + late[:, None]
    penalty[0, :], penalty[:, 0] = 0, 0
    return costs + log_uniform(rng, 3, 30) * penalty


TASTES: tuple[Taste, ...] = (
    territories,
    zone_order,
    barrier,
    direction,
    far_first,
    early_customers,
)


def hidden_costs(rng: Generator, firm: Firm) -> Floats:
    """Distance on roads that the map does not show, with a few tastes on top."""
    costs = euclidean(firm.points[:, None], firm.points)
    costs /= typical_arc(costs)
    roads = rng.normal(0, log_uniform(rng, 0.05, 0.6), costs.shape)
    costs *= np.exp(0.6 * roads + 0.4 * roads.T)
    for taste in TASTES:
        if rng.random() < (0.8 if taste is zone_order and firm.shows_zones else 0.3):
            costs = taste(rng, firm, costs)
    return costs
