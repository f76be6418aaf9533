"""Reading an orders table: one day's stops."""

import datetime
import os
from pathlib import Path

import numpy as np

from hybrid_vrp.io.table import Source, Table
from hybrid_vrp.io.values import dates
from hybrid_vrp.io.visits import Visits, read_visits
from hybrid_vrp.problem import Problem


def read_orders(source: Source, capacity: float | None, default_capacity: float | None) -> Problem:
    """The depot, then the stops in the order of their first rows."""
    visits = read_visits(source, ("window",))
    table, ids, is_depot = visits.table, visits.ids, visits.is_depot
    table.refuse(
        table["window"].filled & ~is_depot,
        "time windows are not supported; remove their columns to plan without them",
    )
    if capacity is None:
        capacity = _capacity(visits) or default_capacity
    if "demand" in table:
        blank = np.isnan(visits.demands) & ~is_depot
        table.refuse(blank, lambda row: f'stop "{ids[row]}" has no demand; write 0 for none')
        table.refuse(is_depot & (visits.demands > 0), "the depot cannot have a demand")
    elif capacity is not None and table.unknown:
        table.require("demand")  # under a title that is not known, it would be ignored

    stops = np.where(is_depot, -1, ids.codes)
    _, first_rows, groups = np.unique(stops, return_index=True, return_inverse=True)
    visits.check_places(first_rows[groups])
    order = np.append(0, 1 + np.argsort(first_rows[1:]))
    demands = np.bincount(groups, np.nan_to_num(visits.demands))
    name = Path(source).name if isinstance(source, str | os.PathLike) else ""
    return visits.problem(first_rows[order], demands[order], capacity, _date(table), name)


def _capacity(visits: Visits) -> float | None:
    given = visits.capacities > 0
    first = float(visits.capacities[given.argmax()])
    visits.table.refuse(
        given & (visits.capacities != first),
        f"the capacity is not {first:.12g} as above, and a mixed fleet is not supported",
    )
    return first if given.any() else None


def _date(table: Table) -> datetime.date | None:
    days = dates(table, "date")
    first = int((days > 0).argmax())
    table.refuse(
        (days > 0) & (days != days[first]),
        lambda row: (
            f"orders must be for one day, but here is {table['date'][row]} "
            f"after {table['date'][first]}"
        ),
    )
    return datetime.date.fromordinal(days[first]) if days[first] else None
