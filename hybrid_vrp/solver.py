"""From a problem to a plan: evidence, policy, costs, search and check, on one clock."""

import math
import time
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from copy import deepcopy
from dataclasses import replace
from functools import partial
from threading import Event
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from hybrid_vrp import search as local_search
from hybrid_vrp.errors import HybridVrpError, InputError
from hybrid_vrp.evidence import Archive, warm_up_evidence
from hybrid_vrp.files import StrPath
from hybrid_vrp.geometry import Floats, Ints
from hybrid_vrp.history import History
from hybrid_vrp.jobs.executor import Executor
from hybrid_vrp.jobs.workers import usable_cores
from hybrid_vrp.plan import NodeRoutes, Plan, total_cost
from hybrid_vrp.policy.inference import (
    NODES_PER_BATCH,
    SAMPLES,
    STARTS,
    Proposal,
    propose,
    propose_many,
)
from hybrid_vrp.policy.model import Model
from hybrid_vrp.policy.network import choose_device
from hybrid_vrp.problem import Problem
from hybrid_vrp.search import Search
from hybrid_vrp.search.costs import distance_costs, preference_costs
from hybrid_vrp.settings import LEAST_PROBABILITY, CostSettings
from hybrid_vrp.solving.batch import Solved, solve_all
from hybrid_vrp.solving.clock import Clock, Progress
from hybrid_vrp.solving.earlier import StartFrom, named_routes
from hybrid_vrp.solving.neural import best_rollout
from hybrid_vrp.solving.options import Mode, Options
from hybrid_vrp.solving.strategy import Strategy
from hybrid_vrp.solving.task import Task

__all__ = ["Mode", "Solver"]

MAX_STOPS = 50_000
MAX_MATRIX_STOPS = 10_000  # for the methods that return a number for every arc

# Arcs say nothing of which vehicle drives them, so cost needs more say where vehicles differ.
MIXED_FLEET_BETA = 0.85

# Shares of the time that is left, in hybrid mode.
POLICY_SHARE = 0.25
STARTS_SHARE = 0.05  # without a history the policy gives only starts, which the search soon beats

# Rough times for each stop, by which a step that cannot be cut short is left out or allowed for.
STEP_SECONDS, ENCODING_SECONDS = 1e-3, 1e-4  # of the policy: in a sector, and in a batch
FINISHING_SECONDS, DESCRIBING_SECONDS = 5e-6, 2e-5  # the latter with times or a history


class Solver:
    """Plans with a model and a history.

    Parameters
    ----------
    model
        A model, the path of its file, or None for the one that ships in the package.
    history
        Replaces the history that the model carries, with no retraining.
    device
        Where the policy runs: "auto", "cpu" or "cuda".
    """

    def __init__(
        self,
        model: Model | StrPath | None = None,
        *,
        history: History | None = None,
        device: str = "auto",
    ) -> None:
        if not isinstance(history, History | None):
            raise InputError("history must be a History; read_history makes one from a file.")
        self.model = Model.of(model)
        self.history = self.model.history if history is None else history
        self._policy = deepcopy(self.model.policy).to(choose_device(device))
        self._archive = Archive(self.history) if self.history else None
        self.warm_up()

    def warm_up(self, problem: Problem | None = None) -> None:
        """Compile or load the compiled code now, also that for the constraints of `problem`."""
        local_search.warm_up()
        if problem and not problem.plain:
            local_search.warm_up(plain=False)
        if self._archive:
            warm_up_evidence()

    def solve(
        self,
        problem: Problem,
        *,
        mode: Mode = "hybrid",
        search: Search = "auto",
        beta: float | None = None,
        max_detour: float | None = None,
        start_from: StartFrom | None = None,
        allow_unserved: bool = False,
        time_limit: float | None = None,
        seed: int = 0,
        workers: int | None = None,
        compare: bool = True,
        progress: Progress | None = None,
        stop: Event | None = None,
        proposal: Proposal | None = None,
    ) -> Plan:
        """Make a feasible plan, from the history strictly before the problem's date.

        Parameters
        ----------
        mode
            "hybrid" searches on the policy's costs. "neural" takes the policy's best rollout.
        search
            "auto" shares the time between a compiled loop and OR-Tools; "ortools" is the latter.
        beta
            The weight of the preferences, from 0 (distance alone) to 1. The model's by default.
        max_detour
            The most that the plan may be longer than the shortest found: 0.05 for 5%.
        start_from
            An earlier plan to change as little as possible: a `Plan`, routes of stop ids, a mapping
            from vehicle names to such routes, or `(name, route)` pairs. It may be partial, stale
            or overloaded.
        allow_unserved
            If not every stop fits, return the plan that serves most, with `unserved_reasons`.
        time_limit
            Seconds for the whole call. Without one, the effort follows from the problem's size,
            and the same input, seed and device give the same plan. Neural mode always finishes one
            round of rollouts.
        workers
            Cores for the search; all that are usable by default. With a time limit more
            find a better plan, and without one they find the same plan sooner.
        compare
            With a history, also search for the shortest plan, to fill in `Plan.detour`.
        progress
            Called with the seconds so far and the best plan's cost, whenever that plan changes.
        stop
            Once this is set, from any thread, the search ends and its best plan is returned.
        proposal
            What `proposals` made of this problem, for hybrid mode to use in place of the policy.

        Raises
        ------
        KeyboardInterrupt
            As usual. Its attribute `plan` is the best plan so far, or None if there is none yet.
        """
        options = Options(
            mode=mode,
            search=search,
            settings=self._settings(beta, problem),
            max_detour=max_detour,
            start_from=None if start_from is None else named_routes(start_from),
            allow_unserved=allow_unserved,
            time_limit=time_limit,
            seed=seed,
            workers=usable_cores() if workers is None else workers,
            compare=compare,
        )
        _check_size(problem, MAX_STOPS)
        strategy = None
        try:
            clock = self._start_clock(problem, options, stop)
            task = Task.of(problem, self._archive, allow_unserved)
            if progress:
                clock.on_best = lambda best: progress(clock.elapsed(), total_cost(task.day, best))
            plans, chances = self._ask_policy(task, options, clock, proposal)
            strategy = Strategy(task, options, clock, chances)
            routes, shortest = strategy.run(plans)
        except KeyboardInterrupt as interrupt:
            vars(interrupt)["plan"] = strategy and strategy.best_so_far()
            raise
        plan = task.plan(routes, shortest, strategy.earlier)
        if progress:
            progress(clock.elapsed(), plan.cost)
        return plan

    def solve_many(
        self,
        problems: Iterable[Problem],
        *,
        processes: int | None = None,
        ray: str | None = None,
        progress: Callable[[int, Solved], None] | None = None,
        **options: Any,
    ) -> list[Solved]:
        """Each problem's plan, or in its place the `HybridVrpError` that says why there is none.

        Parameters
        ----------
        processes
            How many jobs run at once; with 1, they run in this process. By default they start here,
            and move to one worker a core as soon as that is expected to save time.
        ray
            The address of a Ray cluster to run on.
        progress
            Called with each problem's number and its plan or error, as they finish.
        options
            Those of `solve`, for each problem. `workers` is 1 by default.
        """
        return solve_all(self, list(problems), Executor(processes, ray), progress, **options)

    def proposals(
        self, problems: Sequence[Problem], *, beta: float | None = None, seed: int = 0
    ) -> list[Proposal | None]:
        """The policy's part of solving each problem, in batches. None where `solve` needs none."""
        asked: dict[bool, dict[int, tuple[Problem, Archive | None]]] = {True: {}, False: {}}
        for number, problem in enumerate(problems):
            with suppress(HybridVrpError):  # `solve` will tell
                _check_size(problem, MAX_STOPS)
                task = Task.of(problem, self._archive)
                heeded = task.known if self._settings(beta, problem).beta else None
                if problem.num_stops:
                    asked[bool(heeded)][number] = task.plain_day, heeded
        roll = partial(propose_many, self._policy, seed=seed)
        made = roll(list(asked[True].values()), SAMPLES, temperature=1.0)
        made += roll(list(asked[False].values()), STARTS, with_probabilities=False)
        by_number = dict(zip([*asked[True], *asked[False]], made, strict=True))
        return [by_number.get(number) for number in range(len(problems))]

    def arc_log_probabilities(self, problem: Problem, *, seed: int = 0) -> Floats:
        """The log of each arc's probability of being driven, in the order of `problem.ids`."""
        _check_size(problem, MAX_MATRIX_STOPS)
        task = Task.of(problem, self._archive)
        proposal = self._propose(task.plain_day, task.known, seed)
        chances = proposal.probabilities(self.model.settings.rollout_weight).toarray()
        return _in_own_order(np.log(chances.astype(float).clip(LEAST_PROBABILITY, 1)), task.order)

    def arc_costs(
        self, problem: Problem, *, beta: float | None = None, seed: int = 0
    ) -> NDArray[np.int32]:
        """The costs that hybrid mode minimises, ready for OR-Tools' `RegisterTransitMatrix`."""
        _check_size(problem, MAX_MATRIX_STOPS)
        settings, task = self._settings(beta, problem), Task.of(problem, self._archive)
        order, day, known = task.order, task.plain_day, task.known
        if not known:
            return np.asarray(distance_costs(problem))
        chances = self._propose(day, known, seed).probabilities(settings.rollout_weight)
        return _in_own_order(np.asarray(preference_costs(day, chances, settings)), order)

    def _settings(self, beta: float | None, problem: Problem) -> CostSettings:
        own = self.model.settings
        prices = {(kind.fixed_cost, kind.distance_cost) for kind in problem.fleet.kinds}
        if beta is None and len(prices) > 1:
            beta = min(own.beta, MIXED_FLEET_BETA)
        return own if beta is None else replace(own, beta=beta)

    def _start_clock(self, problem: Problem, options: Options, stop: Event | None) -> Clock:
        """The clock starts after any compiling, and holds back the time to write out the plan."""
        may_repair = options.allow_unserved or options.start_from is not None
        if options.mode == "hybrid" and (may_repair or not problem.plain):
            local_search.warm_up(plain=False)
        clock, descriptions = (
            Clock(options.time_limit, stop),
            problem.timed + 2 * bool(self.history),
        )
        clock.end -= (FINISHING_SECONDS + descriptions * DESCRIBING_SECONDS) * problem.num_stops
        return clock

    def _ask_policy(
        self, task: Task, options: Options, clock: Clock, given: Proposal | None
    ) -> tuple[Sequence[NodeRoutes], csr_array | None]:
        """The policy's plans, and its arc probabilities where they become costs."""
        day, settings, seed = task.plain_day, options.settings, options.seed
        heeded = task.known if settings.beta else None
        if not day.num_stops:
            return [], None
        if options.mode == "neural":
            _check_rollouts_can_keep(task.day)
            return [best_rollout(self._policy, day, heeded, settings, seed, clock.end)], None
        if heeded:
            proposal = given or self._propose(day, heeded, seed, clock.after(POLICY_SHARE))
            return proposal.plans, proposal.probabilities(settings.rollout_weight)
        if options.start_from is not None:
            return [], None
        return given.plans if given else self._starts(day, seed, clock.after(STARTS_SHARE)), None

    def _propose(
        self, day: Problem, known: Archive | None, seed: int, deadline: float = math.inf
    ) -> Proposal:
        effort, heat = (SAMPLES, 1.0) if known else (STARTS, 0.0)
        return propose(
            self._policy, day, known, effort, temperature=heat, seed=seed, deadline=deadline
        )

    def _starts(self, day: Problem, seed: int, deadline: float) -> list[list[list[int]]]:
        """The policy's plans for distance alone, unless it has no time to finish any."""
        needed = STEP_SECONDS * min(day.num_stops, STARTS.sector_stops)
        needed += ENCODING_SECONDS * min(day.num_stops, NODES_PER_BATCH)
        if deadline - time.perf_counter() < needed:
            return []
        roll = partial(propose, self._policy, day, None, STARTS, with_probabilities=False)
        return roll(seed=seed, deadline=deadline).plans


def _check_rollouts_can_keep(day: Problem) -> None:
    """They can keep open routes, unless the way back would count towards a limit."""
    unkept = [name for name in day.extras if name != "open routes" or day.fleet.max_route_length]
    if unkept:
        raise InputError(f"neural mode cannot plan with {', '.join(unkept)}; use hybrid mode.")


def _check_size(problem: Problem, most: int) -> None:
    if problem.num_stops > most:
        raise InputError(
            f"{problem.name or 'the problem'} has {problem.num_stops:,} stops, "
            f"but the limit is {most:,}."
        )


def _in_own_order(matrix: np.ndarray, order: Ints) -> np.ndarray:
    place = np.argsort(order)
    return matrix[np.ix_(place, place)]
