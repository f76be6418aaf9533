import math

import pytest
import torch

from hybrid_vrp.training.losses import arcs_missing, objective_loss, preference_loss, reward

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


# Rollout 1 is preferred to 0 and to 2, which tie. Its log-likelihood leads by -2 and by 4.
LOG_LIKELIHOODS, REWARDS = torch.tensor([[-1.0, -3, -7]]), torch.tensor([[-5.0, -2, -5]])
REINFORCE = -(-1 * -1 + 2 * -3 + -1 * -7) / 3  # the mean reward is -4


@pytest.mark.parametrize(
    ("objective", "expected"),
    [
        ("bradley-terry", (1.313262 + 0.126928) / 3),  # -log sigmoid at -1 and at 2
        ("thurstone", -(math.log(0.1586553) + math.log(0.9772499)) / 3),  # the normal's at those
        ("reinforce", REINFORCE),
        ("released", REINFORCE - (-2 + 4) / (3 * 2)),
    ],
)
def test_each_objective(objective, expected):
    loss = objective_loss(objective, LOG_LIKELIHOODS, REWARDS, alpha=0.5)
    assert loss.item() == pytest.approx(expected, rel=1e-5)


def test_only_the_two_best_rollouts_win_pairs_under_leaders():
    log_likelihoods, rewards = torch.tensor([[-1.0, -3, -7, -3]]), torch.tensor([[4.0, 3, 2, 1]])
    # The first leads by 2, 6 and 2, and the second by 4 and 0. The third's pair is left out.
    expected = (0.313262 + 0.048587 + 0.313262 + 0.126928 + 0.693147) / 6
    loss = objective_loss("leaders", log_likelihoods, rewards, alpha=0.5)
    assert loss.item() == pytest.approx(expected, rel=1e-5)
