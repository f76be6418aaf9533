"""What lies under the routes on a page's map: the stops' places, the scale and any tiles."""

import math
import re
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from hybrid_vrp.errors import InputError
from hybrid_vrp.geometry import EARTH_RADIUS_KM, Floats
from hybrid_vrp.problem import Problem

OSM_TILES = "https://tile.openstreetmap.org/{z}/{x}/{y}.png"
MERCATOR_EDGE = 85.0511  # degrees of latitude at which the square of map tiles ends


class Tiles(NamedTuple):
    url: str
    origin: str
    credit: str


def tile_source(tiles: str, problem: Problem) -> Tiles:
    """The server that `tiles` names: "osm", or an address with {z}, {x} and {y} in it."""
    url = OSM_TILES if tiles == "osm" else str(tiles)
    found = re.match(r"https?://([a-z0-9.-]+)(:\d+)?(?=[/?])", url, re.IGNORECASE)
    if not found or not all(f"{{{axis}}}" in url for axis in "zxy"):
        raise InputError(f'tiles must be osm or an address such as {OSM_TILES}, not "{tiles}".')
    if not problem.geographic:
        raise InputError("map tiles need lat, lon, which the problem does not have.")
    credit = "© OpenStreetMap contributors" if url == OSM_TILES else f"Map: {found[1]}"
    return Tiles(url, found[0], credit)


def distance_unit(problem: Problem) -> str:
    """Kilometres where distances come from `lat, lon`; any other unit is not known."""
    return "km" if problem.geographic and problem.matrix is None else ""


def walk(route: Sequence[int], returns: bool) -> list[int]:
    """The nodes that a route passes, from the depot on."""
    return [0, *map(int, route), *[0] * returns]


def ground(problem: Problem) -> dict[str, Any]:
    """The stops as the map takes them: `y` runs down, and `scale` is the length of one unit."""
    if problem.coordinates is not None and problem.geographic:
        points = _mercator(problem.coordinates)
        latitude = math.radians(problem.coordinates[0, 0])
        scale = 2 * math.pi * EARTH_RADIUS_KM * math.cos(latitude)
    else:
        points = (problem.points - problem.points[0]) * (1, -1)
        scale = 1.0
    # A millionth of the map's width is finer than any zoom shows, and keeps the page small.
    digits = 6 - math.floor(math.log10(np.ptp(points, axis=0).max() or 1e-4))
    x, y = points.round(digits).T.tolist()
    return {
        "ids": problem.ids,
        "x": x,
        "y": y,
        "scale": scale,
        "geographic": problem.geographic,
        "estimated": problem.coordinates is None,
    }


def _mercator(places: Floats) -> Floats:
    """Web Mercator, with the world from 0 to 1. Stops across the date line stay by the depot."""
    lat, lon = places.T
    east = lon[0] + (lon - lon[0] + 180) % 360 - 180
    north = np.arcsinh(np.tan(np.radians(lat.clip(-MERCATOR_EDGE, MERCATOR_EDGE))))
    return np.column_stack([0.5 + east / 360, 0.5 - north / (2 * np.pi)])
