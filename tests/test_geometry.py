import numpy as np
import pytest

from hybrid_vrp import geometry

DEGREE_KM = 111.19508


def test_euclidean_broadcasts():
    points = np.array([[0.0, 0], [3, 4]])
    assert geometry.euclidean(points[:, None], points).tolist() == [[0, 5], [5, 0]]


@pytest.mark.parametrize(
    ("a", "b", "degrees"),
    [
        ((0, 0), (1, 0), 1),
        ((0, 179.5), (0, -179.5), 1),
        ((60, 0), (60, 180), 60),
        ((0, 0), (0, 180), 180),
    ],
)
def test_great_circle(a, b, degrees):
    assert geometry.great_circle(np.array(a), np.array(b)) == pytest.approx(degrees * DEGREE_KM)


@pytest.mark.parametrize(
    ("rounding", "expected"),
    [("none", [2.5, 1.49]), ("nearest", [3, 1]), ("dimacs", [2.5, 1.4])],
)
def test_rounding(rounding, expected):
    assert geometry.rounded(np.array([2.5, 1.49]), rounding).tolist() == expected


def test_projection_is_east_then_north_across_the_date_line():
    points = geometry.project(np.array([[61, 179.0], [60, -179]]), np.array([60, 179.0]))
    np.testing.assert_allclose(points, [[0, DEGREE_KM], [DEGREE_KM, 0]], atol=1e-4)


def test_embedding_recovers_distances_in_any_row_order():
    points = np.array([[0.0, 0], [4, 0], [0, 3], [9, 7]])
    matrix = geometry.euclidean(points[:, None], points)
    found = geometry.embed(matrix)
    np.testing.assert_allclose(geometry.euclidean(found[:, None], found), matrix, atol=1e-6)
    np.testing.assert_allclose(geometry.embed(matrix[::-1, ::-1]), found[::-1], atol=1e-6)


def test_signed_area_tells_the_direction():
    triangle = np.array([[1.0, 1], [5, 1], [1, 4]])
    assert geometry.signed_area(triangle) == 6
    assert geometry.signed_area(triangle[::-1]) == -6
