import math

import pytest
import torch

from hybrid_vrp.training.losses import arcs_missing, preference_loss, reward

# Two historical plans: 0-1-2-0, and 0-1-0 with 0-2-0.
FREQUENCIES = torch.tensor([[[0, 1, 0.5], [0.5, 0, 0.5], [1, 0, 0]]])
DISTANCES = torch.tensor([[[0.0, 3, 5], [3, 0, 4], [5, 4, 0]]])
TOURS = torch.tensor([[[0, 1, 2, 0, 0], [0, 2, 1, 0, 0], [0, 1, 0, 2, 0]]])


def test_equation_3():
    assert arcs_missing(FREQUENCIES, TOURS).tolist() == [[(0 + 1) / 2, (3 + 1) / 2, (2 + 0) / 2]]


def test_equation_2():
    expected = [-0.25 * 12 - 0.75 * 0.5, -0.25 * 12 - 0.75 * 2, -0.25 * 16 - 0.75 * 1]
    assert reward(DISTANCES, FREQUENCIES, TOURS, beta=0.75).tolist() == [expected]


def test_equations_7_and_9():
    log_likelihoods, rewards = torch.tensor([[-1.0, -3, -7]]), torch.tensor([[-5.0, -2, -5]])
    expected = (math.log(1 + math.exp(0.5 * 2)) + math.log(1 + math.exp(-0.5 * 4))) / 3
    assert preference_loss(log_likelihoods, rewards, 0.5).item() == pytest.approx(expected)
    assert preference_loss(log_likelihoods, 9 * rewards + 4, 0.5).item() == pytest.approx(expected)
