"""`hybrid-vrp solve`."""

from functools import cache, partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import hybrid_vrp
from hybrid_vrp.errors import InputError

from . import batch, options
from . import solve_options as own
from .plan_text import print_plan
from .printing import note, say
from .progress import progress_line, saying_if_compiling

if TYPE_CHECKING:
    from hybrid_vrp import Plan, Problem, Solver


def solve(
    problem: Annotated[Path, typer.Argument(help="Orders, a VRPLIB file, or a folder of either.")],
    output: own.Outputs = None,
    date: own.Date = None,
    start_from: own.StartFrom = None,
    allow_unserved: own.AllowUnserved = False,
    tiles: own.Tiles = None,
    model: own.Model = None,
    history: own.History = None,
    beta: own.Beta = None,
    max_detour: own.MaxDetour = None,
    fleet: own.Fleet = None,
    capacity: own.Capacity = None,
    vehicles: own.Vehicles = None,
    use_all_vehicles: own.UseAllVehicles = False,
    max_route_length: own.MaxRouteLength = None,
    shift: own.Shift = None,
    shift_length: own.ShiftLength = None,
    open_routes: own.OpenRoutes = False,
    distances: own.Distances = None,
    durations: own.Durations = None,
    roads: own.Roads = None,
    speed: own.Speed = None,
    rounding: own.Rounding = None,
    column: options.ColumnOption = None,
    ignore_column: options.IgnoreOption = None,
    unit: options.UnitOption = None,
    depot: options.DepotOption = None,
    date_order: options.DateOrderOption = None,
    encoding: options.EncodingOption = None,
    sheet: options.SheetOption = None,
    mode: options.ModeOption = options.Mode.hybrid,
    search: options.SearchOption = options.Search.auto,
    time_limit: options.TimeLimitOption = None,
    workers: own.Workers = None,
    seed: options.SeedOption = 0,
    device: options.DeviceOption = options.Device.auto,
    processes: batch.ProcessesOption = None,
    ray: batch.RayOption = None,
) -> None:
    """Plan one day's routes, or those of each problem in a folder."""
    outputs, inputs = output or [], [model, history, fleet, distances, durations, roads, start_from]
    if history is not None and history.is_dir():
        inputs += [*history.rglob("*.csv"), *history.rglob("*.xlsx")]
    if not problem.is_dir():
        if processes is not None or ray is not None:
            raise InputError("--processes and --ray are for a folder of problems.")
        options.check_outputs(outputs, [problem, *inputs])
    elif start_from is not None or tiles is not None:
        raise InputError("--from and --tiles are for one problem, not for a folder.")
    from hybrid_vrp import io

    hints, history_hints, plan_hints = io.share_hints(
        [[problem, fleet, distances, durations], [history], [start_from]],
        options.hints(column, depot, date_order, encoding, sheet, ignore_column, unit),
    )
    past = None if history is None else io.read_history(history, **history_hints)

    @cache
    def solver() -> "Solver":
        """Made on first use, so that a fault in a file is told before torch is loaded."""
        with saying_if_compiling():
            return hybrid_vrp.Solver(model, history=past, device=device.value)

    read = partial(
        io.read_problem,
        fleet=fleet,
        capacity=own.capacities(capacity),
        vehicles=vehicles,
        use_all_vehicles=use_all_vehicles,
        max_route_length=max_route_length,
        shift=shift,
        shift_length=shift_length,
        open_routes=open_routes,
        distances=distances,
        durations=durations,
        roads=roads and _streets(roads),
        speed=speed,
        history=solver().history if model else past,
        date=date,
        rounding=rounding.value if rounding else None,
        note=cache(note),  # each once, however many problems there are
        **hints,
    )
    settings: dict[str, Any] = {
        "mode": mode.value,
        "search": search.value,
        "beta": beta,
        "max_detour": max_detour,
        "time_limit": time_limit,
        "seed": seed,
        "workers": workers,
        "allow_unserved": allow_unserved,
    }
    if problem.is_dir():
        where: dict[str, Any] = {"processes": processes, "ray": ray}
        batch.solve_folder(
            problem, read, solver(), outputs=outputs, inputs=inputs, **where, **settings
        )
        return
    orders = read(problem)
    if start_from is not None:
        settings["start_from"] = io.read_routes(start_from, orders, **plan_hints)
    for path in outputs:
        io.check_plan_path(path, orders, tiles)
    _solve_one(solver(), orders, settings, outputs, tiles)


def _streets(path: Path) -> object:
    from hybrid_vrp.io.roads import read_streets  # networkx is slow to import

    return read_streets(path)


def _solve_one(
    solver: "Solver",
    orders: "Problem",
    settings: dict[str, Any],
    outputs: list[Path],
    tiles: str | None,
) -> None:
    if solver.history and orders.date is None:
        note("The orders have no date, so the whole history counts and the plan gets today's.")
    if solver.history and not solver.history.count_before(orders.date):
        note(f"The history has no day before {orders.date}, so this plan is for distance alone.")
    try:
        with saying_if_compiling(), progress_line(settings["time_limit"]) as progress:
            plan = solver.solve(orders, progress=progress, **settings)
    except KeyboardInterrupt as interrupt:
        if best := getattr(interrupt, "plan", None):
            _deliver(best, outputs, tiles)
        note(f"Interrupted: {'this is the best plan so far' if best else 'no plan was found yet'}.")
        raise
    _deliver(plan, outputs, tiles)


def _deliver(plan: "Plan", outputs: list[Path], tiles: str | None) -> None:
    for path in outputs:
        plan.write(path, tiles=tiles)  # before printing: a closed pipe must not lose the plan
    print_plan(plan)
    for path in outputs:
        say(f"Wrote {path}")
