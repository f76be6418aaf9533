import io

import numpy as np
import pytest
from matplotlib.image import imread

from hybrid_vrp.problem import Problem
from hybrid_vrp.report.picture import draw_plans

RECTANGLE = Problem([(0, 0), (3, 0), (3, 4), (0, 4)])
FIRST_COLOUR = np.array([31, 111, 208]) / 255


def route_pixels(panels, highlight=None):
    """Where the picture has the colour of the first route."""
    pixels = imread(io.BytesIO(draw_plans(panels, highlight)))
    return np.abs(pixels[..., :3] - FIRST_COLOUR).max(axis=2) < 0.1


def test_only_arcs_outside_the_highlight_are_dashed():
    panels = [("a", RECTANGLE, [[1, 2, 3]]), ("b", RECTANGLE, [[3, 2, 1]])]
    same, reverse = np.array_split(route_pixels(panels, [[1, 2, 3]]), 2, axis=1)
    assert 0 < reverse.sum() < 0.8 * same.sum()


def test_arrows_show_the_direction():
    forth, back = (route_pixels([("a", RECTANGLE, [route])]) for route in ([1, 2, 3], [3, 2, 1]))
    assert (forth != back).sum() > 100


def test_a_route_keeps_its_colour_from_the_highlight():
    routes = [[1], [3]]
    first, second = (route_pixels([("a", RECTANGLE, r)], routes) for r in (routes, routes[::-1]))
    assert first.any()
    assert (first == second).all()


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(("points", "routes"), [([(1, 1), (1, 1)], [[1]]), ([(1, 1)], [])])
def test_odd_text_and_maps_of_no_size(points, routes):
    problem = Problem(points, ids=["D", "$\\x^$東"][: len(points)])
    assert draw_plans([("$\\x^$", problem, routes)], routes).startswith(b"\x89PNG")
