"""The paper's tables: which method each row is, on which base, and the figures it published."""

from typing import NamedTuple

from hybrid_vrp.training.losses import Objective

TRAINING_BASE = "tai75a"
UNSEEN_BASES = ("tai75b", "E-n76-k10")
LARGER_BASE = "tai100a"
CUSTOMERS_OF = {TRAINING_BASE: 73, **dict.fromkeys(UNSEEN_BASES, 73), LARGER_BASE: 100}

# The objective and Eq. 2's beta of each model that is trained.
POLICIES: dict[str, tuple[Objective, float]] = {
    "POMO+PO": ("bradley-terry", 1.0),
    "POMO-RL": ("reinforce", 1.0),
    "POMO": ("reinforce", 0.0),
    "POMO+PO, beta 0.9": ("bradley-terry", 0.9),
    "POMO+PO, beta 0.1": ("bradley-terry", 0.1),
    "POMO+PO, beta 0": ("bradley-terry", 0.0),
}
NEAREST, FLOOR = "nearest neighbour", "floor"
DEFAULT_MODES = {"default model, neural": "neural", "default model, hybrid": "hybrid"}

Figures = tuple[float, ...]  # AD mean, AD min and, where it is published, AD%


class Table(NamedTuple):
    number: int
    title: str
    base: str
    published: dict[str, Figures]

    @property
    def methods(self) -> list[str]:
        return [*self.published, NEAREST, *DEFAULT_MODES, FLOOR]


_OURS = (3.15, 0, 12.5)
_SEEN: dict[str, Figures] = {
    "network": (8.81, 2, 36.9),
    "network-no-weekday": (8.82, 2, 37.0),
    "network-lstm": (12.80, 2, 53.6),
    "network-separate": (9.51, 2, 39.8),
    "network-no-past": (13.39, 2, 56.1),
    "network-no-distance": (8.71, 2, 36.5),
    "network-no-markov": (8.81, 2, 36.9),
    "network-no-stops": (8.75, 2, 36.6),
    "markov": (13.21, 2, 55.3),
    "POMO": (9.15, 5, 28.6),
    "POMO+PO": _OURS,
}
_BETAS: dict[str, Figures] = {
    "POMO+PO, beta 0": (7.96, 2, 31.3),
    "POMO+PO, beta 0.1": (6.78, 2, 26.7),
    "POMO+PO, beta 0.9": (5.77, 1, 22.9),
    "POMO+PO": _OURS,
}
_UNSEEN: dict[str, Figures] = {
    "network": (15.74, 10, 64.3),
    "network-no-weekday": (15.90, 11, 64.9),
    "network-lstm": (17.18, 12, 70.2),
    "network-separate": (17.03, 11, 69.6),
    "network-no-past": (17.34, 12, 70.8),
    "network-no-distance": (16.01, 12, 65.4),
    "network-no-markov": (15.85, 10, 64.8),
    "network-no-stops": (15.96, 10, 65.2),
    "markov": (17.54, 13, 71.6),
    "POMO+PO": (6.68, 1, 26.5),
}
_LARGER: dict[str, Figures] = {
    "network-no-distance": (15.97, 9),
    "network-no-stops": (15.93, 9),
    "POMO+PO": (8.82, 4),
}

# The paper does not name its unseen base, so Table 4 is run on both that its code holds. Its rows
# for the training base repeat Table 1's.
TABLES = (
    Table(1, "methods", TRAINING_BASE, _SEEN),
    Table(2, "the reward's beta", TRAINING_BASE, _BETAS),
    Table(3, "the objective", TRAINING_BASE, {"POMO-RL": (7.54, 2, 29.8), "POMO+PO": _OURS}),
    *(Table(4, "an unseen base", base, _UNSEEN) for base in UNSEEN_BASES),
    Table(5, "an unseen base of 100 customers", LARGER_BASE, _LARGER),
)

# Each claim of the paper: on this base, the first method is closer to history than the second.
CLAIMS = (
    (TRAINING_BASE, "POMO+PO", "POMO-RL"),
    (TRAINING_BASE, "POMO+PO, beta 0.1", "POMO+PO, beta 0"),
    (TRAINING_BASE, "POMO+PO, beta 0.9", "POMO+PO, beta 0.1"),
    (TRAINING_BASE, "POMO+PO", "POMO+PO, beta 0.9"),
    *((TRAINING_BASE, "POMO+PO", other) for other in ("POMO", "markov", "network")),
    *((base, "POMO+PO", other) for base in UNSEEN_BASES for other in ("markov", "network")),
    (LARGER_BASE, "POMO+PO", "network-no-stops"),
)
