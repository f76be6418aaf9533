"""The scale of a problem, and the few arcs from each stop that deserve a close look."""

import numpy as np

from hybrid_vrp.geometry import Floats, Ints

NEIGHBOURS = 16  # the depot, and the 15 stops most likely to come next
SPACING_STOPS = 3


def spacing_of(distances: Floats) -> Floats:
    """Each node's mean distance to its nearest stops, floored because addresses repeat."""
    apart = np.where(distances[:, 1:] > 0, distances[:, 1:], np.inf)
    nearest = np.partition(apart, min(SPACING_STOPS, apart.shape[1]) - 1)[:, :SPACING_STOPS]
    found = np.isfinite(nearest)
    spacing = np.where(found, nearest, 0).sum(axis=1) / found.sum(axis=1).clip(min=1)
    typical = np.median(spacing[1:]) or distances.max() or 1.0
    return np.maximum(spacing, 0.2 * typical)


def choose_neighbours(distances: Floats, spacing: Floats, bonus: Floats | float = 0.0) -> Ints:
    """For each node the depot, then the stops that are nearest, less a `bonus` for familiar arcs.

    Where there are too few stops, the node itself fills the row.
    """
    size = len(distances)
    remoteness = np.log(distances / spacing[:, None] + 0.5) - bonus
    np.fill_diagonal(remoteness, np.inf)
    remoteness[:, 0] = -np.inf
    width = min(NEIGHBOURS, size - 1)
    nearest = np.argpartition(remoteness, width - 1)[:, :width]
    order = np.argsort(np.take_along_axis(remoteness, nearest, axis=1), kind="stable")
    neighbours = np.tile(np.arange(size)[:, None], NEIGHBOURS)
    neighbours[1:, :width] = np.take_along_axis(nearest, order, axis=1)[1:]
    return neighbours
