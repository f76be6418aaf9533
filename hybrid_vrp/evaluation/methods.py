"""Ways to plan a replayed day, all with the same search, budget and seed."""

import time
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

from hybrid_vrp.errors import InfeasibleError, InputError
from hybrid_vrp.evaluation.baselines import ArcCosts
from hybrid_vrp.history import History
from hybrid_vrp.plan import NodeRoutes, Plan
from hybrid_vrp.problem import Problem
from hybrid_vrp.search import Budget, Search, improve
from hybrid_vrp.search.costs import Costs
from hybrid_vrp.settings import check_time_limit_and_seed

if TYPE_CHECKING:
    from hybrid_vrp.solver import Solver

FLOOR = "floor"

Planner = Callable[[Problem, History], NodeRoutes | Plan]


class Method(NamedTuple):
    """A way to plan: from a day's problem and the days before it, a plan or routes of nodes.

    In a named fleet, route `k` is that of vehicle `k`, and is empty if that stays home.
    Raising `InfeasibleError`, or returning routes that break a limit, counts as having no plan.
    """

    name: str
    plan: Planner


@dataclass(frozen=True)
class Settings:
    """What every method is given for one plan, as in `Solver.solve`."""

    search: Search = "auto"
    time_limit: float | None = None
    seed: int = 0

    def __post_init__(self) -> None:
        check_time_limit_and_seed(self.time_limit, self.seed)

    def improve(self, problem: Problem, costs: Costs, starts: Sequence[NodeRoutes]) -> NodeRoutes:
        budget = Budget(self.time_limit and time.perf_counter() + self.time_limit)
        return improve(problem, costs, starts, search=self.search, budget=budget, seed=self.seed)

    def searching(self, costs: ArcCosts) -> Planner:
        """Plan by search alone, on these arc costs."""
        return lambda problem, earlier: self.improve(problem, costs(problem, earlier), [])

    def solving(self, solver: "Solver", **options: Any) -> Planner:
        """Plan with `solver`, which keeps to the part of its own history before each day."""
        options = asdict(self) | {"compare": False, "workers": 1} | options

        def plan(problem: Problem, _: History) -> Plan:
            try:
                return solver.solve(problem, **options)
            except InputError as error:
                if options.get("mode") == "neural" and not problem.plain:
                    raise InfeasibleError(str(error)) from error  # a limit that it cannot keep
                raise

        return plan
