"""A plan as JSON and as GeoJSON."""

import json
from dataclasses import asdict
from typing import Any

from hybrid_vrp.io.csv_writer import Row, plan_rows, route_name
from hybrid_vrp.plan import Plan
from hybrid_vrp.report.ground import walk
from hybrid_vrp.route import Route

NOT_PROPERTIES = ("lat", "lon", "date", "returns")  # columns that a GeoJSON point does not repeat


def plan_json(plan: Plan) -> bytes:
    problem = plan.problem
    content = {
        "date": problem.date and problem.date.isoformat(),
        "routes": [_route(route) | _details(route) for route in plan.routes],
        "distance": plan.distance,
        "cost": plan.cost,
        "clock_times": problem.clock_times if problem.timed else None,
        "unserved": plan.unserved,
        "unserved_reasons": dict(plan.unserved_reasons) or None,
        "shortest_distance": plan.shortest_distance,
        "familiar_share": plan.familiar_share,
        "changes": plan.changes and asdict(plan.changes),
    }
    return _dump(_known(content))


def plan_geojson(plan: Plan) -> bytes:
    """The depot, a line for each route, and a point for each stop with its row of the plan."""
    problem = plan.problem
    assert problem.coordinates is not None
    lon_lat = problem.coordinates[:, ::-1]
    features = [_feature("Point", lon_lat[0].tolist(), {"stop": problem.ids[0], "type": "depot"})]
    for index, route in enumerate(plan.routes):
        fields = {"route": route_name(index), **_route(route)}
        if route.schedule:
            times = {"start": route.schedule.start, "end": route.schedule.end}
            fields |= {name: _geo_time(plan, time) for name, time in times.items()}
        nodes = walk(route.nodes, route.returns)
        features.append(_feature("LineString", lon_lat[nodes].tolist(), fields))
    for row in plan_rows(plan, lambda time: _geo_time(plan, time)):
        if row["type"] != "depot":
            fields = {title: value for title, value in row.items() if title not in NOT_PROPERTIES}
            features.append(_feature("Point", [row["lon"], row["lat"]], _known(fields)))
    return _dump({"type": "FeatureCollection", "features": features})


def _geo_time(plan: Plan, time: float) -> str | float:
    """Map programs show properties to people, so clock times read 08:30."""
    return plan.problem.show_time(time) if plan.problem.clock_times else time


def _feature(shape: str, coordinates: list[Any], properties: Row) -> Row:
    geometry = {"type": shape, "coordinates": coordinates}
    return {"type": "Feature", "geometry": geometry, "properties": properties}


def _route(route: Route) -> Row:
    fields = {
        "stops": route.stops,
        "vehicle": route.vehicle or None,
        "load": route.load,
        "other_loads": dict(route.other_loads) or None,
        "distance": route.distance,
        "cost": route.cost,
        "returns": route.returns,
    }
    return _known(fields)


def _details(route: Route) -> Row:
    arcs = [
        {"from": arc.source, "to": arc.target, "familiar": arc.familiar, "reason": arc.reason}
        for arc in route.arcs
    ]
    return _known({"schedule": route.schedule and asdict(route.schedule), "arcs": arcs or None})


def _known(fields: Row) -> Row:
    return {name: value for name, value in fields.items() if value is not None}


def _dump(content: Row) -> bytes:
    return (json.dumps(content, indent=2, default=float) + "\n").encode()
