import itertools
import math
import threading
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from scipy.sparse import csr_array
from sites import (
    HABIT,
    OTHER_HABIT,
    PLACES,
    day,
    history_of,
    keeps_limits,
    length,
    orders,
    random_problem,
    spelled,
)

import hybrid_vrp.solver
import hybrid_vrp.solving.strategy
from hybrid_vrp import (
    Day,
    Fleet,
    History,
    InfeasibleError,
    InputError,
    Problem,
    Solver,
    read_problem,
)
from hybrid_vrp.plan import giant_tour, plan_cost, split_tour
from hybrid_vrp.policy.inference import Proposal
from hybrid_vrp.simulation import simulate

DATA = Path(__file__).parent / "data"
STOPS = "abcdefghijkl"
WAYS = [{"mode": "neural"}, {"search": "auto"}, {"search": "ortools"}]


@pytest.fixture(scope="module")
def plain():
    return Solver()


@pytest.fixture(scope="module")
def learned():
    return Solver(history=history_of(*[HABIT] * 10))


def brute_force(problem):
    plans = (
        split_tour(node for pair in zip(order, cuts, strict=True) for node in (pair[0], *pair[1]))
        for order in itertools.permutations(range(1, problem.num_nodes))
        for cuts in itertools.product([(), (0,)], repeat=problem.num_stops)
    )
    feasible = (routes for routes in plans if keeps_limits(problem, routes))
    return min(sum(length(problem, route) for route in routes) for routes in feasible)


@pytest.mark.parametrize("fleet", [Fleet(7), Fleet(9, 4, True), Fleet(max_route_length=2.2)])
def test_small_problems_are_solved_to_the_optimum(plain, fleet):
    problem = random_problem(5, 3, fleet)
    optimum = brute_force(problem)
    for search in ("auto", "ortools"):
        assert plain.solve(problem, search=search).distance == pytest.approx(optimum, rel=1e-4)


@pytest.mark.parametrize("way", WAYS)
def test_the_planners_habit_beats_distance(learned, plain, way):
    plan = learned.solve(orders(STOPS, 10), **way)
    assert spelled(plan) == sorted(HABIT)
    assert plan.familiar_share == 1
    assert plan.shortest_distance == pytest.approx(plain.solve(orders(STOPS)).distance, rel=1e-3)
    assert plan.detour > 0.1


@pytest.mark.parametrize("search", ["auto", "ortools"])
@pytest.mark.parametrize("favoured", [HABIT, OTHER_HABIT])
def test_the_policys_probabilities_decide_the_hybrid_plan(learned, monkeypatch, search, favoured):
    def propose(policy, problem, *_, **__):
        tour = giant_tour([[problem.ids.index(stop) for stop in route] for route in favoured])
        chances = csr_array((np.full(len(tour) - 1, 0.9), (tour[:-1], tour[1:])), (13, 13))
        return Proposal([[list(range(1, 13))]], chances, chances)  # the same start for both

    monkeypatch.setattr(hybrid_vrp.solver, "propose", propose)
    assert spelled(learned.solve(orders(STOPS, 10), search=search)) == sorted(favoured)


def test_weekdays_have_their_own_routes():
    solver = Solver(history=history_of(*(HABIT if k % 7 == 0 else OTHER_HABIT for k in range(36))))
    assert spelled(solver.solve(orders(STOPS, 35))) == sorted(HABIT)
    assert spelled(solver.solve(orders(STOPS, 36))) == sorted(OTHER_HABIT)


def test_a_lasting_change_takes_effect_with_no_training():
    solver = Solver(history=history_of(*[HABIT] * 60, *[OTHER_HABIT] * 9))
    assert spelled(solver.solve(orders(STOPS, 60))) == sorted(HABIT)
    assert spelled(solver.solve(orders(STOPS, 69))) == sorted(OTHER_HABIT)


def test_absent_stops_are_skipped_and_a_new_one_joins_its_neighbour(learned):
    problem = orders("aceKbihdlfj", 10, places=PLACES | {"K": PLACES["k"] + 0.01})
    assert spelled(learned.solve(problem)) == ["Kbih", "ace", "dlfj"]


@pytest.mark.parametrize("way", WAYS)
def test_overloaded_history_gives_a_feasible_plan(learned, way):
    problem = orders(STOPS, 10, Fleet(3))
    plan = learned.solve(problem, **way)
    assert keeps_limits(problem, plan.nodes)
    assert plan.familiar_share >= 0.6


@pytest.mark.parametrize("search", ["auto", "ortools"])
def test_max_detour_trades_familiarity_for_distance(learned, search):
    plans = [learned.solve(orders(STOPS, 10), max_detour=x, search=search) for x in (0, 0.15, 9)]
    assert plans[0].detour == pytest.approx(0, abs=1e-6)
    assert 0 < plans[1].detour <= 0.15 + 1e-9
    assert plans[0].familiar_share < plans[1].familiar_share < plans[2].familiar_share == 1


@pytest.mark.parametrize("mode", ["hybrid", "neural"])
def test_neither_row_order_nor_ids_change_the_plan(mode):
    *past, today = simulate("templates", 25, 12, seed=2).days
    rng = np.random.default_rng(0)

    def disguised(original):
        order = np.append(0, 1 + rng.permutation(original.problem.num_stops))
        problem, node_of = original.problem.select(order), np.argsort(order)
        routes = [node_of[list(route)] for route in reversed(original.routes)]
        return Day(replace(problem, ids=[stop[::-1] for stop in problem.ids]), routes)

    plan = Solver(history=History(past)).solve(today.problem, mode=mode)
    other = Solver(history=History(map(disguised, past))).solve(disguised(today).problem, mode=mode)
    assert [r.stops for r in plan.routes] == [tuple(s[::-1] for s in r.stops) for r in other.routes]


def test_neural_mode_never_searches(learned, monkeypatch):
    monkeypatch.setattr(
        hybrid_vrp.solving.strategy, "minimise", lambda *_, **__: pytest.fail("searched")
    )
    assert spelled(learned.solve(orders(STOPS, 10), mode="neural", compare=False)) == sorted(HABIT)


def test_neural_mode_points_to_hybrid_when_no_rollout_fits(plain):
    problem = Problem([[0, 0], [1, 0], [0, 1], [1, 1]], [0, 2, 2, 2], Fleet(3, 2))
    with pytest.raises(InfeasibleError, match="hybrid mode"):
        plain.solve(problem, mode="neural")


def test_probabilities_and_costs_come_in_the_problems_own_order(learned):
    problem = orders(STOPS[::-1], 10)
    routes = [[problem.ids.index(stop) for stop in route] for route in HABIT]
    log_probabilities, costs = learned.arc_log_probabilities(problem), learned.arc_costs(problem)
    for route in routes:
        assert log_probabilities[route].argmax(axis=1).tolist() == [*route[1:], 0]
    assert math.log(1e-4) - 1e-9 <= log_probabilities.min() < log_probabilities.max() <= 0
    assert plan_cost(costs, routes) < plan_cost(costs, [route[::-1] for route in routes]) / 2


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize(
    ("name", "options", "distance"),
    [
        ("fractions.csv", {"capacity": 0.3}, 0.0357452),
        ("same-address.csv", {"capacity": 10}, 20),
        ("upper-row.vrp", {}, 161),
        ("depot-last.vrp", {}, 161),
        ("half-distance.vrp", {}, 6),
    ],
)
def test_known_distances(plain, way, name, options, distance):
    plan = plain.solve(read_problem(DATA / name, **options), **way)
    assert plan.distance == pytest.approx(distance, rel=0.1 if "mode" in way else 1e-5)


@pytest.mark.parametrize("way", WAYS)
def test_a_fleet_with_no_room_to_spare(plain, way):
    problem = read_problem(DATA / "tight-fleet.csv", capacity=15, vehicles=4)
    assert [route.load for route in plain.solve(problem, **way).routes] == [15] * 4


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("points", [[[1, 1]], [[1, 1], [2, 2]], [[1, 1]] * 4])
def test_degenerate_problems(learned, way, points):
    problem = Problem(points)
    assert keeps_limits(problem, learned.solve(problem, **way).nodes)


def test_a_matrix_with_a_history(learned):
    mapped = orders(STOPS, 10)
    problem = replace(mapped, coordinates=None, matrix=1000 * mapped.distance_matrix())
    assert spelled(learned.solve(problem)) == sorted(HABIT)


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("days", [[], [day(HABIT, 0)]])
def test_a_time_limit_too_short_for_the_policy_still_gives_a_plan(way, days):
    problem = orders(STOPS, 10)
    plan = Solver(history=History(days)).solve(problem, time_limit=1e-6, **way)
    assert keeps_limits(problem, plan.nodes)


@pytest.mark.parametrize(
    "options",
    [
        {"mode": "fast"},
        {"search": "none"},
        {"beta": 2},
        {"time_limit": 0},
        {"seed": -1},
        {"workers": 0},
        {"max_detour": -1},
        {"max_detour": 0.1, "mode": "neural"},
    ],
)
def test_bad_options_are_refused(plain, options):
    with pytest.raises(InputError):
        plain.solve(orders("ab"), **options)


def test_progress_ends_at_the_plans_distance(plain):
    seen = []
    plan = plain.solve(random_problem(60, 3, Fleet(20)), progress=lambda *now: seen.append(now))
    seconds, distances = zip(*seen, strict=True)
    assert list(seconds) == sorted(seconds)
    assert distances[0] > distances[-1] == plan.distance


@pytest.mark.parametrize("search", ["auto", "ortools"])
def test_an_interrupt_carries_the_best_plan_so_far(plain, search):
    def press_ctrl_c(_, distance):
        raise KeyboardInterrupt(distance)

    problem = random_problem(60, 3, Fleet(20))
    with pytest.raises(KeyboardInterrupt) as caught:
        plain.solve(problem, search=search, time_limit=600, progress=press_ctrl_c)
    assert keeps_limits(problem, caught.value.plan.nodes)
    assert caught.value.plan.distance == pytest.approx(caught.value.args[0])


@pytest.mark.parametrize("search", ["auto", "ortools"])
def test_a_stop_ends_a_long_solve_with_a_plan(plain, search):
    problem, stop = random_problem(60, 3, Fleet(20)), threading.Event()
    options = {"stop": stop, "progress": lambda *_: stop.set(), "time_limit": 3600}
    assert keeps_limits(problem, plain.solve(problem, search=search, **options).nodes)


def test_too_many_stops_are_refused(plain):
    with pytest.raises(InputError, match="50,001 stops, but the limit is 50,000"):
        plain.solve(Problem(np.zeros((50_002, 2))))
