"""Planners who keep master routes and edit them every morning."""

import datetime
from collections.abc import Callable, Iterator
from copy import deepcopy

import numpy as np
from numpy.random import Generator

from hybrid_vrp.geometry import Floats
from hybrid_vrp.history import Day
from hybrid_vrp.plan import giant_tour, split_tour
from hybrid_vrp.simulation.firm import Firm, draw_firm
from hybrid_vrp.simulation.maps import log_uniform
from hybrid_vrp.simulation.planners import as_nodes, optimise, overload
from hybrid_vrp.simulation.tastes import hidden_costs

Routes = list[list[int]]
EDITS = ("move", "swap_near", "swap_any", "reverse", "split", "merge")


class Desk:
    """One planner's way of editing routes of customers."""

    def __init__(self, rng: Generator, firm: Firm) -> None:
        self.rng, self.firm = rng, firm
        self.costs, self.load = hidden_costs(rng, firm), overload(rng)
        self.edit_mix = rng.dirichlet([3, 1, 0.3, 0.7, 0.5, 0.5])
        self.whim = log_uniform(rng, 0.05, 1.5)
        # Some planners load stray orders on the emptier vehicles, wherever those go.
        self.balance = rng.choice([0, 0, 5, 30])
        self.demands: Floats = firm.demands.copy()

    def draw_up(self, weekday: int) -> Routes:
        """New master routes for the customers who usually order on a weekday."""
        firm = self.firm
        usual = np.union1d([0, 1], np.flatnonzero(firm.attendance[weekday] > 0.5))
        problem = firm.problem(usual, firm.demands[usual], None, usual)
        costs = self.costs[np.ix_(usual, usual)] * self.rng.lognormal(0, 0.3, (len(usual),) * 2)
        return [usual[route].tolist() for route in optimise(self.rng, problem, costs, self.load)]

    def insert(self, routes: Routes, stop: int) -> Routes:
        """Put `stop` where it seems to cost least, or on a route of its own."""
        tour = np.append(giant_tour(routes), 0)
        before, after = tour[:-1], tour[1:]
        extra = self.costs[before, stop] + self.costs[stop, after] - self.costs[before, after]
        extra = (extra - extra.min() + 0.5) * self.rng.lognormal(0, self.whim, len(extra))
        route = np.cumsum(before == 0) - 1
        loads = np.bincount(route, self.demands[before])[route] + self.demands[stop]
        fill = loads / (self.firm.capacity or np.inf)
        extra += self.balance * fill + 1e6 * (fill > max(self.load, fill[-1]))
        return split_tour(np.insert(tour, extra.argmin() + 1, stop).tolist())

    def edit(self, routes: Routes) -> Routes:
        rng, tour = self.rng, giant_tour(routes).tolist()
        kind = EDITS[rng.choice(len(EDITS), p=self.edit_mix)]
        at, other = rng.choice(np.flatnonzero(tour), 2)
        if kind == "move":
            stop = tour.pop(at)
            return self.insert(split_tour(tour), stop)
        if kind == "swap_near":
            tour[at], tour[at + 1] = tour[at + 1], tour[at]
        elif kind == "swap_any":
            tour[at], tour[other] = tour[other], tour[at]
        elif kind == "split":
            tour.insert(at, 0)
        elif kind == "reverse":
            flipped = rng.integers(len(routes))
            return [route[::-1] if k == flipped else route for k, route in enumerate(routes)]
        elif len(routes) > 1:
            light, next_light, *rest = sorted(routes, key=lambda route: self.demands[route].sum())
            return [next_light + light, *rest]
        return split_tour(tour)

    def edited(self, routes: Routes, edits_per_stop: float) -> Routes:
        for _ in range(self.rng.poisson(edits_per_stop * sum(map(len, routes)))):
            routes = self.edit(routes)
        return routes

    def unload(self, routes: Routes) -> Routes:
        """Move stops off the vehicles that are too full even for this planner."""
        limit, moved = (self.firm.capacity or np.inf) * self.load, []
        for route in routes:
            while len(route) > 1 and self.demands[route].sum() > limit:
                moved.append(
                    route.pop(-1 if self.rng.random() < 0.5 else self.rng.integers(len(route)))
                )
        for stop in moved:
            routes = self.insert(routes, stop)
        return routes


def _keeper(
    rng: Generator, stops_per_day: int, num_days: int, slot_of: Callable[[datetime.date], int]
) -> Iterator[Day]:
    """`slot_of` says which master routes a date uses."""
    firm = draw_firm(rng, stops_per_day, steady=True)
    desk = Desk(rng, firm)
    daily_edits = log_uniform(rng, 0.003, 0.1)
    slot_edits = log_uniform(rng, 0.03, 0.4) if rng.random() < 0.8 else None
    keeps_edits, unloads = rng.choice([0, 0.1, 0.4, 0.9]), rng.choice([0, 0.5, 1])
    copies_yesterday, upheavals = rng.choice([0, 0, 0.1, 0.4]), rng.choice([0, 0.01, 0.03])
    revisited = rng.choice(np.arange(1, len(firm.points)), rng.choice([0, 0, 2, 4]))
    spreads = rng.choice([0, 0, 0.05, 0.25])  # the chance that a route is taken over from yesterday
    base = desk.draw_up(0)
    latest: Routes = []
    masters: dict[int, Routes] = {}
    for problem, customers in firm.orders(rng, num_days):
        assert problem.date is not None
        slot = slot_of(problem.date)
        if rng.random() < upheavals:
            base = desk.draw_up(0) if rng.random() < 0.4 else desk.edited(base, 0.4)
            masters = {}
        if slot not in masters:
            weekday = problem.date.weekday()
            masters[slot] = desk.edited(base, slot_edits) if slot_edits else desk.draw_up(weekday)
        for route in latest:
            if rng.random() < spreads:
                masters[slot] = _with_route(masters[slot], route)
        desk.demands[customers] = problem.demands
        master = latest if latest and rng.random() < copies_yesterday else masters[slot]
        routes = [customers[route].tolist() for route in as_nodes(master, customers)]
        planned = {0}.union(*routes)
        for stop in rng.permutation(customers).tolist():
            if stop not in planned:
                routes = desk.insert(routes, stop)
        routes = desk.edited(routes, daily_edits * rng.choice([0.3, 1, 3], p=[0.5, 0.35, 0.15]))
        if rng.random() < unloads:
            routes = desk.unload(routes)
        masters[slot] = _learned(desk, masters[slot], routes, rng.random() < keeps_edits)
        latest = deepcopy(routes)
        for stop in np.intersect1d(revisited, customers).tolist():
            second = routes[stop % len(routes)]
            if stop not in second and rng.random() < 0.6:
                second.insert(max(len(second) - stop % 3, 0), stop)
        yield Day(problem, as_nodes(routes, customers))


def _with_route(master: Routes, route: list[int]) -> Routes:
    others = ([stop for stop in other if stop not in route] for other in master)
    return [route, *filter(None, others)]


def _learned(desk: Desk, master: Routes, today: Routes, keep_today: bool) -> Routes:
    """The master routes after a day. Today's edits may stay; absent customers keep their place."""
    kept, other = (today, master) if keep_today else (master, today)
    tour, walk = giant_tour(kept).tolist(), giant_tour(other).tolist()
    known, usual = set(tour), desk.firm.attendance.max(axis=0) > 0.5
    for before, stop, after in zip(walk, walk[1:], walk[2:], strict=False):
        if stop not in known and (usual[stop] or desk.rng.random() < 0.5):
            if before and before in known:
                tour.insert(tour.index(before) + 1, stop)
            elif after and after in known:
                tour.insert(tour.index(after), stop)
            else:
                continue
            known.add(stop)
    return split_tour(tour)


def weekly_templates(rng: Generator, stops_per_day: int, num_days: int) -> Iterator[Day]:
    """Master routes for each weekday; some weekdays share theirs."""
    slots = np.arange(7) if rng.random() < 0.5 else rng.integers(rng.integers(1, 5), size=7)
    return _keeper(rng, stops_per_day, num_days, lambda date: int(slots[date.weekday()]))


def rota(rng: Generator, stops_per_day: int, num_days: int) -> Iterator[Day]:
    """Two sets of weekday routes, used in alternate weeks."""
    return _keeper(rng, stops_per_day, num_days, lambda date: date.toordinal() % 14)
