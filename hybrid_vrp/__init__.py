"""A vehicle-routing solver that plans the way a firm's own planners do."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from hybrid_vrp.errors import HybridVrpError, InfeasibleError, InputError

if TYPE_CHECKING:
    from hybrid_vrp.evaluation.backtest import backtest
    from hybrid_vrp.evaluation.bench import bench
    from hybrid_vrp.fleet import Fleet, Vehicle
    from hybrid_vrp.history import Day, History
    from hybrid_vrp.io import read_history, read_problem
    from hybrid_vrp.metrics import arc_difference, route_difference
    from hybrid_vrp.plan import Plan, Route
    from hybrid_vrp.policy.model import Model
    from hybrid_vrp.problem import Problem
    from hybrid_vrp.solver import Solver
    from hybrid_vrp.training.train import train

# Loaded on first use: importing torch and OR-Tools takes seconds.
_MODULE_OF = {
    "Day": "history",
    "Fleet": "fleet",
    "History": "history",
    "Model": "policy.model",
    "Plan": "plan",
    "Problem": "problem",
    "Route": "plan",
    "Solver": "solver",
    "Vehicle": "fleet",
    "arc_difference": "metrics",
    "backtest": "evaluation.backtest",
    "bench": "evaluation.bench",
    "read_history": "io",
    "read_problem": "io",
    "route_difference": "metrics",
    "train": "training.train",
}

__all__ = [
    "Day",
    "Fleet",
    "History",
    "HybridVrpError",
    "InfeasibleError",
    "InputError",
    "Model",
    "Plan",
    "Problem",
    "Route",
    "Solver",
    "Vehicle",
    "arc_difference",
    "backtest",
    "bench",
    "read_history",
    "read_problem",
    "route_difference",
    "train",
]


def __getattr__(name: str) -> Any:
    if name not in _MODULE_OF:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULE_OF[name]}"), name)
