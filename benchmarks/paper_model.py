"""Models from `train --preset paper` beside nearest neighbour: Eq. 3, best of 20 starts.

python benchmarks/paper_model.py tai75a.vrp MODEL...
"""

import sys

import numpy as np

from hybrid_vrp import Model, read_problem
from hybrid_vrp.evaluation.paper.counts import equation_3
from hybrid_vrp.evaluation.paper.planners import by_nearest_neighbour, by_policy
from hybrid_vrp.simulation.paper import base_of, draw_instances
from hybrid_vrp.training.loop import TESTING

INSTANCES = 3000


def main(base, *models):
    rng = np.random.default_rng([0, 2, 0, 0, TESTING])
    instances = draw_instances(base_of(read_problem(base)), INSTANCES, rng)
    nearest = equation_3(instances, by_nearest_neighbour(instances)).min(-1)
    print(f"| nearest neighbour | {nearest.mean():.2f} | |")
    for path in models:
        ours = equation_3(instances, by_policy(Model.load(path).policy, instances)).min(-1)
        more, error = (ours - nearest).mean(), (ours - nearest).std() / INSTANCES**0.5
        print(f"| {path} | {ours.mean():.2f} | {more:+.2f} ± {error:.2f} |")


if __name__ == "__main__":
    main(*sys.argv[1:])
