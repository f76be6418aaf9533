"""Training as users call it: fine-tuning on a history, or pretraining without one."""

import hashlib
import time
from copy import deepcopy
from dataclasses import replace

from hybrid_vrp.errors import InputError
from hybrid_vrp.evidence import warm_up_evidence
from hybrid_vrp.files import StrPath, check_writable
from hybrid_vrp.history import History
from hybrid_vrp.policy.model import Model
from hybrid_vrp.policy.network import Policy, choose_device
from hybrid_vrp.search import warm_up
from hybrid_vrp.settings import check_time_limit_and_seed
from hybrid_vrp.training import fine_tuning, pretraining
from hybrid_vrp.training.loop import Course, Progress, Stage, Trainer

COMPARISONS = 3.0  # the closing comparison takes about this many times as long as the opening one


def train(
    history: History | None = None,
    *,
    base: Model | StrPath | None = None,
    time_limit: float | None = None,
    seed: int = 0,
    device: str = "auto",
    checkpoint: StrPath | None = None,
    resume: bool = False,
    progress: Progress | None = None,
) -> Model:
    """Fine-tune a model on `history`, or without one pretrain on simulated planners.

    Parameters
    ----------
    base
        The model to start from. By default the shipped one, or random weights for pretraining.
    time_limit
        Seconds in all. Without one, training takes a fixed number of steps.
    checkpoint, resume
        A file in which training saves its state as it goes, and whether to go on from it.
    progress
        Called with each line of progress.
    """
    if not isinstance(history, History | None):
        raise InputError("history must be a History; read_history makes one from a file.")
    check_time_limit_and_seed(time_limit, seed)
    if checkpoint is not None:
        check_writable(checkpoint)
    say = progress or (lambda line: None)
    from_scratch = history is None and base is None
    start = Model(Policy.untrained(seed=seed)) if from_scratch else Model.of(base)
    policy = deepcopy(start.policy).to(choose_device(device))
    name = _fingerprint(start, history, seed)

    def run(course: Course, stages: list[Stage], seconds: float | None) -> None:
        trainer = Trainer(policy, course, say, seed, checkpoint)
        if resume:
            trainer.resume()
        trainer.run(stages, seconds)

    if history is None:
        simulated = pretraining.Pretraining(seed, name)
        run(simulated, pretraining.STAGES, time_limit)
        report = f"On new simulated sites and problems: {simulated.validate(policy)[1]}."
        return Model(policy.cpu(), start.settings, trained_until=start.trained_until, report=report)

    base_name = "the shipped model" if base is None else "the base model"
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
    site = fine_tuning.FineTuning(history, seed, name)
    prepared = time.perf_counter()
    before = float(site.try_settings(policy, [start.settings]).arc_differences.mean())
    now = time.perf_counter()
    spare = time_limit and max(time_limit - (now - began) - COMPARISONS * (now - prepared), 0.0)
    run(site, fine_tuning.STAGES, spare)
    settings, after = site.fit_settings(policy, start.settings)

    report = (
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
