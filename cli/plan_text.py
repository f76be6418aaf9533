"""A plan as the terminal shows it."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import TYPE_CHECKING

from .printing import amount, counted, say, table

if TYPE_CHECKING:
    from hybrid_vrp.plan import Plan

IDS_SHOWN = 12  # of each kind of change


def print_plan(plan: "Plan") -> None:
    problem = plan.problem
    unit = " km" if problem.geographic and problem.matrix is None else ""
    is_priced = problem.fleet.priced
    if plan.routes:
        _print_routes(plan, is_priced)
        say()
    served = counted(problem.num_stops - len(plan.unserved), "stop")
    cost = f", cost {amount(plan.cost)}" if is_priced else ""
    size = f"{served} on {counted(len(plan.routes), 'route')}"
    say(f"{size}, distance {amount(plan.distance)}{unit}{cost}.")
    if is_priced and (cheapest := sum(route.cost for route in plan.shortest_routes or ())):
        extra = f"{max(plan.cost / cheapest - 1, 0):+.1%}"
        say(f"Cost of the preferences: {extra} on the cheapest plan found ({amount(cheapest)}).")
    elif plan.detour is not None:
        shortest = f"{amount(plan.shortest_distance)}{unit}"
        say(f"Cost of the preferences: {plan.detour:+.1%} on the shortest plan found ({shortest}).")
    if plan.familiar_share is not None:
        say(f"Familiar arcs: {plan.familiar_share:.0%} were driven on an earlier day.")
    if plan.changes is not None:
        changed = {kind: stops for kind, stops in asdict(plan.changes).items() if stops}
        say("Changes to the old plan:" if changed else "The old plan is unchanged.")
        for kind, stops in changed.items():
            say(f"  {len(stops)} {kind}: {_listed(stops)}")
    if plan.unserved:
        say(f"{counted(len(plan.unserved), 'stop')} not served:")
        for stop in plan.unserved:
            say(f"  {stop}: {plan.unserved_reasons[stop]}")


def _print_routes(plan: "Plan", is_priced: bool) -> None:
    problem, routes = plan.problem, plan.routes
    columns = {"route": [str(number) for number in range(1, len(routes) + 1)]}
    if any(plan.vehicles):
        columns["vehicle"] = plan.vehicles
    columns["load"] = [f"{route.load:.12g}" for route in routes]
    further = [
        (name, [f"{r.other_loads[name]:.12g}" for r in routes]) for name in problem.other_demands
    ]
    later = {"distance": [amount(route.distance) for route in routes]}
    if is_priced:
        later["cost"] = [amount(route.cost) for route in routes]
    if schedules := [route.schedule for route in routes if route.schedule]:
        later["start"] = [problem.show_time(schedule.start) for schedule in schedules]
        later["end"] = [problem.show_time(schedule.end) for schedule in schedules]
    later["stops"] = [" > ".join(route.stops) for route in routes]
    header, cells = zip(*columns.items(), *further, *later.items(), strict=True)
    left = {len(header) - 1} | ({1} if "vehicle" in columns else set())
    table(header, zip(*cells, strict=True), left)


def _listed(stops: Sequence[str]) -> str:
    return ", ".join(stops[:IDS_SHOWN]) + (", ..." if stops[IDS_SHOWN:] else "")
