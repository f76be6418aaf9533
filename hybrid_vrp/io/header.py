"""Which column of a table holds what, judged by its title."""

import re
import unicodedata
from collections.abc import Collection, Sequence

from hybrid_vrp.errors import InputError

_ID = "(id|no|nr|num|number|code|ref)"
_PLACE = "(customer|cust|client|location|site|store|shop|account|shipto|node)"
_UNIT = "(kgs?|lbs?|t|l|m3|pcs|units|pallets)?"

# Each column's titles, surest first, as `simplify` leaves them.
_TITLES = {
    "date": ("date", "(delivery|route|service|plan|visit|trip|tour)(date|day)|datum", "day"),
    "route": ("route", f"route{_ID}", f"routename|(tour|trip|run|round){_ID}?"),
    "sequence": (
        "sequence",
        f"(stop|visit|delivery|route)?seq(uence)?{_ID}?|(stop|visit)order",
        "stop(no|nr|num|number)|pos(ition)?",
    ),
    "arrival": ("(actual)?arriv(al|ed)(time|at)?", "eta|(planned|estimated)arrival(time)?|time"),
    "stop": (
        "stop",
        f"stop(id|code|ref)|{_PLACE}{_ID}",
        _PLACE,
        "id",
        f"(stop|{_PLACE})?name",
        "stop(no|nr|num|number)",
        f"order{_ID}",
    ),
    "type": ("type", "(stop|location|node|visit|activity)type", "kind|activity"),
    "lat": ("lat", f"(gps|geo|stop|{_PLACE})?lat(itude)?"),
    "lon": ("lon", f"(gps|geo|stop|{_PLACE})?(lon|lng|long|longitude)"),
    "x": ("x", "xcoord(inate)?|coordx|easting"),
    "y": ("y", "ycoord(inate)?|coordy|northing"),
    "demand": (
        f"demand{_UNIT}",
        "(order|total)?(quantity|qty|load|weight|volume|pallets|units|cases|parcels|packages|kg)"
        + _UNIT,
    ),
    "capacity": (f"capacity{_UNIT}", f"(vehicle|truck|van)capacity{_UNIT}|maxload"),
    "vehicle": ("vehicle", f"(vehicle|truck|van)({_ID}|name)?", f"driver({_ID}|name)?"),
    "zone": ("zone", f"zone({_ID}|name)", "area|district|territory"),
    "window": (
        "(time|delivery)?window.*|tw(start|end|open|close)?|(ready|due)time|earliest|latest",
    ),
}


def simplify(text: object) -> str:
    """Lower-case letters and digits only, with accents and any unit in brackets left out."""
    bare = re.sub(r"\(.*?\)|\[.*?\]", "", str(text)).replace("#", "no")
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKD", bare)).lower()


def meanings(title: object) -> dict[str, int]:
    """The columns that `title` may stand for, each with its rank: 0 is the surest."""
    word = simplify(title)
    return {
        name: rank
        for name, patterns in _TITLES.items()
        for rank, pattern in reversed(list(enumerate(patterns)))
        if re.fullmatch(pattern, word)
    }


def is_header(row: Sequence[object]) -> bool:
    names = {min(found, key=found.__getitem__) for found in map(meanings, row) if found}
    return len(names) >= 3 and not names.isdisjoint({"stop", "lat", "x"})


def find_columns(titles: Sequence[object], wanted: Collection[str], where: str) -> dict[str, int]:
    """The position of each wanted column that is present. No position serves twice."""
    free = {position: meanings(title) for position, title in enumerate(titles)}
    positions: dict[str, int] = {}
    for name in _TITLES:
        if name not in wanted or (name == "arrival" and "sequence" in positions):
            continue
        ranks = {position: found[name] for position, found in free.items() if name in found}
        best = [position for position, rank in ranks.items() if rank == min(ranks.values())]
        if len(best) > 1 and name != "window":
            raise InputError(
                f'{where}: both "{titles[best[0]]}" and "{titles[best[1]]}" could be the {name} '
                f'column; give only the right one the title "{name}".'
            )
        if best:
            positions[name] = best[0]
            del free[best[0]]
    return positions
