"""Drivers keep their areas: who usually serves each stop, and so who should drive each route."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.sparse import csr_array

from hybrid_vrp.history import History
from hybrid_vrp.plan import NodeRoutes
from hybrid_vrp.problem import Problem


@dataclass(frozen=True)
class Drivers:
    """The vehicles that may drive on a day, and each one's share of each node's past visits."""

    names: tuple[str, ...]
    shares: csr_array  # [names and then a row of zeros, nodes]
    is_roster: bool  # whether every route needs one of the names

    @classmethod
    def of(cls, problem: Problem, history: History | None, roster: Sequence[str] = ()) -> "Drivers":
        """The vehicles of `roster`, or else all that served the problem's stops before its day."""
        known = history.vehicle_shares(problem.date) if history else {}
        served = [(node, known[stop]) for node, stop in enumerate(problem.ids) if stop in known]
        names = tuple(roster or sorted({name for _, shares in served for name in shares}))
        row = {name: number for number, name in enumerate(names)}
        cells = [(row[n], node, s) for node, own in served for n, s in own.items() if n in row]
        rows, nodes, shares = np.array(cells).reshape(-1, 3).T
        shape = len(names) + 1, problem.num_nodes
        table = csr_array((shares, (rows.astype(int), nodes.astype(int))), shape=shape)
        return cls(names, table, bool(roster))

    def shares_of(self, names: Sequence[str]) -> csr_array:
        """One row for each of `names`, which is zero for an unknown one."""
        row = {name: number for number, name in enumerate(self.names)}
        return self.shares[[row.get(name, len(row)) for name in names]]

    def name(self, routes: NodeRoutes, given: Sequence[str] = ()) -> list[str]:
        """Each route's vehicle: the one `given`, or else so that most stops keep their usual one.

        Unless there is a roster, a route that no free vehicle knows gets "".
        """
        names = [*given, *[""] * len(routes)][: len(routes)]
        names = [name if len(route) else "" for name, route in zip(names, routes, strict=True)]
        free = [name for name in self.names if name not in names]
        open_routes = [k for k, route in enumerate(routes) if len(route) and not names[k]]
        if free and open_routes:
            stops = np.concatenate([routes[k] for k in open_routes])
            starts = np.cumsum([0, *(len(routes[k]) for k in open_routes)])
            shape = len(open_routes), self.shares.shape[1]
            members = csr_array((np.ones(len(stops)), stops, starts), shape=shape)
            known = (members @ self.shares_of(free).T).toarray()
            for route, vehicle in zip(*linear_sum_assignment(known, maximize=True), strict=True):
                if self.is_roster or known[route, vehicle]:
                    names[open_routes[route]] = free[vehicle]
        return names
