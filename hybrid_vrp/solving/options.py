"""What one solve is asked to do, checked before any work begins."""

import math
from dataclasses import dataclass
from numbers import Integral
from typing import Literal, get_args

from hybrid_vrp.errors import InputError
from hybrid_vrp.search import Search
from hybrid_vrp.settings import CostSettings, check_time_limit_and_seed
from hybrid_vrp.solving.earlier import Named

Mode = Literal["hybrid", "neural"]


@dataclass(frozen=True, kw_only=True)
class Options:
    """The arguments of `Solver.solve`, with the defaults filled in."""

    mode: Mode
    search: Search
    settings: CostSettings
    max_detour: float | None
    start_from: Named | None
    allow_unserved: bool
    time_limit: float | None
    seed: int
    workers: int
    compare: bool

    def __post_init__(self) -> None:
        if self.mode not in get_args(Mode):
            raise InputError(f'mode must be hybrid or neural, not "{self.mode}".')
        if self.search not in get_args(Search):
            raise InputError(f'search must be auto or ortools, not "{self.search}".')
        if self.max_detour is not None and not 0 <= self.max_detour < math.inf:
            raise InputError(f"the maximum detour must be 0 or more, not {self.max_detour}.")
        check_time_limit_and_seed(self.time_limit, self.seed)
        if not (isinstance(self.workers, Integral) and self.workers >= 1):
            raise InputError(f"workers must be a whole number of 1 or more, not {self.workers}.")
        searching = {
            "a maximum detour": self.max_detour is not None,
            "starting from an earlier plan": self.start_from is not None,
            "leaving stops unserved": self.allow_unserved,
        }
        for name, is_asked in searching.items():
            if is_asked and self.mode == "neural":
                raise InputError(f"{name} needs hybrid mode, since neural mode does no search.")
        if self.start_from is not None and self.max_detour is not None:
            raise InputError("a maximum detour cannot hold while an earlier plan is kept as it is.")
