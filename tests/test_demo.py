import json
import re

import pytest

from hybrid_vrp import InputError, read_history
from hybrid_vrp.evaluation import demo


def test_the_learned_plan_is_longer_than_the_shortest_and_far_more_like_the_planners(shown):
    (_, least, _, unlike), (_, distance, _, learned), (*_, own) = shown.rows
    assert least < distance
    assert own == 0
    assert learned < 0.6 * unlike


def test_the_demos_plan_can_be_appended_to_its_history(shown, tmp_path):
    history, _, _, plan, picture, *_ = shown.files
    (tmp_path / "longer.csv").write_bytes(history.read_bytes() + plan.read_bytes())
    assert len(read_history(tmp_path / "longer.csv")) == len(read_history(history)) + 1
    assert picture.read_bytes().startswith(b"\x89PNG")


def test_the_demo_writes_both_pages(shown):
    report, plan = (
        json.loads(re.search('application/json">(.*?)</script>', path.read_text("utf-8"))[1])
        for path in shown.files[-2:]
    )
    assert len(report["days"]) == demo.REPLAYED_DAYS
    assert plan["distance"] == pytest.approx(shown.rows[1][1])
    assert any(reason.startswith("driven on") for reason in plan["routes"][0]["reasons"])


def test_the_demo_leaves_a_users_files_alone(tmp_path):
    (tmp_path / "history.csv").write_text("mine")
    with pytest.raises(InputError, match="would overwrite"):
        demo.run_demo(tmp_path, print)
    assert (tmp_path / "history.csv").read_text() == "mine"
