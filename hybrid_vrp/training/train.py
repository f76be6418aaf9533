"""Training as users call it: fine-tuning on a history, pretraining, or the paper's protocol."""

import hashlib
import time
from collections.abc import Callable
from copy import deepcopy
from dataclasses import replace
from typing import Any, Literal, get_args

from hybrid_vrp.errors import InputError
from hybrid_vrp.evidence import warm_up_evidence
from hybrid_vrp.files import StrPath, check_writable
from hybrid_vrp.geometry import Floats
from hybrid_vrp.history import History
from hybrid_vrp.io import read_problem
from hybrid_vrp.policy.model import Model
from hybrid_vrp.policy.network import PAPER_NETWORK, Policy, choose_device
from hybrid_vrp.problem import Problem
from hybrid_vrp.search import warm_up
from hybrid_vrp.settings import check_time_limit_and_seed
from hybrid_vrp.simulation.paper import base_of, generated_base
from hybrid_vrp.training import fine_tuning, pretraining
from hybrid_vrp.training.loop import Course, Progress, Stage, Trainer
from hybrid_vrp.training.paper import PUBLISHED_STEPS, PaperCourse, Recipe

COMPARISONS = 3.0  # the closing comparison takes about this many times as long as the opening one


Preset = Literal["default", "paper"]
# Trains a policy in place, and returns what the report must say first if training failed.
Run = Callable[[Policy, Course, list[Stage], float | None], str]


def train(
    history: History | None = None,
    *,
    preset: Preset = "default",
    base: Model | Problem | StrPath | None = None,
    time_limit: float | None = None,
    seed: int = 0,
    device: str = "auto",
    checkpoint: StrPath | None = None,
    resume: bool = False,
    progress: Progress | None = None,
    **recipe: Any,
) -> Model:
    """Fine-tune a model on `history`, or without one pretrain on simulated planners.

    Parameters
    ----------
    preset
        "paper" trains the network of Pan et al. on their simulated protocol. It learns nothing
        from `history`, which the model only carries.
    base
        The model to start from: by default the shipped one, or random weights for pretraining.
        Under the paper's preset, the instance to draw customers from; by default a generated one.
    time_limit
        Seconds in all. Without one, training takes a fixed number of steps.
    checkpoint, resume
        A file in which training saves its state as it goes, and whether to go on from it.
    progress
        Called with each line of progress.
    **recipe
        Under the paper's preset: `objective`, `reward_beta`, `alpha`, `steps` and `rate`, as in
        `hybrid_vrp.training.paper.Recipe`.
    """
    if not isinstance(history, History | None):
        raise InputError("history must be a History; read_history makes one from a file.")
    if preset not in get_args(Preset):
        raise InputError(f'preset must be default or paper, not "{preset}".')
    for name in recipe:
        if name not in vars(Recipe()):
            raise InputError(f'training has no option "{name}".')
        if preset != "paper":
            raise InputError(f"{name.replace('_', ' ')} is an option of the paper's preset only.")
    check_time_limit_and_seed(time_limit, seed)
    if checkpoint is not None:
        check_writable(checkpoint)
    where = choose_device(device)

    def run(policy: Policy, course: Course, stages: list[Stage], seconds: float | None) -> str:
        trainer = Trainer(policy, course, progress or (lambda line: None), seed, checkpoint)
        if resume:
            trainer.resume()
        trainer.run(stages, seconds)
        return trainer.failure

    if preset == "paper":
        if time_limit and "steps" not in recipe:
            recipe["steps"] = PUBLISHED_STEPS  # so that the time is all used
        course = PaperCourse(_base_points(base), Recipe(**recipe), seed)
        policy = Policy.untrained(PAPER_NETWORK, seed).to(where)
        failure = run(policy, course, course.stages, time_limit)
        model = course.model_of(policy)
        return replace(model, history=history or History(), report=failure + model.report)

    if isinstance(base, Problem):
        raise InputError("base must be a model; only the paper's preset takes an instance.")
    from_scratch = history is None and base is None
    start = Model(Policy.untrained(seed=seed)) if from_scratch else Model.of(base)
    if start.policy.config.blind:
        raise InputError("the base model is the paper's, which cannot learn from a history.")
    policy = deepcopy(start.policy).to(where)
    if history is None:
        simulated = pretraining.Pretraining(seed, _fingerprint(start, None, seed))
        report = run(policy, simulated, pretraining.STAGES, time_limit)
        report += f"On new simulated sites and problems: {simulated.validate(policy)[1]}."
        return Model(policy.cpu(), start.settings, trained_until=start.trained_until, report=report)
    base_name = "the shipped model" if base is None else "the base model"
    return _fine_tune(start, base_name, policy, history, time_limit, seed, run)


def _base_points(base: Model | Problem | StrPath | None) -> Floats:
    if isinstance(base, Model):
        raise InputError("the paper's preset takes an instance as its base, not a model.")
    if base is None:
        return generated_base()
    return base_of(base if isinstance(base, Problem) else read_problem(base))


def _fine_tune(
    start: Model,
    base_name: str,
    policy: Policy,
    history: History,
    time_limit: float | None,
    seed: int,
    run: Run,
) -> Model:
    """Train `policy`, a copy of the start's, and keep it if it does better on held-out days."""
    if len(fine_tuning.usable_days(history)) < fine_tuning.MIN_DAYS:
        report = (
            f"Fine-tuning needs {fine_tuning.MIN_DAYS + 1} days of at most "
            f"{fine_tuning.MAX_DENSE_STOPS:,} stops, so the weights of {base_name} are kept. "
            f"Plans still draw on all {len(history)} days."
        )
        return replace(start, history=history, report=report)

    warm_up()
    warm_up_evidence()
    began = time.perf_counter()
    site = fine_tuning.FineTuning(history, seed, _fingerprint(start, history, seed))
    prepared = time.perf_counter()
    before = float(site.try_settings(policy, [start.settings]).arc_differences.mean())
    now = time.perf_counter()
    spare = time_limit and max(time_limit - (now - began) - COMPARISONS * (now - prepared), 0.0)
    report = run(policy, site, fine_tuning.STAGES, spare)
    settings, after = site.fit_settings(policy, start.settings)

    report += (
        f"Arc difference on the latest {len(site.held_out)} days, held out of training: "
        f"{before:.1%} with {base_name}, {after:.1%} fine-tuned. "
    )
    until = max(history.days[-1].date, start.trained_until or history.days[-1].date)
    if after < before:
        report += (
            f"Keeping the fine-tuned weights (beta {settings.beta:g}, shape {settings.shape:g})."
        )
        return Model(policy.cpu(), settings, history, until, report)
    report += f"Fine-tuning did not beat {base_name}, so its weights are kept."
    return replace(start, history=history, trained_until=until, report=report)


def _fingerprint(start: Model, history: History | None, seed: int) -> str:
    digest = hashlib.sha256(str(seed).encode())
    for weights in start.policy.state_dict().values():
        digest.update(weights.cpu().numpy().tobytes())
    for day in history.days if history else ():
        digest.update(repr((day.date, day.problem.ids, day.routes)).encode())
    return digest.hexdigest()
