"""Fitting the orders to the fleet: each load to its capacity, each named vehicle to its own."""

import re
from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from hybrid_vrp.fleet import Fleet, Vehicle
from hybrid_vrp.geometry import Floats
from hybrid_vrp.io.header import spelling
from hybrid_vrp.io.loads import PLAIN, capacity_columns, load_columns, main_load, unit_ratio
from hybrid_vrp.io.orders import Orders
from hybrid_vrp.io.table import Table
from hybrid_vrp.io.titles import LOADS
from hybrid_vrp.io.values import text


def capacities_of(fleet: Fleet) -> set[str]:
    """The names of the capacities that any vehicle has."""
    return {name for kind in fleet.kinds for name in _held(kind)}


def fit_loads(
    orders: Orders,
    fleet: Fleet,
    held: dict[str, float],
    fleet_table: Table | None,
    say: Callable[[str], None],
) -> tuple[Fleet, Floats | None, dict[str, Floats]]:
    """The fleet with `held` on top, in the orders' units; the main demands; and the others.

    The titles of `fleet_table` tell in which units the fleet's capacities are.
    """
    table, part = orders.table, orders.table.part()
    limited = sorted(capacities_of(fleet) | held.keys())
    columns = {n: c for n, c in load_columns(table.columns).items() if n in LOADS or n in limited}
    main, main_capacity = main_load(table, part, limited)
    load_of = {name: name for name in limited} | {main_capacity: main or PLAIN}
    for name in limited:
        if load_of[name] not in columns and (name or columns or part.unknown):
            raise table.missing(
                name if name in LOADS else f"demand_{name}".rstrip("_"),
                instead=", though the vehicles have a capacity for it",
            )

    def fitted(own: dict[str, float], source: Table | None) -> dict[str, Any]:
        titles = capacity_columns(source.columns) if source is not None else {}
        for name in own.keys() & titles.keys():
            assert source is not None
            own[name] *= unit_ratio(name, source.title(titles[name]), table.title(load_of[name]))
        return {"capacity": own.pop(main_capacity, None), "capacities": own}

    if fleet.named:
        named = [replace(kind, **fitted(_held(kind), fleet_table)) for kind in fleet.kinds]
        fleet = replace(fleet, named=tuple(named), capacity=None, capacities={})
        shared = fitted(dict(held), None)
        largest = [q for q in (fleet.loosest("capacity"), shared["capacity"]) if q is not None]
        shared["capacity"] = min(largest, default=None)
    else:
        shared = fitted(_held(fleet) | held, fleet_table)
    counted = {load_of[name] for name in limited}
    demands = {name: orders.demands(column, name in counted) for name, column in columns.items()}
    if free := [table.title(columns[n]) for n in columns if n not in counted and demands[n].any()]:
        loads = " or ".join(f'"{title}"' for title in free)
        say(f"No capacity is given, so {loads} does not limit the routes; --capacity sets one.")
    others = {"quantity" if n == "demand" else n: d for n, d in demands.items() if n != main}
    return replace(fleet, **shared), demands.get(main or ""), others


def _held(holder: Vehicle | Fleet) -> dict[str, float]:
    plain = {} if holder.capacity is None else {PLAIN: holder.capacity}
    return plain | dict(holder.capacities)


def vehicle_rules(orders: Orders, fleet: Fleet) -> dict[str, dict[str, set[str]]]:
    """By "pinned" and "barred", the vehicles of each stop. "Van" stands for "Van 1", "Van 2"..."""
    table, meant = orders.table, defaultdict(set)
    for name in fleet.names:
        meant[spelling(re.sub(r" \d+$", "", name))].add(name)
    meant.update({spelling(name): {name} for name in fleet.names})
    rules: dict[str, dict[str, set[str]]] = {"pinned": {}, "barred": {}}
    for column, rule in orders.rule_columns().items():
        title = table.title(column)
        for row in orders.has_rule(column).nonzero()[0].tolist():
            stop, cell = orders.ids[orders.nodes[row]], text(table[column][row])
            listed = [cell] if spelling(cell) in meant else re.split(r"[;,|/]", cell)
            names = set()
            for name in filter(None, map(str.strip, listed)):
                if spelling(name) not in meant:
                    fault = "is not in the fleet" if fleet.named else "needs a --fleet file"
                    raise table.error(
                        row,
                        f'"{title}" names vehicle "{name}", which {fault}; to plan without that '
                        f'column, give --ignore-column "{title}"',
                    )
                names |= meant[spelling(name)]
            own = rules[rule].get(stop, names)
            rules[rule][stop] = own & names if rule == "pinned" else own | names
            if names and not rules[rule][stop]:
                raise table.error(
                    row, f'the orders of stop "{stop}" are pinned to different vehicles'
                )
    return rules
