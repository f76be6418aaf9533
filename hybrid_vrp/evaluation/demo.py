"""A small simulated firm, from its history to tomorrow's plan."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from hybrid_vrp.errors import InputError
from hybrid_vrp.evaluation.backtest import backtest
from hybrid_vrp.files import StrPath, check_writable, write_atomically
from hybrid_vrp.history import History
from hybrid_vrp.io import read_history, read_problem, write_history, write_orders
from hybrid_vrp.metrics import arc_difference
from hybrid_vrp.plan import NodeRoutes, total_distance
from hybrid_vrp.report.picture import draw_plans
from hybrid_vrp.simulation.small_firm import small_firm
from hybrid_vrp.solver import Solver
from hybrid_vrp.training.train import train

PAST_DAYS = 60
TRAINING_SECONDS = 6
REPLAYED_DAYS = 5
METHODS = ("hybrid", "markov", "shortest")
FILES = (
    *("history.csv", "orders.csv", "model.safetensors", "plan.csv", "comparison.png"),
    *("report.html", "plan.html"),
)
MARK = ".hybrid-vrp-demo"  # tells the demo's own folder from one with a user's files


class Demo(NamedTuple):
    rows: list[tuple[str, float, int, float]]  # label, distance, routes, arc difference
    files: list[Path]


def run_demo(folder: StrPath, progress: Callable[[str], None]) -> Demo:
    """Write a firm's files into `folder`, backtest and learn on them, and plan the next day."""
    files = _claim(Path(folder))
    history_file, orders_file, model_file, plan_file, picture_file, report, page = files
    *past, tomorrow = small_firm(PAST_DAYS + 1).days
    progress(f"Writing {len(past)} days of a simulated firm's routes, and its next day's orders")
    write_history(History(past), history_file)
    write_orders(tomorrow.problem, orders_file)

    history = read_history(history_file)
    progress(f"Planning the last {REPLAYED_DAYS} days again, to compare with what was driven")
    replay = backtest(history, last=REPLAYED_DAYS, methods=METHODS, fine_tune=False, processes=1)
    replay.write(report)

    progress("Learning how its planners plan")
    model = train(history, time_limit=TRAINING_SECONDS)
    model.save(model_file)
    progress(model.report)

    problem, solver = read_problem(orders_file), Solver(model)
    learned = solver.solve(problem)
    learned.write(plan_file)
    learned.write(page)
    node_of = {stop: node for node, stop in enumerate(problem.ids)}
    driven = [[node_of[tomorrow.problem.ids[k]] for k in route] for route in tomorrow.routes]
    plans: dict[str, NodeRoutes] = {
        "Shortest plan": solver.solve(problem, beta=0).nodes,
        "Learned plan": learned.nodes,
        "Planner's plan": driven,
    }
    panels = [(label, problem, routes) for label, routes in plans.items()]
    write_atomically(picture_file, draw_plans(panels, highlight=driven))
    rows = [
        (label, total_distance(problem, routes), len(routes), arc_difference(routes, driven))
        for label, _, routes in panels
    ]
    return Demo(rows, files)


def _claim(folder: Path) -> list[Path]:
    """The demo's paths in `folder`. Files of those names that it did not write are never lost."""
    files = [folder / name for name in FILES]
    for path in files:
        if path.exists() and not (folder / MARK).exists():
            raise InputError(f"{path}: the demo would overwrite this file; name another folder.")
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"{folder}: cannot make the folder ({error.strerror}).") from error
    write_atomically(folder / MARK, b"")
    for path in files:
        check_writable(path)
    return files
