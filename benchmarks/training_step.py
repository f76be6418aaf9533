"""Seconds for one step of the paper's configuration, data included, beside rl4co's POMO.

python benchmarks/training_step.py [PYTHON_WITH_RL4CO]

rl4co goes in an environment of its own. Each side runs in a fresh process, in turns.
"""

import os
import statistics
import subprocess
import sys
import time

WARM_UP, TIMED, ROUNDS = 10, 30, 2


def ours():
    import numpy as np

    from hybrid_vrp.policy.network import PAPER_NETWORK, Policy
    from hybrid_vrp.simulation.paper import generated_base
    from hybrid_vrp.training.loop import Trainer
    from hybrid_vrp.training.paper import PaperCourse, Recipe

    course = PaperCourse(generated_base(), Recipe(), seed=0)
    trainer, stage = Trainer(Policy.untrained(PAPER_NETWORK), course, print), course.stages[0]
    batches = course.batches(stage, np.random.default_rng(0))
    return lambda: trainer.step(next(batches), stage, 1e-4)


def ours_in_single_precision():
    from hybrid_vrp.training import paper

    paper.has_fast_bfloat16 = lambda device: False
    return ours()


def rl4co():
    import torch
    from rl4co.envs import CVRPEnv
    from rl4co.models import POMO

    env = CVRPEnv(generator_params={"num_loc": 20})
    model = POMO(env, num_starts=20)  # 6 layers, width 128, 8 heads, instance norm
    model.log_metrics = lambda *_, **__: {}  # this needs a Lightning trainer, whose time is spared
    optimiser = torch.optim.Adam(model.parameters(), 1e-4, weight_decay=1e-6)

    def step():
        optimiser.zero_grad()
        model.shared_step(env.generator(50), 0, "train")["loss"].backward()
        optimiser.step()

    return step


def time_steps(name):
    step, times = globals()[name](), []
    for _ in range(WARM_UP + TIMED):
        began = time.perf_counter()
        step()
        times.append(time.perf_counter() - began)
    print(statistics.mean(times[WARM_UP:]))


def main(peer=None):
    sides = {"ours": sys.executable, "ours_in_single_precision": sys.executable, "rl4co": peer}
    for threads in ("1", "2"):
        seconds = {name: [] for name, python in sides.items() if python}
        for name in [*seconds] * ROUNDS:
            command = [sides[name], __file__, "--time", name]
            printed = subprocess.check_output(
                command, env=os.environ | {"OMP_NUM_THREADS": threads}
            )
            seconds[name].append(float(printed.split()[-1]))
        for name, times in seconds.items():
            print(f"| {name.replace('_', ' ')} | {threads} | {statistics.mean(times):.3f} |")


if __name__ == "__main__":
    time_steps(sys.argv[2]) if sys.argv[1:2] == ["--time"] else main(*sys.argv[1:])
