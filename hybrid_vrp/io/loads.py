"""Which of a table's loads goes with which capacity."""

import re
from collections.abc import Collection, Mapping

from hybrid_vrp.errors import InputError
from hybrid_vrp.io.header import simplify, two_candidates
from hybrid_vrp.io.table import Part, Table
from hybrid_vrp.io.titles import LOADS
from hybrid_vrp.io.units import LOAD_UNITS, stated_unit

PLAIN = ""  # the name of a capacity that says nothing of what it holds


def load_columns(titles: Collection[str]) -> dict[str, str]:
    """The columns of loads among `titles`, by the load's name."""
    further = {name.removeprefix("demand_"): name for name in titles if name.startswith("demand_")}
    return {name: name for name in LOADS if name in titles} | further


def capacity_columns(titles: Collection[str]) -> dict[str, str]:
    """The columns of capacities among `titles`, by the name of what they hold."""
    return {re.sub("capacity_?", "", name, count=1): name for name in titles if _is_capacity(name)}


def _is_capacity(name: str) -> bool:
    return name.split("_")[0] == "capacity"


def main_load(table: Table, part: Part, capacities: Collection[str]) -> tuple[str | None, str]:
    """The load that is the problem's `demands`, and the capacity that limits it.

    The load is None if there is none. Every other capacity limits the load of its own name.
    """
    loads = [name for name in load_columns(part.titles) if name in LOADS or name in capacities]
    unmatched = [name for name in capacities if name not in loads]
    if "demand" in loads and _is_meant(part.titles, table):
        return "demand", unmatched[0] if len(unmatched) == 1 else PLAIN
    limited = [name for name in loads if name in capacities]
    if limited and PLAIN not in capacities:
        return limited[0], limited[0]
    free = [name for name in loads if name not in capacities]
    if len(free) > 1 and PLAIN in capacities:
        raise several_loads(part, free)
    return free[0] if free else None, PLAIN


def unit_ratio(load: str, capacity_title: str, load_title: str) -> float:
    """What turns a capacity into its load's unit, where both titles state theirs."""
    held, own = (stated_unit(t, LOAD_UNITS.get(load, {})) for t in (capacity_title, load_title))
    return held / own if held and own else 1.0


def several_loads(part: Part, names: list[str]) -> InputError:
    return two_candidates(part.sheet.name, "demand", *(part.titles[name] for name in names[:2]))


def _is_meant(titles: Mapping[str, str], table: Table) -> bool:
    """Whether the demand column is called that, and is not just a quantity of something."""
    named = "demand" in (table.hints.get("columns") or {})
    return named or simplify(titles["demand"]).startswith("demand")
