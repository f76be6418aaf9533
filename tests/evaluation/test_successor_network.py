from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest
import torch

from hybrid_vrp.errors import InputError
from hybrid_vrp.evaluation import successor_network as network
from hybrid_vrp.evaluation.successor_network import VARIANTS, SuccessorNetwork
from hybrid_vrp.history import Day, History
from hybrid_vrp.problem import Fleet

NODES = ["depot", *"ABCDEF", "any other"]


def one_stop_alone(variant, weights, days, today, source):
    """One stop's model as published, the day's inputs included, on PyTorch's own layers."""
    width, row = len(NODES), NODES.index(source)
    places = {s: p for d in days for s, p in zip(d.problem.ids, d.problem.coordinates, strict=True)}
    points = torch.tensor(np.array([places.get(s, (0, 0)) for s in NODES]), dtype=torch.float32)
    distance = (points - points[row]).norm(dim=1) / points[1:-1].norm(dim=1).mean()
    visits = [day for day in days if source in day.problem.ids] + [today]
    uses = torch.zeros(len(visits), width)
    markov = torch.full((len(visits), width), 0.1)
    for k, day in enumerate(visits):
        for route in day.routes:
            for a, b in pairwise(day.problem.ids[node] for node in (0, *route, 0)):
                uses[k, NODES.index(b)] += a == source
        alike = [j for j in range(k) if visits[j].date.weekday() == day.date.weekday()]
        for age, j in enumerate(reversed(alike)):
            markov[k] += 0.7 * 0.3**age * uses[j]
    padded = torch.cat([torch.full((30, width), 1 / width), uses])
    windows = torch.stack([padded[k : k + 30] for k in range(len(visits))])

    spare = {
        "lag bias": (1, 1), "day": (48, 1), "weekdays": (7, 6), "stops": (width, 40)
    }  # fmt: skip
    own = {name: torch.full(shape, 0.01) for name, shape in spare.items()} | weights
    own = {name: each.clone().requires_grad_() for name, each in own.items()}
    optimiser = torch.optim.Adam(own.values(), variant.rate)

    def scores():
        inputs = {"distance": distance, "markov": (markov / markov.sum(1, keepdim=True)).log()}
        if variant.lstm:
            state = {
                "weight_ih_l0": own["gates from input"].T,
                "weight_hh_l0": own["gates from state"].T,
                "bias_ih_l0": own["gate bias"][0],
                "bias_hh_l0": torch.zeros(4 * width),
            }
            lstm = torch.nn.LSTM(width, width, batch_first=True)
            inputs["past"] = torch.func.functional_call(lstm, state, windows)[0][:, -1]
        elif "lags" in own:
            inputs["past"] = (own["lags"] @ windows)[:, 0] + own["lag bias"]
        contexts = [
            torch.cat(
                [
                    own["weekdays"][day.date.weekday()],
                    torch.tensor([float(len(day.routes))]),
                    own["stops"][[NODES.index(stop) for stop in day.problem.ids]].sum(0),
                    torch.ones(1),
                ]
            )
            for day in visits
        ]
        arcs = sum(own[name] * inputs[name] for name in variant.arc_inputs)
        return arcs + torch.stack(contexts) @ own["day"]

    for _ in range(variant.epochs):
        optimiser.zero_grad()
        (-(scores().log_softmax(1) * uses)[:-1].sum() / (len(visits) - 1)).backward()
        optimiser.step()
    columns = [NODES.index(stop) for stop in today.problem.ids if stop != source]
    return scores()[-1, columns].softmax(0).detach().numpy()


@pytest.mark.parametrize("name", VARIANTS)
def test_a_batch_learns_what_each_stop_would_alone(name, make_day, monkeypatch):
    variant = replace(VARIANTS[name], epochs=4)
    monkeypatch.setitem(VARIANTS, name, variant)
    first = network.first_weights(variant, 1, len(NODES), torch.Generator().manual_seed(0))
    monkeypatch.setattr(
        network,
        "first_weights",
        lambda _, count, *__: {key: each.repeat(count, 1, 1) for key, each in first.items()},
    )
    habits = ("AEC FBD", "DAF", "AE CB", "BCD FE", "CAB D", "FA D E")
    picks = np.random.default_rng(0).integers(len(habits), size=48)
    days = [make_day(offset, habits[pick]) for offset, pick in enumerate(picks)]
    today = make_day(49, "BA DF")
    problem = today.problem.with_fleet(Fleet(4, 2, True))
    found = SuccessorNetwork(History(days), name).probabilities(problem)
    for source in ("depot", "D"):
        node = problem.ids.index(source)
        weights = {key: each[0] for key, each in first.items()}
        expected = one_stop_alone(variant, weights, days, today, source)
        np.testing.assert_allclose(np.delete(found[node], node), expected, atol=1e-4)


def test_one_fit_tells_mondays_from_tuesdays(weekly, make_day):
    fitted = SuccessorNetwork(weekly, "network-no-past")
    for offset, expected in ((28, "EC"), (29, "FB")):
        problem = make_day(offset, "ABCDEF").problem
        best = fitted.probabilities(problem).argmax(axis=1)
        assert problem.ids[best[1]] + problem.ids[best[5]] == expected  # after A and after E


def test_known_ids_elsewhere_get_their_new_distances_and_new_ids_no_preference(make_day):
    nearest_first = ("ABC", "BCD", "DEF", "ABD", "ACD", "CDE", "ABE", "ACF")
    days = [make_day(offset, routes) for offset, routes in enumerate(nearest_first)]
    fitted = SuccessorNetwork(History(days), "network-no-past")
    moved = replace(
        make_day(9, "ABC").problem,
        ids=("depot", "A", "far", "near"),
        coordinates=[(0, 0), (1, 5), (9, 9), (1, 6)],
    )
    chances = fitted.probabilities(moved)
    assert chances[1, 3] > 2 * chances[1, 2]
    np.testing.assert_allclose(chances[2], [1 / 3, 1 / 3, 0, 1 / 3])


def test_the_unit_of_distance_does_not_matter(weekly, make_day):
    def in_metres(problem):
        return replace(problem, coordinates=1000 * problem.coordinates)

    problem = make_day(28, "ABCDEF").problem
    scaled = History(Day(in_metres(day.problem), day.routes) for day in weekly.days)
    np.testing.assert_allclose(
        SuccessorNetwork(scaled).probabilities(in_metres(problem)),
        SuccessorNetwork(weekly).probabilities(problem),
        atol=1e-4,
    )


def test_an_lstm_refuses_a_large_site(weekly, monkeypatch):
    monkeypatch.setattr(network, "MAX_LSTM_STOPS", 5)
    with pytest.raises(InputError, match="at most 5 different stops, not 6"):
        SuccessorNetwork(weekly, "network-lstm")
