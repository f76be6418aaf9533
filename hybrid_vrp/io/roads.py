"""Distances and durations along a street network, as OSMnx saves it."""

import io
import os
import re
import warnings
from collections.abc import Sequence
from itertools import pairwise
from typing import Any, NamedTuple
from xml.etree.ElementTree import ParseError

import networkx as nx
import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components, dijkstra
from scipy.spatial import KDTree

from hybrid_vrp import geometry
from hybrid_vrp.errors import InputError
from hybrid_vrp.geometry import Floats, Ints
from hybrid_vrp.io.limits import MAX_MATRIX_STOPS, check_limit
from hybrid_vrp.io.matrix import Kind, Travel
from hybrid_vrp.io.text import read_bytes

FARTHEST_FROM_ROAD = 500  # metres
PIECE = 100  # metres: streets are cut this short, so that a piece's middle tells where it is
SAME_SPOT = 0.5  # metres: a two-way street is two edges, and a stop lies on both
# One search finds a way's length and its time: a weight is whole centimetres times TICKS, plus
# whole 32nds of a second. Both fit in a float's 53 bits up to 10,000 km and three days.
TICKS, TICKS_A_SECOND = 2.0**23, 32
CELLS_AT_ONCE = 10_000_000
_USED = {b"x", b"y", b"crs", b"length", b"travel_time", b"speed_kph", b"geometry", b"highway"}


class Streets(NamedTuple):
    """A network's directed edges. Lengths are metres; times are seconds, or NaN if not given."""

    name: str
    geographic: bool | None
    nodes: Floats
    tails: Ints
    heads: Ints
    lengths: Floats
    times: Floats
    shapes: list[str | None]
    can_stop: np.ndarray


def read_streets(source: Any) -> Streets:
    """From a GraphML file, or from a networkx graph."""
    if isinstance(source, Streets):
        return source
    is_file = isinstance(source, str | os.PathLike)
    name = str(source) if is_file else "the street graph"
    graph = _load(source) if is_file else source
    if not isinstance(graph, nx.Graph):
        raise InputError(f"roads must be a path or a networkx graph, not {type(source).__name__}.")
    index = {node: number for number, node in enumerate(graph)}
    edges = list(graph.edges(data=True))
    if not graph.is_directed():
        edges += [(head, tail, data) for tail, head, data in edges]
    if not edges:
        raise InputError(f"{name}: the graph has no streets.")

    def numbers(items: list[Any], key: str, required: bool) -> Floats:
        values = np.array([_number(item[-1].get(key)) for item in items])
        for at in np.flatnonzero(np.isnan(values) & required):
            owner = " to ".join(f'"{node}"' for node in items[at][:-1])
            kind = "node" if len(items[at]) == 2 else "the street from"
            raise InputError(
                f'{name}: {kind} {owner} has no number for "{key}", as OSMnx gives it.'
            )
        return values

    nodes = list(graph.nodes(data=True))
    lengths = np.abs(numbers(edges, "length", True))
    times, speeds = numbers(edges, "travel_time", False), numbers(edges, "speed_kph", False)
    times = np.where(times >= 0, times, 3.6 * lengths / np.where(speeds > 0, speeds, np.nan))
    crs = str(graph.graph.get("crs", "")).lower()
    return Streets(
        name,
        bool(re.search(r"epsg:4326|longlat|latlong|crs84", crs)) if crs else None,
        np.column_stack([numbers(nodes, "x", True), numbers(nodes, "y", True)]),
        np.array([index[tail] for tail, _, _ in edges]),
        np.array([index[head] for _, head, _ in edges]),
        lengths,
        times,
        [data.get("geometry") for _, _, data in edges],
        np.array(["motorway" not in str(data.get("highway")) for _, _, data in edges]),
    )


def travel_on(streets: Streets, ids: Sequence[str], places: Floats, geographic: bool) -> Travel:
    """The shortest ways between the points of the streets that are nearest to `places`.

    A duration is that of the same way. There are none if any street lacks a time.
    """
    check_limit(streets.name, len(ids) - 1, MAX_MATRIX_STOPS, "stops in a matrix")
    if streets.geographic not in (None, geographic):
        need = "the graph as it was before project_graph" if geographic else "orders with lat, lon"
        raise InputError(
            f"{streets.name}: the stops' coordinates are of another kind; give {need}."
        )
    spots, first, spot_of = np.unique(places, axis=0, return_index=True, return_inverse=True)
    edges, shares, owners = _snap(streets, spots, geographic, [ids[node] for node in first])
    graph = _graph(streets, edges, shares, owners, len(spots))
    stops = len(streets.nodes) + np.arange(len(spots))
    batches = np.array_split(stops, -(-len(stops) * graph.shape[0] // CELLS_AT_ONCE))
    weights = np.vstack(
        [dijkstra(graph, indices=batch)[:, stops] for batch in batches if len(batch)]
    )
    weights = weights[np.ix_(spot_of, spot_of)]
    if (apart := np.isinf(weights)).any():
        worst = int((apart.sum(axis=0) + apart.sum(axis=1))[1:].argmax()) + 1
        source, target = worst, int(apart[worst].argmax())
        if not apart[worst].any():
            source, target = int(apart[:, worst].argmax()), worst
        raise InputError(
            f'{streets.name}: no streets lead from "{ids[source]}" to "{ids[target]}"; '
            "one-way streets or the edge of the map cut them off."
        )
    centimetres, ticks = np.divmod(weights, TICKS)
    matrices: dict[Kind, Floats] = {"distances": centimetres / 1e5}
    if not np.isnan(streets.times).any():
        matrices["durations"] = ticks / (60 * TICKS_A_SECOND)
    return Travel(streets.name, ids, matrices, set(matrices))


def count_cut_off(streets: Streets) -> int:
    """How many nodes lie outside the largest part in which every node leads to every other."""
    size = len(streets.nodes)
    graph = csr_array((np.ones(len(streets.tails)), (streets.tails, streets.heads)), (size, size))
    return size - int(np.bincount(connected_components(graph, connection="strong")[1]).max())


def _load(path: Any) -> nx.MultiDiGraph:
    content = read_bytes(path)
    # Names, lanes and the like are most of a file, and networkx is slow to decode them.
    keys = re.findall(rb'<key id="(\w+)" for="\w+" attr.name="([^"]*)"', content[:100_000])
    if unused := b"|".join(key for key, name in keys if name not in _USED):
        content = re.sub(rb'<data key="(?:%b)">[^<]*</data>' % unused, b"", content)
    try:
        with warnings.catch_warnings(action="ignore"):
            return nx.read_graphml(io.BytesIO(content), force_multigraph=True)
    except (ParseError, nx.NetworkXError, LookupError, ValueError, TypeError, AttributeError) as e:
        raise InputError(f"{path}: this is not a graph in GraphML ({str(e)[:100]}).") from e


def _number(value: Any) -> float:
    try:
        return number if abs(number := float(value)) < 1e12 else np.nan
    except (TypeError, ValueError):
        return np.nan


def _lines(streets: Streets, edges: Ints) -> tuple[Floats, Ints]:
    """The points along each of these edges from tail to head, and the edge of each point."""
    lines = []
    for edge in edges.tolist():
        tail, head = streets.nodes[streets.tails[edge]], streets.nodes[streets.heads[edge]]
        line = np.array([tail, head])
        if (shape := streets.shapes[edge]) is not None:
            try:
                words = str(shape).partition("(")[2].rstrip(") ").replace(",", " ").split()
                line = np.asarray_chkfinite(words, dtype=float).reshape(-1, 2)
                ends = np.abs(line[[0, -1]] - tail).sum(axis=1)
            except (ValueError, IndexError) as error:
                raise InputError(f'{streets.name}: "{str(shape)[:40]}" is no line.') from error
            line = line[::-1] if ends[1] < ends[0] else line
        lines.append(line)
    return np.concatenate(lines), np.repeat(edges, list(map(len, lines)))


def _snap(
    streets: Streets, spots: Floats, geographic: bool, ids: list[str]
) -> tuple[Ints, Floats, Ints]:
    """Where the spots lie on the streets: edges, the share of each that is behind, and the spot."""

    def metres(points: Floats) -> Floats:
        return 1000 * geometry.project(points[:, ::-1], spots[0]) if geographic else points

    stops, nodes = metres(spots[:, ::-1] if geographic else spots), metres(streets.nodes)
    # No point of a street is farther than half its length from its nearer end.
    from_stop = np.asarray(KDTree(stops).query(nodes)[0])
    from_ends = np.minimum(from_stop[streets.tails], from_stop[streets.heads])
    chords = geometry.euclidean(nodes[streets.tails], nodes[streets.heads])
    near = from_ends - np.maximum(streets.lengths, chords) / 2 <= FARTHEST_FROM_ROAD
    candidates = np.flatnonzero(near & (streets.can_stop | ~streets.can_stop.any()))
    points, edge_of = _lines(streets, candidates if len(candidates) else np.array([0]))
    points = metres(points)

    joined = np.flatnonzero(edge_of[1:] == edge_of[:-1])
    cuts = np.ceil(geometry.euclidean(points[joined], points[joined + 1]) / PIECE)
    cuts = cuts.clip(1, 1000).astype(np.int64)
    segment = np.repeat(joined, cuts)
    steps = (points[segment + 1] - points[segment]) / np.repeat(cuts, cuts)[:, None]
    count = np.arange(len(segment)) - np.repeat(np.cumsum(cuts) - cuts, cuts)
    starts, edge_of = points[segment] + count[:, None] * steps, edge_of[segment]
    sizes = np.maximum(np.hypot(*steps.T), 1e-6)
    before = np.cumsum(sizes) - sizes
    behind = before - before[np.searchsorted(edge_of, edge_of)]
    totals = np.bincount(edge_of, sizes)

    tree, found = KDTree(starts + steps / 2), []
    for spot, (stop, gap) in enumerate(zip(stops, np.asarray(tree.query(stops)[0]), strict=True)):
        pieces = np.array(tree.query_ball_point(stop, gap + PIECE), dtype=np.int64)
        along = (((stop - starts[pieces]) * steps[pieces]).sum(1) / sizes[pieces] ** 2).clip(0, 1)
        gaps = geometry.euclidean(starts[pieces] + along[:, None] * steps[pieces], stop)
        if gaps.min() > FARTHEST_FROM_ROAD:
            raise InputError(
                f'{streets.name}: stop "{ids[spot]}" is more than {FARTHEST_FROM_ROAD} m from '
                "every street; check its coordinates, or save a larger map."
            )
        best = np.argsort(gaps)[: (gaps <= gaps.min() + SAME_SPOT).sum()]
        edges, once = np.unique(edge_of[pieces[best]], return_index=True)
        pieces, along = pieces[best[once]], along[best[once]]
        shares = (behind[pieces] + along * sizes[pieces]) / totals[edges]
        found.append((edges, shares.clip(0, 1), np.full(len(edges), spot)))
    edges, shares, owners = map(np.concatenate, zip(*found, strict=True))
    return edges, shares, owners


def _graph(streets: Streets, edges: Ints, shares: Floats, owners: Ints, size: int) -> csr_array:
    """The streets, and a second copy of those with stops that leads from stop to stop."""
    first_stop, links = len(streets.nodes), []
    order = np.lexsort((shares, edges))
    for on_edge in np.split(order, np.flatnonzero(np.diff(edges[order])) + 1):
        edge = edges[on_edge[0]]
        chain = [streets.tails[edge], *(first_stop + owners[on_edge]), streets.heads[edge]]
        for (tail, head), share in zip(
            pairwise(chain), np.diff([0, *shares[on_edge], 1]), strict=True
        ):
            links.append((tail, head, edge, share))
            if share * streets.lengths[edge] < 0.01:  # one spot, so no way round the block
                links.append((head, tail, edge, 0.0))
    added = np.array(links)
    tails = np.append(streets.tails, added[:, 0]).astype(np.int32)
    heads = np.append(streets.heads, added[:, 1]).astype(np.int32)
    edge = np.append(np.arange(len(streets.tails)), added[:, 2]).astype(np.int64)
    share = np.append(np.ones(len(streets.tails)), added[:, 3])
    weights = TICKS * np.round(100 * share * streets.lengths[edge])
    weights += np.round(TICKS_A_SECOND * share * np.nan_to_num(streets.times[edge]))
    # Of parallel streets, the shortest counts. A sparse array would add them up.
    order = np.argsort(weights, kind="stable")
    size += first_stop
    keep = order[np.unique((tails.astype(np.int64) * size + heads)[order], return_index=True)[1]]
    return csr_array((weights[keep], (tails[keep], heads[keep])), shape=(size, size))
