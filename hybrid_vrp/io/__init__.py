"""Files to domain types and back."""

from hybrid_vrp.io.cvrplib import Solution, read_solution
from hybrid_vrp.io.findings import Findings, check_file
from hybrid_vrp.io.fleet import read_fleet
from hybrid_vrp.io.hints import Hints
from hybrid_vrp.io.history import read_history
from hybrid_vrp.io.kinds import kind_of
from hybrid_vrp.io.layout import share_hints
from hybrid_vrp.io.problem import read_problem
from hybrid_vrp.io.routes import read_routes
from hybrid_vrp.io.writers import check_plan_path, write_history, write_orders, write_plan

__all__ = [
    "Findings",
    "Hints",
    "Solution",
    "check_file",
    "check_plan_path",
    "kind_of",
    "read_fleet",
    "read_history",
    "read_problem",
    "read_routes",
    "read_solution",
    "share_hints",
    "write_history",
    "write_orders",
    "write_plan",
]
