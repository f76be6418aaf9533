"""Random mixes of constraints, judged by the independent checker."""

import random

import pytest
from rules import (
    FEATURES,
    assert_keeps_the_rules,
    brute_force,
    random_case,
    route_faults,
    to_problem,
)

from hybrid_vrp import InfeasibleError, InputError, Solver
from hybrid_vrp.feasibility import route_violation


@pytest.fixture(scope="module")
def solver():
    return Solver()


def tightened(seed, num_stops):
    """A case that may have no plan that serves every stop."""
    case, rng = random_case(seed, num_stops, 2), random.Random(seed)
    for vehicle in case["vehicles"][: 1 + ("named" in case["on"])]:
        for limit in ("capacity", "volume", "max_duration", "max_length"):
            vehicle[limit] *= rng.choice([0.4, 0.8, 1])
    window = case["windows"][1]
    if "windows" in case["on"] and rng.random() < 0.5:
        window[:] = 0, rng.uniform(0, 80)
    return case


def test_the_check_agrees_with_the_independent_one_on_random_routes():
    seen = set()
    for seed in range(60):
        case, rng = random_case(seed), random.Random(seed)
        problem = to_problem(case)
        for _ in range(30):
            route, k = rng.sample(range(1, 15), rng.randint(1, 6)), rng.randrange(3)
            faults = route_faults(case, route, case["vehicles"][k])
            assert bool(route_violation(problem, route, k * ("named" in case["on"]))) == bool(
                faults
            )
            seen.add(tuple(faults))
    alone = {(), ("weight",), ("volume",), ("length",), ("pin",), ("bar",), ("late",), ("long",)}
    assert alone <= seen


@pytest.mark.parametrize(("search", "seeds"), [("auto", range(40)), ("ortools", range(40, 44))])
def test_every_plan_keeps_every_rule(solver, search, seeds):
    for seed in seeds:
        case = random_case(seed)
        plan = solver.solve(to_problem(case), search=search, seed=seed)
        assert plan.unserved == ()
        assert_keeps_the_rules(case, plan)


def test_small_cases_match_brute_force_and_no_proof_is_wrong(solver):
    outcomes = set()
    for seed in range(40):
        case = tightened(seed, 5)
        problem, (most, cost) = to_problem(case), brute_force(case)
        try:
            problem.check_solvable()
        except InfeasibleError:
            assert most < 5
            outcomes.add("proved")
        if most < 0:
            with pytest.raises(InfeasibleError):
                solver.solve(problem, allow_unserved=True)
            continue
        plan = solver.solve(problem, allow_unserved=True)
        assert_keeps_the_rules(case, plan)
        assert 5 - len(plan.unserved) == most
        assert plan.cost == pytest.approx(cost, rel=1e-3)
        assert all(plan.unserved_reasons[stop] for stop in plan.unserved)
        outcomes.add("partial" if plan.unserved else "whole")
    assert outcomes == {"proved", "partial", "whole"}


def test_replanning_from_any_start_keeps_every_rule(solver):
    for seed in range(100, 115):
        case, rng = random_case(seed), random.Random(seed)
        start = [(rng.choice(["", "V0", "V1", "gone"]), rng.sample(range(18), 4)) for _ in range(4)]
        assert_keeps_the_rules(case, solver.solve(to_problem(case), start_from=start))


@pytest.mark.parametrize("feature", FEATURES)
def test_neural_mode_keeps_a_constraint_or_names_it(solver, feature):
    refused = {
        "volume": "further capacities",
        "windows": "time windows",
        "shifts": "shifts",
        "max_duration": "shifts",
        "pins": "pinned or barred stops",
        "costs": "fixed costs",
    }
    case = random_case(3, 9, features={feature, *["named"] * (feature == "pins")})
    if feature in refused:
        with pytest.raises(InputError, match=f"neural mode cannot plan with {refused[feature]}"):
            solver.solve(to_problem(case), mode="neural")
    else:
        assert_keeps_the_rules(case, solver.solve(to_problem(case), mode="neural"))


def test_ctrl_c_leaves_a_plan_that_keeps_every_rule(solver):
    def interrupt(seconds, cost):
        raise KeyboardInterrupt

    case = random_case(1, features=["named", "windows", "costs", "open"])
    with pytest.raises(KeyboardInterrupt) as raised:
        solver.solve(to_problem(case), progress=interrupt)
    assert_keeps_the_rules(case, raised.value.plan)
