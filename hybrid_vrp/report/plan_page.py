"""The page of a plan: its map, its routes with their loads, times and reasons, and route sheets."""

import math
from dataclasses import asdict
from typing import Any

from hybrid_vrp.metrics import arc_difference
from hybrid_vrp.plan import Plan
from hybrid_vrp.problem import Problem
from hybrid_vrp.report.colours import route_colours
from hybrid_vrp.report.ground import distance_unit, ground, tile_source, walk
from hybrid_vrp.report.page import render_page
from hybrid_vrp.route import Route

SCRIPTS = ("stops", "panel", "sheets", "plan")


def plan_page(plan: Plan, tiles: str | None = None) -> bytes:
    """The HTML of `plan`. It makes no request unless `tiles` names a server of map tiles."""
    problem = plan.problem
    source = None if tiles is None else tile_source(tiles, problem)
    coloured = zip(plan.routes, route_colours(plan.nodes), strict=True)
    data = {
        "name": problem.name,
        "date": problem.date and problem.date.isoformat(),
        "unit": distance_unit(problem),
        "clock": problem.clock_times,
        "ground": ground(problem),
        "tiles": source and source._asdict(),
        "loadNames": ["", *problem.other_demands],
        "stops": _stops(problem),
        "routes": [_route(problem, route) | {"colour": colour} for route, colour in coloured],
        "distance": plan.distance,
        "cost": plan.cost if problem.fleet.priced else None,
        "familiarShare": plan.familiar_share,
        "shortest": _shortest(plan),
        "unserved": [[stop, plan.unserved_reasons[stop]] for stop in plan.unserved],
        "changes": plan.changes and asdict(plan.changes),
    }
    title = f"Plan for {problem.date or problem.name or f'{problem.num_stops} stops'}"
    return render_page("plan", title, data, SCRIPTS, source.origin if source else "")


def _stops(problem: Problem) -> dict[str, Any]:
    windows = [] if problem.windows is None else problem.windows.tolist()
    places = problem.coordinates if problem.geographic else None
    return {
        "demands": [row.tolist() for row in (problem.demands, *problem.other_demands.values())],
        "windows": [(opens, closes if closes < math.inf else None) for opens, closes in windows],
        "places": None if places is None else places.round(6).tolist(),
        "zones": problem.zones,
    }


def _route(problem: Problem, route: Route) -> dict[str, Any]:
    vehicle, nodes = problem.fleet.vehicle(route.vehicle), walk(route.nodes, route.returns)
    return {
        "walk": nodes,
        "vehicle": route.vehicle,
        "distance": route.distance,
        "cost": route.cost,
        "legs": [float(f"{leg:.6g}") for leg in problem.distances(nodes[:-1], nodes[1:])],
        "loads": [route.load, *route.other_loads.values()],
        "capacities": [vehicle.capacity, *map(vehicle.capacities.get, route.other_loads)],
        "times": route.schedule and asdict(route.schedule),
        "maxDuration": vehicle.max_duration,
        "reasons": [arc.reason for arc in route.arcs],
        "unfamiliar": [not arc.familiar for arc in route.arcs],
    }


def _shortest(plan: Plan) -> dict[str, Any] | None:
    if plan.shortest_distance is None:
        return None
    figures = {"distance": plan.shortest_distance, "detour": plan.detour}
    if not (routes := plan.shortest_routes):
        return figures
    arcs = [arc for route in routes for arc in route.arcs]
    return figures | {
        "walks": [walk(route.nodes, route.returns) for route in routes],
        "cost": sum(route.cost for route in routes),
        "familiarShare": sum(arc.familiar for arc in arcs) / len(arcs) if arcs else None,
        "arcDifference": arc_difference([route.nodes for route in routes], plan.nodes),
    }
