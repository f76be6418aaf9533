"""Columns that are not read, though they plainly state a constraint. None is ever ignored."""

import re
from collections.abc import Mapping
from typing import NamedTuple

from hybrid_vrp.errors import InputError
from hybrid_vrp.io.header import simplify
from hybrid_vrp.io.table import Table
from hybrid_vrp.io.times import looks_like_span
from hybrid_vrp.io.values import says_no


class Refusals(NamedTuple):
    """Patterns of titles, as `simplify` leaves them.

    Attributes
    ----------
    unsupported
        Each with what it asks for.
    unclear
        Each with the column that it may stand for.
    span
        The column that cells such as 08:00-12:00 may stand for, under any title.
    """

    unsupported: Mapping[str, str]
    unclear: Mapping[str, str]
    span: str


IN_ORDERS = Refusals(
    {
        "(required)?(skills?|equipment|capabilit(y|ies))(required)?|requires": "skills",
        "(required|allowed)?(vehicle|truck)(type|class|size)s?": "a type of vehicle",
        "(needs|requires)?(taillift|liftgate|refrigerat.*|chilled|frozen|hazmat|adr)(required)?"
        "|temp(erature)?(zone|class)?": "special vehicles",
        "max(imum)?(vehicle|truck)?(height|width|length)|(height|width|length)limit": "size limits",
        "(pickup|collect(ion)?|backhaul|returns?)(demand|load|quantity|qty|weight|volume|amount|kg)"
        "|pickup|backhaul": "pickups",
        "(pickup|collection)(stop|location|address|lat|lon|id)": "paired pickups",
        "(must)?(come|visit|be)?(before|after)stop|preced.*|must(be)?(first|last)": "an order",
        "((time|delivery)?(window|slot)|tw).*[2-9].*|(open|close|from|to)[2-9]": "a second window",
    },
    {"(time|delivery)?window.+|(earliest|latest).*time.*": "window"},
    "window",
)
IN_FLEETS = Refusals(
    {
        "(avg|average|max)?speed.*": "a speed for each vehicle",
        "(lunch|rest)?breaks?.*|lunch.*": "breaks",
        "skills?|equipment|capabilit(y|ies)": "skills",
        "max(imum)?(stops|orders|visits|drops|jobs|tasks)": "a limit on the number of stops",
        "max(imum)?(drive|driving|travel)(time|hours)": "a limit on driving time",
        "(max)?(trips|reloads?)": "several trips",
        "(start|end|home)(depot|location|address|lat|lon|lng|x|y).*|depot(id)?": "several depots",
        "(cost|rate)?perhour|hourly(cost|rate)|timecost|overtime.*|costperstop": "other costs",
        "(allowed)?(zones?|areas?|territory)": "areas",
    },
    {".*costs?|price|rate": "fixed_cost", ".*capacity.*|max.*|.*limit": "capacity"},
    "shift",
)


def refuse_unread(table: Table, refusals: Refusals) -> None:
    for part in table.parts:
        for title, cells in part.unread.items():
            if all(map(says_no, cells)):
                continue
            asked, name = (
                _first(patterns, title) for patterns in (refusals.unsupported, refusals.unclear)
            )
            name = refusals.span if any(map(looks_like_span, cells)) else name
            cause = f'seems to be a limit; to read it, name it as in --column {name}="{title}"'
            if asked:
                cause = f"asks for {asked}, which hybrid-vrp does not support"
            if asked or name:
                raise InputError(
                    f'{part.sheet.name}: column "{title}" {cause}; to plan without it, give '
                    f'--ignore-column "{title}".'
                )


def _first(patterns: Mapping[str, str], title: str) -> str:
    word = simplify(title)
    return next((said for pattern, said in patterns.items() if re.fullmatch(pattern, word)), "")
