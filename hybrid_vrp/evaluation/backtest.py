"""Replaying past days, each from earlier days only, to compare plans with what was driven."""

import datetime
from collections.abc import Callable, Iterable
from contextlib import closing
from typing import Literal

from hybrid_vrp.errors import InputError
from hybrid_vrp.evaluation.baselines import BASELINES
from hybrid_vrp.evaluation.methods import FLOOR, Planner, Settings
from hybrid_vrp.evaluation.replay import Replay, Replayed
from hybrid_vrp.evaluation.scores import Backtest
from hybrid_vrp.evaluation.successor_network import VARIANTS, refitted
from hybrid_vrp.files import StrPath
from hybrid_vrp.history import Day, History
from hybrid_vrp.io.text import read_text
from hybrid_vrp.jobs.executor import Executor
from hybrid_vrp.jobs.workers import WorkerError
from hybrid_vrp.policy.model import Model
from hybrid_vrp.problem import Problem
from hybrid_vrp.search import Search, warm_up
from hybrid_vrp.solver import Solver
from hybrid_vrp.training.train import train

DEFAULT_METHODS = ("hybrid", "neural", *BASELINES, FLOOR)
METHODS = (*DEFAULT_METHODS, *VARIANTS)  # a network's daily fit is too slow for large sites
BETAS = (0.0, 0.1, 0.2, 0.35, 0.5, 0.75, 1.0)

MAX_DEFAULT_DAYS = 30  # by default a fifth of the history is replayed, up to this many days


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
    processes: int | None = None,
    ray: str | None = None,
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
    processes, ray
        Where the days are replayed, as in `Solver.solve_many`. Methods of your own stay in this
        process unless you give one of these.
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
    stays_here = any(chosen.values()) and processes is None and ray is None
    executor = Executor(1 if stays_here else processes, ray)
    planners = {name: settings.searching(costs) for name, costs in BASELINES.items()}
    planners |= {name: settings.searching(refitted(name, seed)) for name in VARIANTS}

    prepare: Callable[[Problem], None] = _warm_up_search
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
        solver = Solver(ready, history=history, device="cpu" if ray else device)
        prepare = solver.warm_up
        planners["hybrid"] = settings.solving(solver)
        planners["neural"] = settings.solving(solver, mode="neural")
        planners |= {name: settings.solving(solver, beta=beta) for name, beta in sweep.items()}
    prepare(replayed[0].problem)  # once here, not in every worker at the same time

    methods_by_name = {name: own or planners.get(name) for name, own in chosen.items()}
    results = executor.run(
        Replay(history, methods_by_name, settings, fleet == "exact", prepare),
        [history.count_before(day.date) for day in replayed],
        len(replayed),
        seconds_each=time_limit and time_limit * len(chosen),
    )
    with closing(results):
        return _gathered(results, [day.date for day in replayed], sweep, progress)


def _warm_up_search(problem: Problem) -> None:
    warm_up(problem.plain)


def _gathered(
    results: Iterable[tuple[int, Replayed | WorkerError]],
    dates: list[datetime.date],
    sweep: dict[str, float],
    progress: Callable[[str], None],
) -> Backtest:
    done, lost = [], {}
    for count, (number, result) in enumerate(results, start=1):
        progress(f"Day {count} of {len(dates)}: {dates[number]}")
        if isinstance(result, WorkerError):
            lost[dates[number]] = str(result)
        else:
            done.append(result)
    if not done:
        raise WorkerError(f"no day could be replayed: {lost[dates[0]]}")
    done.sort(key=lambda each: each.day.date)
    outcomes = tuple(outcome for each in done for outcome in each.outcomes)
    return Backtest(outcomes, sweep, tuple(each.day for each in done), dict(sorted(lost.items())))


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
