"""Reading the response of OSRM's table service, which is in metres and seconds."""

import json
from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy.spatial import KDTree

from hybrid_vrp import geometry
from hybrid_vrp.errors import InputError
from hybrid_vrp.files import StrPath
from hybrid_vrp.geometry import Floats, Ints
from hybrid_vrp.io.matrix import KINDS, Kind, Travel
from hybrid_vrp.io.text import read_text

SIZES = {"distances": 1000, "durations": 60}
# How much farther than OSRM says that it moved a point onto the road its stop may be, in km.
IN_PLACE, NEARBY = 0.025, 0.25


def read_osrm(
    path: StrPath, ids: Sequence[str] | None, places: Floats | None, listed: Ints | None
) -> Travel:
    """The response names no stop, so its waypoints are matched to the `lat, lon` in `places`.

    Without either, its rows are taken to be the nodes in `listed`, in that order.
    """
    content = read_text(path)
    try:
        response = json.loads(content)
        if response.get("code", "Ok") != "Ok":
            said = f"{response['code']}: {response.get('message', 'no table')}".rstrip(".")
            raise InputError(f"{path}: OSRM answered {said[:200]}.")
        tables = {kind: np.array(response[kind], float) for kind in KINDS if kind in response}
        ((height, width),) = {table.shape for table in tables.values()}
        ends = [
            _waypoints(response.get(end), n)
            for end, n in (("sources", height), ("destinations", width))
        ]
    except InputError:
        raise
    except (
        ValueError,
        TypeError,
        KeyError,
        AttributeError,
        RecursionError,
        OverflowError,
    ) as error:
        raise InputError(
            f'{path}: this is no table response of OSRM, with "distances" or "durations".'
        ) from error
    if ids is None or listed is None:
        ids, listed = [f"waypoint {i}" for i in range(height)], np.arange(height)
    rows, columns = (
        _match(path, ids, places, listed, waypoints, size)
        for waypoints, size in zip(ends, (height, width), strict=True)
    )
    matrices: dict[Kind, Floats] = {}
    for kind, table in tables.items():
        table[np.isinf(table) | (table < -1)] = np.nan
        # OSRM rounds each leg, which can leave a hair below 0 between neighbours.
        matrices[kind] = np.maximum(table[np.ix_(rows, columns)], 0) / SIZES[kind]
    return Travel(str(path), ids, matrices, set(matrices))


def _waypoints(listed: Any, size: int) -> Floats | None:
    """Each waypoint's lat and lon, and the kilometres by which it was moved onto the road."""
    if not listed:
        return None
    rows = [(*point["location"][::-1], point.get("distance", 0) / 1000) for point in listed]
    return np.asarray_chkfinite(rows, dtype=float).reshape(size, 3)


def _match(
    path: StrPath,
    ids: Sequence[str],
    places: Floats | None,
    listed: Ints,
    waypoints: Floats | None,
    size: int,
) -> Ints:
    """Each node's place in the response."""
    in_order = np.argsort(listed)
    if places is None or waypoints is None:
        if size != len(ids):
            raise InputError(
                f"{path}: the table has {size} places for {len(ids)} stops and depot; "
                "with no lat, lon to match by, it must list them as the orders do."
            )
        return in_order

    def gaps(matches: Ints) -> Floats:
        return geometry.great_circle(places, waypoints[matches, :2]) - waypoints[matches, 2]

    if size == len(ids) and gaps(in_order).max() <= IN_PLACE:
        return in_order
    tree = KDTree(geometry.project(waypoints[:, :2], places[0]))
    nearest = np.asarray(tree.query(geometry.project(places, places[0]))[1])
    for node in np.flatnonzero(gaps(nearest) > NEARBY).tolist():
        raise InputError(
            f'{path}: no waypoint is at stop "{ids[node]}"; the nearest is '
            f"{gaps(nearest)[node]:.3g} km off. OSRM takes lon,lat, in that order."
        )
    return nearest
