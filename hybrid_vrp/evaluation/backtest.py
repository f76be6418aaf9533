"""Replaying past days, each from earlier days only, to compare plans with what was driven."""

import datetime
import time
from collections.abc import Callable, Iterable, Iterator
from typing import Literal

import numpy as np

from hybrid_vrp.errors import InfeasibleError, InputError
from hybrid_vrp.evaluation.baselines import BASELINES, keeping_arcs
from hybrid_vrp.evaluation.methods import Method, Planner, Settings
from hybrid_vrp.evaluation.scores import FLOOR, Backtest, Outcome
from hybrid_vrp.evaluation.successor_network import VARIANTS, refitted
from hybrid_vrp.files import StrPath
from hybrid_vrp.history import Day, History
from hybrid_vrp.io.text import read_text
from hybrid_vrp.metrics import arc_difference, route_difference
from hybrid_vrp.ordering import canonical_order
from hybrid_vrp.plan import Plan
from hybrid_vrp.policy.model import Model
from hybrid_vrp.problem import Fleet, Problem
from hybrid_vrp.search import Search, repair, warm_up
from hybrid_vrp.search.costs import distance_costs
from hybrid_vrp.solver import Solver
from hybrid_vrp.training.train import train

DEFAULT_METHODS = ("hybrid", "neural", *BASELINES, FLOOR)
METHODS = (*DEFAULT_METHODS, *VARIANTS)  # a network's daily fit is too slow for large sites
BETAS = (0.0, 0.1, 0.2, 0.35, 0.5, 0.75, 1.0)

MAX_DEFAULT_DAYS = 30  # by default a fifth of the history is replayed, up to this many days
CAPACITY_STEP = 1.05


def backtest(
    history: History,
    *,
    last: int | None = None,
    days: Iterable[datetime.date] | None = None,
    model: Model | StrPath | None = None,
    fine_tune: bool | None = None,
    train_time_limit: float | None = None,
    methods: Iterable[str | tuple[str, Planner]] = DEFAULT_METHODS,
    fleet: Literal["exact", "free"] = "exact",
    betas: Iterable[float] = (),
    search: Search = "auto",
    time_limit: float | None = None,
    seed: int = 0,
    device: str = "auto",
    progress: Callable[[str], None] | None = None,
) -> Backtest:
    """Plan past days again with each method, and score the plans against the planners'.

    Parameters
    ----------
    last, days
        The days to replay: a number of the latest, or their dates.
    model
        The shipped model if None. One that was trained on a replayed day is refused.
    fine_tune
        Whether to train `model` once, on the days before the first replayed day. By default the
        shipped model is trained and a given one is not.
    methods
        Names from `METHODS`, or `Method` pairs of your own.
    fleet
        "exact" asks for as many routes as the planners had; "free" for any number. Where that
        allows no plan, all methods get at most one route a stop and a capacity that is raised in
        steps of 5% until a plan is found.
    betas
        Values of beta at which to run hybrid mode too, for the plot of likeness against distance.
    search, time_limit, seed
        As in `Solver.solve`, for each plan of each method.
    """
    progress = progress or (lambda line: None)
    replayed = _replayed_days(history, last, days)
    if fleet not in ("exact", "free"):
        raise InputError(f'fleet must be exact or free, not "{fleet}".')
    sweep = {f"hybrid, beta {beta:g}": beta for beta in betas}
    if not all(0 <= beta <= 1 for beta in sweep.values()):
        raise InputError(f"each beta must be from 0 to 1, not {list(sweep.values())}.")
    chosen = _by_name(methods, sweep)
    settings = Settings(search, time_limit, seed)
    planners = {name: settings.searching(costs) for name, costs in BASELINES.items()}
    planners |= {name: settings.searching(refitted(name, seed)) for name in VARIANTS}

    if chosen.keys() & {"hybrid", "neural", *sweep}:
        first = replayed[0].date
        ready = _unseen_model(model, first)
        if fine_tune or (fine_tune is None and model is None):
            progress(f"Training on the days before {first}")
            ready = train(
                history.before(first),
                base=ready,
                time_limit=train_time_limit,
                seed=seed,
                device=device,
                progress=progress,
            )
        solver = Solver(ready, history=history, device=device)
        solver.warm_up()
        planners["hybrid"] = settings.solving(solver)
        planners["neural"] = settings.solving(solver, mode="neural")
        planners |= {name: settings.solving(solver, beta=beta) for name, beta in sweep.items()}
    warm_up()

    outcomes: list[Outcome] = []
    for number, day in enumerate(replayed, start=1):
        progress(f"Day {number} of {len(replayed)}: {day.date}")
        asked, relaxed = _as_asked(day, exact_fleet=fleet == "exact")
        planners[FLOOR] = _floor(asked, settings)
        todays = [Method(name, own or planners[name]) for name, own in chosen.items()]
        outcomes += _replay(asked, relaxed, history.before(day.date), todays)
    return Backtest(tuple(outcomes), sweep)


def read_days(path: StrPath) -> list[datetime.date]:
    """Read a file of dates, one YYYY-MM-DD a line."""
    days = []
    for number, line in enumerate(map(str.strip, read_text(path).splitlines()), start=1):
        try:
            days += [datetime.date.fromisoformat(line)] if line else []
        except ValueError as error:
            raise InputError(
                f'{path}, line {number}: "{line[:40]}" is not a date such as 2026-03-02.'
            ) from error
    return days


def _replayed_days(
    history: History, last: int | None, dates: Iterable[datetime.date] | None
) -> list[Day]:
    if len(history) < 2:
        raise InputError(f"a backtest needs a history of 2 days or more, not {len(history)}.")
    if dates is None:
        count = min(max(len(history) // 5, 1), MAX_DEFAULT_DAYS) if last is None else last
        if not 1 <= count < len(history):
            raise InputError(
                f"last must be from 1 to {len(history) - 1}, to leave a day to learn from, "
                f"not {count}."
            )
        return list(history.days[-count:])
    if last is not None:
        raise InputError("give either last or days, not both.")
    wanted = set(dates)
    if missing := wanted - {day.date for day in history.days}:
        raise InputError(f"the history has no day {min(map(str, missing))}.")
    if not wanted:
        raise InputError("the list of days to replay is empty.")
    if history.days[0].date in wanted:
        raise InputError(f"{history.days[0].date} has no earlier day to learn from.")
    return [day for day in history.days if day.date in wanted]


def _by_name(
    methods: Iterable[str | tuple[str, Planner]], sweep: Iterable[str]
) -> dict[str, Planner | None]:
    """The methods in order, with the planner of each that is the caller's own."""
    chosen: dict[str, Planner | None] = {}
    for method in [methods] if isinstance(methods, str) else methods:
        if isinstance(method, str):
            if method not in METHODS:
                raise InputError(f'method must be one of {", ".join(METHODS)}, not "{method}".')
            chosen[method] = None
        elif method[0] in (*METHODS, *chosen, *sweep):
            raise InputError(f'the name "{method[0]}" is taken by another method.')
        else:
            chosen[method[0]] = method[1]
    if not (chosen := chosen | dict.fromkeys(sweep)):
        raise InputError("a backtest needs at least one method.")
    return chosen


def _unseen_model(model: Model | StrPath | None, first: datetime.date) -> Model | None:
    loaded = None if model is None else Model.of(model)
    if loaded is not None and loaded.trained_until and loaded.trained_until >= first:
        raise InputError(
            f"the model was trained up to {loaded.trained_until}, so it has seen the answers "
            f"from {first} on; replay later days, or give no model."
        )
    return loaded


def _as_asked(day: Day, exact_fleet: bool) -> tuple[Day, bool]:
    """The day with the limits that its plans must keep, and whether those had to be relaxed.

    The stops are numbered afresh, since a history lists them in the order they were driven.
    """
    order = canonical_order(day.problem)
    problem, renumbered = day.problem.select(order), np.argsort(order)
    given = Fleet(problem.fleet.capacity, len(day.routes) if exact_fleet else None, exact_fleet)
    capacity, vehicles = given.capacity, given.vehicles and min(given.vehicles, problem.num_stops)
    while True:
        problem = problem.with_fleet(Fleet(capacity, vehicles, exact_fleet))
        if capacity is None or _has_plan(problem):
            routes = sorted(renumbered[list(route)].tolist() for route in day.routes)
            return Day(problem, routes), problem.fleet != given
        capacity *= CAPACITY_STEP


def _has_plan(problem: Problem) -> bool:
    try:
        problem.check_solvable()
    except InfeasibleError:
        return False
    return repair(problem, distance_costs(problem), []) is not None


def _floor(day: Day, settings: Settings) -> Planner:
    """The feasible plan nearest to what was driven: the one planner that sees the answer."""
    return lambda problem, _: settings.improve(
        problem, keeping_arcs(problem, day.routes), [day.routes]
    )


def _replay(day: Day, relaxed: bool, earlier: History, methods: list[Method]) -> Iterator[Outcome]:
    for method in methods:
        start = time.perf_counter()
        try:
            plan = Plan.from_nodes(day.problem, method.plan(day.problem, earlier))
        except InfeasibleError:
            plan = None
        seconds = time.perf_counter() - start
        yield Outcome(
            day.date,
            method.name,
            arc_difference=arc_difference(plan.nodes, day.routes) if plan else 1.0,
            # Sorted, as the order of the routes settles ties in their pairing.
            route_difference=route_difference(sorted(plan.nodes), day.routes) if plan else 1.0,
            distance=plan.distance if plan else None,
            driven_distance=day.distance,
            seconds=seconds,
            capacity=day.problem.fleet.capacity,
            relaxed=relaxed,
            routes=tuple(route.stops for route in plan.routes) if plan else None,
        )
