"""The paper's network, trained for distance on uniform 20-customer instances as POMO was.

python benchmarks/pomo_check.py STEPS CHECKPOINT [OBJECTIVE]
"""

import sys

import numpy as np
import torch

from hybrid_vrp.policy.network import PAPER_NETWORK, Policy, choose_device
from hybrid_vrp.simulation.paper import draw_instances
from hybrid_vrp.training.loop import TESTING, Trainer
from hybrid_vrp.training.losses import along_tours
from hybrid_vrp.training.paper import PaperCourse, Recipe, greedy_tours, lesson_of

CHUNKS, CHUNK = 20, 500  # 10,000 instances, as in the POMO paper


def main(steps, checkpoint, objective="bradley-terry"):
    course = PaperCourse(None, Recipe(objective, reward_beta=0.0, steps=int(steps)), seed=0)
    policy = Policy.untrained(PAPER_NETWORK).to(choose_device("auto"))
    trainer = Trainer(policy, course, print, checkpoint=checkpoint)
    trainer.resume()
    trainer.run(course.stages, None)

    rng, chunks = np.random.default_rng([0, 0, 0, 0, TESTING]), []
    for _ in range(CHUNKS):
        instances = draw_instances(None, CHUNK, rng)
        views = (lesson_of(instances, turn).batch.to(policy.device) for turn in range(8))
        lengths = [along_tours(x.distances, greedy_tours(policy, x)).amin(-1) for x in views]
        chunks.append(torch.stack(lengths))
    lengths = torch.cat(chunks, dim=1)
    for name, best in (("no augmentation", lengths[0]), ("8 augmentations", lengths.amin(0))):
        print(f"| {name} | {best.mean():.3f} ± {best.std() / len(best) ** 0.5:.3f} |")


if __name__ == "__main__":
    main(*sys.argv[1:])
