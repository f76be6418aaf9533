import json
from dataclasses import replace
from importlib.resources import files
from pathlib import Path

import numpy as np
import pytest
import safetensors
import safetensors.torch
import torch
from sites import HABIT, date_of, day, orders, spelled

from hybrid_vrp import Day, Fleet, History, InputError, Model, Problem, Solver, Vehicle
from hybrid_vrp.settings import CostSettings


@pytest.fixture
def model():
    zoned = day(["ab", "ca"], 1, zones=["", "é", "", "=1"])
    last = day(HABIT, 2, fleet=Fleet.of([Vehicle("van", np.int64(4)), Vehicle("truck", 9)]))
    history = History([day(HABIT, 0), last, Day(zoned.problem, zoned.routes, ("van 1", "007"))])
    return Model(Model.of(None).policy, CostSettings(0.7, 0.3), history, date_of(1), "done")


def rewrite(path, **changes):
    with safetensors.safe_open(path, "pt") as file:
        header = json.loads(file.metadata()["hybrid_vrp"]) | changes
    content = safetensors.torch.save(
        safetensors.torch.load(path.read_bytes()), {"hybrid_vrp": json.dumps(header)}
    )
    path.write_bytes(content)


def test_a_saved_model_opens_whole(model, tmp_path):
    model.save(tmp_path / "m.safetensors")
    loaded = Model.load(tmp_path / "m.safetensors")
    assert (loaded.settings, loaded.trained_until) == (model.settings, model.trained_until)
    assert loaded.report == "done"
    for ours, theirs in zip(model.history.days, loaded.history.days, strict=True):
        assert (ours.routes, ours.vehicles) == (theirs.routes, theirs.vehicles)
        for name in Problem.__dataclass_fields__:
            assert np.array_equal(getattr(ours.problem, name), getattr(theirs.problem, name))
    problem = orders("abcdefg", 5)
    assert np.array_equal(Solver(model).arc_costs(problem), Solver(loaded).arc_costs(problem))


def test_a_file_of_format_1_opens_whole_and_still_plans():
    """The file is never written anew: it stands for the models that users have kept."""
    model = Model.load(Path(__file__).parents[1] / "data" / "format-1.safetensors")
    assert (model.settings, model.trained_until) == (CostSettings(0.9, 0.5, 0.4), date_of(9))
    assert [past.date for past in model.history.days] == list(map(date_of, range(10)))
    assert model.history.days[0].vehicles == ("van 1", "007", "é")
    assert model.history.days[0].problem.fleet == Fleet(4)
    for mode in ("neural", "hybrid"):
        assert spelled(Solver(model).solve(orders("abcdefghijkl", 10), mode=mode)) == sorted(HABIT)


def test_the_shipped_model_is_small_and_has_seen_no_real_day():
    shipped = Model.of(None)
    assert len((files("hybrid_vrp.policy") / "default.safetensors").read_bytes()) < 5_000_000
    assert (len(shipped.history), shipped.trained_until) == (0, None)


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda path: path.unlink(), "no such model file"),
        (lambda path: path.write_bytes(path.read_bytes()[:-9]), "not a whole hybrid-vrp model"),
        (lambda path: path.write_text("date,stop"), "not a whole hybrid-vrp model"),
        (
            lambda path: path.write_bytes(safetensors.torch.save({"w": torch.ones(1)})),
            "not a whole",
        ),
        (lambda path: rewrite(path, format=99), "has format 99"),
        (lambda path: rewrite(path, kind="checkpoint"), "is a checkpoint file"),
        (lambda path: rewrite(path, features={}), "reads other features"),
        (lambda path: rewrite(path, network={"width": 8}), "cannot be used"),
    ],
)
def test_a_damaged_file_is_refused_by_cause(model, tmp_path, damage, cause):
    path = tmp_path / "m.safetensors"
    replace(model, history=History()).save(path)
    damage(path)
    with pytest.raises(InputError, match=f"m.safetensors: .*{cause}"):
        Model.load(path)
