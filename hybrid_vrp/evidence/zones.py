"""What the history says of the order of today's zones."""

from typing import NamedTuple

import numpy as np

from hybrid_vrp.evidence.archive import DEPOT, Archive
from hybrid_vrp.evidence.groups import PAIR_FEATURES, pair_evidence
from hybrid_vrp.geometry import Floats, Ints
from hybrid_vrp.problem import Problem

ZONE_PAIR_FEATURES = (
    *PAIR_FEATURES,
    *(f"{name}_on_like_days" for name in PAIR_FEATURES),
    "same_step_in_name",
    "same_step_reversed",
    "cohesion",
)
MAX_ZONES = 250  # all pairs of zones are weighed; beyond this, map cells speak for them
NAME_LENGTH = 24  # the characters of a zone's name that are compared


class Zones(NamedTuple):
    """Zone 0 is the depot. A problem without zones has one more, which holds every stop."""

    of_node: Ints
    pairs: Floats  # [zones, zones, ZONE_PAIR_FEATURES]


def blank_zones(problem: Problem) -> Zones:
    of_node = np.minimum(np.arange(problem.num_nodes), 1)
    return Zones(of_node, np.zeros((2, 2, len(ZONE_PAIR_FEATURES))))


def zone_evidence(archive: Archive, problem: Problem) -> Zones:
    visits = archive.visits
    if problem.zones is None or not any(problem.zones[1:]) or not (visits.zone > DEPOT).any():
        return blank_zones(problem)
    labels = _fill_gaps(problem)
    names = tuple(dict.fromkeys(labels))
    if len(names) > MAX_ZONES:
        return blank_zones(problem)
    number = {name: zone for zone, name in enumerate(names, start=1)}
    zones = np.arange(len(names) + 1)
    visited = archive.decode(visits.zone, names, archive.zone_codes)
    stops_shared = np.add.reduceat(visited > DEPOT, visits.day_start[:-1], dtype=np.int64)
    likeness = (stops_shared / max(stops_shared.max(), 1)) ** 2
    recency = 0.5 ** (np.arange(len(archive))[::-1] / 30)
    everyone = np.tile(zones, (len(zones), 1))
    steps, cohesion = _name_steps(archive, names)
    pairs = np.concatenate(
        [
            pair_evidence(visits, visited, np.ones(len(archive)), zones, everyone),
            pair_evidence(visits, visited, likeness * (0.2 + recency), zones, everyone),
            np.stack([steps, steps.T, np.full_like(steps, cohesion)], axis=-1),
        ],
        axis=-1,
    )
    return Zones(np.array([DEPOT, *map(number.__getitem__, labels)]), pairs)


def _fill_gaps(problem: Problem) -> list[str]:
    """Each stop's zone. A stop without one takes that of the nearest stop that has one."""
    assert problem.zones is not None
    labels = np.array(problem.zones[1:], dtype=object)
    missing, known = np.flatnonzero(labels == ""), np.flatnonzero(labels != "")
    nearest = problem.distances(missing[:, None] + 1, known + 1).argmin(axis=1)
    labels[missing] = labels[known[nearest]]
    return labels.tolist()


def _name_steps(archive: Archive, names: tuple[str, ...]) -> tuple[Floats, float]:
    """How likely each zone is to follow each other, going by how their names differ.

    Where routes often step from "N1" to "N2", they may also step from "S1" to "S2". Also returns
    the share of past arcs that stayed within a zone.
    """
    zone = archive.visits.zone
    within = (zone[:-1] > DEPOT) & (zone[1:] > DEPOT)
    left, entered = zone[:-1][within], zone[1:][within]
    moved = left != entered
    spelling = _spell(["", *archive.zone_codes])  # a name's row is its code
    seen = np.sort(_difference(spelling[left[moved]], spelling[entered[moved]]))
    today = _spell(list(names))
    differences = _difference(today[:, None], today[None])
    kinds, kind, num_pairs = np.unique(differences, return_inverse=True, return_counts=True)
    num_seen = np.searchsorted(seen, kinds, side="right") - np.searchsorted(seen, kinds)
    chance = num_seen / (len(seen) + 1) * (len(names) - 1) / num_pairs
    steps = np.pad(np.minimum(chance, 1)[kind].reshape(differences.shape), (1, 0))
    return steps, float(1 - moved.mean()) if len(moved) else 0.0


def _spell(names: list[str]) -> Ints:
    letters = np.array(names, dtype=f"U{NAME_LENGTH}").view(np.uint32)
    return letters.reshape(len(names), NAME_LENGTH).astype(np.int64)


def _difference(a: Ints, b: Ints) -> Ints:
    """A number that stands for the letters in which two names differ, wherever those are."""
    return np.where(a != b, (a * 7919 + b) ** 2 % 1_000_000_007, 0).sum(axis=-1)
