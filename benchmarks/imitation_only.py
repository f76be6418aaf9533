"""Pretrain as the shipped model was, but stop before the preference stage, for the ablation.

python benchmarks/imitation_only.py MODEL SECONDS
"""

import sys

from hybrid_vrp import Model
from hybrid_vrp.policy.network import Policy
from hybrid_vrp.training.loop import Trainer
from hybrid_vrp.training.pretraining import STAGES, Pretraining

if __name__ == "__main__":
    policy = Policy.untrained()
    Trainer(policy, Pretraining(seed=0, name=""), print).run(STAGES[:1], float(sys.argv[2]))
    Model(policy).save(sys.argv[1])
