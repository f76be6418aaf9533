"""The options of `hybrid-vrp solve`, under the headings of its help."""

import datetime
import math
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

import typer

from hybrid_vrp.errors import InputError

from . import options


def _under(heading: str) -> Callable[..., Any]:
    def option(name: str, metavar: str | None, meaning: str, **more: Any) -> Any:
        return typer.Option(name, metavar=metavar, help=meaning, rich_help_panel=heading, **more)

    return option


def _share(text: str) -> float:
    """Read "5%". A bare 5 or 0.05 could mean either of two things, so it is refused."""
    try:
        value = float(text.removesuffix("%"))
        if 0 <= value < math.inf and (text.endswith("%") or value == 0):
            return value / 100
    except ValueError:
        pass
    raise typer.BadParameter(f'give a percentage of 0 or more, such as 5%, not "{text}".')


def _date(text: str) -> datetime.date:
    try:
        return datetime.date.fromisoformat(text)
    except ValueError:
        raise typer.BadParameter(f'give a date such as 2026-03-16, not "{text}".') from None


def capacities(given: list[str] | None) -> dict[str, float] | None:
    """The values of --capacity by the name of their load. A bare number is for the demand."""
    named = [text if "=" in text else f"demand={text}" for text in given or ()]
    values = options.assignments("--capacity", named, "volume=8")
    try:
        return {name: float(value) for name, value in values.items()} or None
    except ValueError:
        raise InputError(
            f'--capacity takes a number, as in 13 or volume=8.5, not "{" ".join(given or ())}".'
        ) from None


_plan, _habit, _fleet, _travel = map(_under, ("The plan", "Preferences", "Vehicles", "Travel"))

Outputs = Annotated[
    list[Path] | None,
    typer.Option(
        "--output",
        "-o",
        metavar="FILE",
        help="Write .csv, .xlsx, .html, .json, .geojson, .sol or .png. Repeatable.",
        rich_help_panel="The plan",
    ),
]
Date = Annotated[
    datetime.date | None,
    _plan("--date", "YYYY-MM-DD", "The day of the deliveries. Default: the file's.", parser=_date),
]
StartFrom = Annotated[
    Path | None, _plan("--from", "PLAN", "Change this plan as little as the orders allow.")
]
AllowUnserved = Annotated[
    bool, _plan("--allow-unserved", None, "Leave out the stops that do not fit, and say why.")
]
Tiles = Annotated[
    str | None, _plan("--tiles", "osm|URL", "Let an .html page fetch a street map. Default: none.")
]

Model = Annotated[Path | None, _habit("--model", "FILE", "From train. Default: the shipped model.")]
History = Annotated[
    Path | None, _habit("--history", "PATH", "Past routes, in place of the model's own.")
]
Beta = Annotated[
    float | None, _habit("--beta", "B", "From 0 (shortest) to 1 (most familiar). Default: fitted.")
]
MaxDetour = Annotated[
    float | None,
    _habit("--max-detour", "PERCENT", "Stay this near the shortest plan: 5%.", parser=_share),
]

Fleet = Annotated[
    Path | None,
    _fleet("--fleet", "FILE", "Named vehicles with their capacities, costs and shifts."),
]
Capacity = Annotated[
    list[str] | None,
    _fleet(
        "--capacity",
        "[LOAD=]Q",
        "What a vehicle holds: 13, or weight=900 and again volume=8. "
        "Default: the file's, or the history's.",
    ),
]
Vehicles = Annotated[int | None, _fleet("--vehicles", "K", "The most routes.")]
UseAllVehicles = Annotated[bool, _fleet("--use-all-vehicles", None, "Give every vehicle a route.")]
MaxRouteLength = Annotated[
    float | None, _fleet("--max-route-length", "DISTANCE", "The longest route.")
]
Shift = Annotated[
    str | None, _fleet("--shift", "FROM-TO", "When routes may run: 08:00-17:00, or 08:00-.")
]
ShiftLength = Annotated[
    str | None, _fleet("--shift-length", "TIME", "The longest that a route may take: 8h or 7:30.")
]
OpenRoutes = Annotated[bool, _fleet("--open-routes", None, "End each route at its last stop.")]

Distances = Annotated[
    Path | None, _travel("--distances", "FILE", "A matrix by stop id, or OSRM's table (.json).")
]
Durations = Annotated[Path | None, _travel("--durations", "FILE", "The same for travel times.")]
Roads = Annotated[
    Path | None, _travel("--roads", "FILE", "A street network (.graphml), as OSMnx saves it.")
]
Speed = Annotated[float | None, _travel("--speed", "V", "Distance an hour: km/h for lat, lon.")]
Rounding = Annotated[
    options.Rounding | None,
    _travel("--rounding", None, "Of a VRPLIB file's distances. Default: nearest."),
]

Workers = Annotated[
    int | None, typer.Option(min=1, metavar="N", help="Threads to search on. Default: all cores.")
]
