"""`hybrid-vrp solve`."""

import math
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import hybrid_vrp

from . import options
from .printing import amount, counted, note, say, table
from .progress import progress_line, saying_if_compiling

if TYPE_CHECKING:
    from hybrid_vrp.plan import Plan


def _share(text: str) -> float:
    """Read "5%". A bare 5 or 0.05 could mean either of two things, so it is refused."""
    try:
        value = float(text.removesuffix("%"))
        if 0 <= value < math.inf and (text.endswith("%") or value == 0):
            return value / 100
    except ValueError:
        pass
    raise typer.BadParameter(f'give a percentage of 0 or more, such as 5%, not "{text}".')


def solve(
    problem: Annotated[Path, typer.Argument(help="An orders table or a VRPLIB file.")],
    model: options.ModelOption = None,
    history: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Past routes, in place of the model's own.")
    ] = None,
    capacity: Annotated[
        float | None,
        typer.Option(
            metavar="Q", help="What a vehicle holds. Default: the file's, or the history's."
        ),
    ] = None,
    vehicles: Annotated[int | None, typer.Option(metavar="K", help="The most routes.")] = None,
    use_all_vehicles: Annotated[
        bool, typer.Option("--use-all-vehicles", help="Make exactly K routes.")
    ] = False,
    max_route_length: Annotated[
        float | None, typer.Option(metavar="LENGTH", help="The longest route allowed.")
    ] = None,
    beta: Annotated[
        float | None,
        typer.Option(metavar="B", help="From 0 (shortest) to 1 (most familiar). Default: fitted."),
    ] = None,
    max_detour: Annotated[
        float | None,
        typer.Option(
            parser=_share, metavar="PERCENT", help="Stay within this much of the shortest plan: 5%."
        ),
    ] = None,
    mode: options.ModeOption = options.Mode.hybrid,
    search: options.SearchOption = options.Search.auto,
    rounding: Annotated[
        options.Rounding | None,
        typer.Option(help="Of a VRPLIB file's distances. Default: nearest."),
    ] = None,
    time_limit: options.TimeLimitOption = None,
    workers: Annotated[
        int | None,
        typer.Option(min=1, metavar="N", help="Threads to search on. Default: all cores."),
    ] = None,
    seed: options.SeedOption = 0,
    device: options.DeviceOption = options.Device.auto,
    output: Annotated[
        list[Path] | None,
        options.output_option("Write the plan as .csv, .json, .sol, .geojson or .png. Repeatable."),
    ] = None,
) -> None:
    """Plan one day's routes."""
    outputs = output or []
    options.check_outputs(outputs, [problem, model, history])
    from hybrid_vrp.io import check_plan_path, read_history, read_problem

    read = partial(
        read_problem,
        problem,
        capacity=capacity,
        vehicles=vehicles,
        use_all_vehicles=use_all_vehicles,
        max_route_length=max_route_length,
        rounding=rounding.value if rounding else None,
    )
    orders = read()
    for path in outputs:
        check_plan_path(path, orders)
    past = None if history is None else read_history(history)
    with saying_if_compiling():
        solver = hybrid_vrp.Solver(model, history=past, device=device.value)
    if orders.fleet.capacity is None:
        if orders.demands.any() and (usual := solver.history.usual_capacity(orders.date)):
            orders = read(default_capacity=usual)
            note(f"Using capacity {usual:.12g}, as in the history; --capacity sets another.")
        elif orders.demands.any():
            note("No capacity is given, so load does not limit the routes; --capacity sets one.")
    if solver.history and not solver.history.count_before(orders.date):
        note(f"The history has no day before {orders.date}, so this plan is for distance alone.")
    try:
        with progress_line(time_limit) as progress:
            plan = solver.solve(
                orders,
                mode=mode.value,
                search=search.value,
                beta=beta,
                max_detour=max_detour,
                time_limit=time_limit,
                seed=seed,
                workers=workers,
                progress=progress,
            )
    except KeyboardInterrupt as interrupt:
        if best := getattr(interrupt, "plan", None):
            _deliver(best, outputs)
        note(
            "Interrupted: "
            + ("this is the best plan so far." if best else "no plan was found yet.")
        )
        raise
    _deliver(plan, outputs)


def _deliver(plan: "Plan", outputs: list[Path]) -> None:
    for path in outputs:
        plan.write(path)  # before printing: a closed pipe must not lose the plan
    _print_plan(plan)
    for path in outputs:
        say(f"Wrote {path}")


def _print_plan(plan: "Plan") -> None:
    unit = " km" if plan.problem.geographic and plan.problem.matrix is None else ""
    rows = [
        (str(number), f"{route.load:.12g}", amount(route.distance), " > ".join(route.stops))
        for number, route in enumerate(plan.routes, start=1)
    ]
    table(("route", "load", "distance", "stops"), rows, left={3})
    say()
    size = f"{counted(plan.problem.num_stops, 'stop')} on {counted(len(plan.routes), 'route')}"
    say(f"{size}, distance {amount(plan.distance)}{unit}.")
    if plan.detour is not None:
        shortest = f"{amount(plan.shortest_distance)}{unit}"
        say(f"Cost of the preferences: {plan.detour:+.1%} on the shortest plan found ({shortest}).")
    if plan.familiar_share is not None:
        say(f"Familiar arcs: {plan.familiar_share:.0%} were driven on an earlier day.")
