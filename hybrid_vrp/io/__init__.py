"""Files to domain types and back."""

from hybrid_vrp.io.cvrplib import Solution, read_solution
from hybrid_vrp.io.history import read_history
from hybrid_vrp.io.problem import read_problem
from hybrid_vrp.io.writers import check_plan_path, write_history, write_orders, write_plan

__all__ = [
    "Solution",
    "check_plan_path",
    "read_history",
    "read_problem",
    "read_solution",
    "write_history",
    "write_orders",
    "write_plan",
]
