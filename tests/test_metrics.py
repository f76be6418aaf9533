import pytest

from hybrid_vrp.metrics import arc_difference, arcs, route_difference


def test_arcs_include_the_depot_but_no_loops():
    assert arcs([["a", "a", "b"], []]) == {(None, "a"), ("a", "b"), ("b", None)}


@pytest.mark.parametrize(
    ("planned", "expected"),
    [
        ([[4], [1, 2, 3]], 0),
        ([[3, 2, 1], [4]], 4 / 6),
        ([[1, 2, 3, 4]], 2 / 6),
        ([[1], [2], [3], [4]], 2 / 6),
    ],
)
def test_arc_difference_is_the_share_of_driven_arcs_missed(planned, expected):
    assert arc_difference(planned, [[1, 2, 3], [4]]) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("planned", "moved"),
    [([[5, 4], [3, 2, 1]], 0), ([[1, 2], [3, 4, 5]], 1), ([[1, 2, 3, 4, 5]], 2)],
)
def test_route_difference_counts_moved_stops_among_all_nodes(planned, moved):
    assert route_difference(planned, [[1, 2, 3], [4, 5]]) == pytest.approx(moved / 6)
