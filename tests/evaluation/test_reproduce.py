import numpy as np
import pytest

from hybrid_vrp import InputError
from hybrid_vrp.evaluation.paper import reproduce as runner
from hybrid_vrp.evaluation.paper import study
from hybrid_vrp.evaluation.paper.counts import released_count, score
from hybrid_vrp.evaluation.paper.study import Size
from hybrid_vrp.policy.network import NetworkConfig
from hybrid_vrp.simulation.paper import Instances
from hybrid_vrp.training import paper

PLANS = np.array([[[0, 1, 2, 0, 3, 0], [0, 2, 1, 0, 3, 0]]])


def test_the_released_count_goes_by_position_and_takes_the_nearest_plan():
    tours = np.array([[[0, 1, 2, 0, 3, 0, 0], [0, 3, 0, 1, 2, 0, 0], [0, 1, 3, 0, 2, 0, 0]]])
    # The second has the first plan's arcs, in other positions. The third has one end of each right.
    assert released_count(tours, PLANS).tolist() == [[0, 3, 0]]


def test_the_blind_pick_is_the_first_tour_and_the_other_the_most_alike():
    instances = Instances(np.arange(4)[None], None, None, None, PLANS)
    tours = np.array([[[0, 3, 2, 1, 0, 0], [0, 1, 2, 0, 3, 0]]])
    # The first tour has 3 arcs that the first plan lacks and 1 that the second lacks. By position
    # it differs from the first plan at 1, 3 and 4, of which only 3 and 4 are next to each other.
    assert np.ravel(score(instances, tours)).tolist() == [(3 + 1) / 2, (0 + 3) / 2, 1, 0]


def test_a_table_is_written_and_a_second_run_repeats_no_work(tmp_path, monkeypatch):
    monkeypatch.setattr(runner, "QUICK", Size(steps=2, instances=2, days=8))
    monkeypatch.setattr(study, "PAPER_NETWORK", NetworkConfig(16, 0, 2, 1, blind=True))
    monkeypatch.setattr(paper, "VALIDATION_SIZE", 2)
    text = runner.reproduce(tmp_path, tables=[5], quick=True)
    assert text == (tmp_path / "tables.md").read_text()
    rows = {line.split(" | ")[0]: line.split(" | ")[1:] for line in text.splitlines()}
    assert rows["| POMO+PO"][0] == "8.82 / 4"
    assert rows["| floor"][4] == "0.00 / 0 / 0.0 |"
    assert float(rows["| default model, hybrid"][2].split()[0]) < 5
    assert "| POMO+PO beats network-no-stops (tai100a)" in rows
    assert (tmp_path / "learning-curves.png").stat().st_size

    monkeypatch.setattr(study.Study, "_plan", None)
    monkeypatch.setattr(study.Trainer, "step", None)
    assert runner.reproduce(tmp_path, tables=[5], quick=True) == text


def test_a_missing_base_is_named_before_any_work(tmp_path):
    with pytest.raises(InputError, match=r"no tai75a\.vrp"):
        runner.reproduce(tmp_path / "out", data=tmp_path)
    assert not (tmp_path / "out").exists()
