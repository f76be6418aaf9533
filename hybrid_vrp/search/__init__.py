"""Local search on any arc costs: repair, ruin-and-recreate and OR-Tools. It never imports torch."""

from hybrid_vrp.search.api import (
    Search,
    descend,
    improve,
    minimise,
    repair,
    replan,
    ruin_and_recreate,
    warm_up,
)
from hybrid_vrp.search.budget import Budget

__all__ = [
    "Budget",
    "Search",
    "descend",
    "improve",
    "minimise",
    "repair",
    "replan",
    "ruin_and_recreate",
    "warm_up",
]
