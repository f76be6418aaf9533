"""Distances between points, on the plane and on the globe."""

from typing import Literal

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Rounding = Literal["none", "nearest", "dimacs"]

EARTH_RADIUS_KM = 6371.0088
DENSE_EMBEDDING = 300  # nodes, beyond which it pays to find only the two eigenvectors needed


def euclidean(a: Floats, b: Floats) -> Floats:
    """Straight-line distances between `x, y` points, broadcast over all but the last axis."""
    dx, dy = a[..., 0] - b[..., 0], a[..., 1] - b[..., 1]
    return np.sqrt(dx * dx + dy * dy)


def great_circle(a: Floats, b: Floats) -> Floats:
    """Kilometres between `lat, lon` points, broadcast over all but the last axis."""
    a, b = np.radians(a), np.radians(b)
    across = np.cos(a[..., 0]) * np.cos(b[..., 0]) * np.sin((a[..., 1] - b[..., 1]) / 2) ** 2
    haversine = np.sin((a[..., 0] - b[..., 0]) / 2) ** 2 + across
    return 2 * EARTH_RADIUS_KM * np.arcsin(np.sqrt(np.minimum(haversine, 1.0)))


def rounded(distances: Floats, rounding: Rounding) -> Floats:
    """Apply a benchmark convention: `nearest` rounds half up, `dimacs` cuts to one decimal."""
    if rounding == "nearest":
        return np.floor(distances + 0.5)
    if rounding == "dimacs":
        return np.floor(distances * 10) / 10
    return distances


def project(points: Floats, origin: Floats) -> Floats:
    """Turn `lat, lon` points into kilometres east and north of a nearby `origin`."""
    east = ((points[:, 1] - origin[1] + 180) % 360 - 180) * np.cos(np.radians(origin[0]))
    return np.radians(np.column_stack([east, points[:, 0] - origin[0]])) * EARTH_RADIUS_KM


def embed(matrix: Floats) -> Floats:
    """Find `x, y` points whose distances resemble `matrix` (classical scaling)."""
    squared = ((matrix + matrix.T) / 2) ** 2
    centred = squared - squared.mean(0) - squared.mean(1)[:, None] + squared.mean()
    if len(matrix) <= DENSE_EMBEDDING or not centred.any():
        values, vectors = np.linalg.eigh(-centred / 2)
    else:
        from scipy.sparse.linalg import eigsh  # slow to import, and few problems need it

        start = np.random.default_rng(0).random(len(matrix))
        values, vectors = eigsh(-centred / 2, k=2, which="LA", v0=start)
    points = np.zeros((len(matrix), 2))
    axes = (vectors * np.sqrt(np.maximum(values, 0)))[:, :-3:-1]
    # An eigenvector's sign is arbitrary; settle it so that the order of the rows cannot.
    points[:, : axes.shape[1]] = axes * np.where((axes**3).sum(0) < 0, -1, 1)
    return points


def signed_area(points: Floats) -> float:
    """Area inside a closed tour of `x, y` points: positive if it runs anticlockwise."""
    x, y = (points - points[0]).T
    return float(x[:-1] @ y[1:] - x[1:] @ y[:-1]) / 2
