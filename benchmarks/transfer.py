"""Arc difference on the kinds of simulated planner that pretraining never meets.

python benchmarks/transfer.py [--fine-tune] [--seeds 100 101 102]
"""

import argparse

import numpy as np

from hybrid_vrp import backtest
from hybrid_vrp.evaluation.baselines import BASELINES
from hybrid_vrp.simulation import UNSEEN_KINDS, simulate

STOPS, DAYS, TEST_DAYS = 40, 120, 10


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--fine-tune", action="store_true")
    parser.add_argument("--seeds", type=int, nargs="+", default=[100, 101, 102])
    options = parser.parse_args()
    print("| Kind | Floor | Best baseline | Hybrid | Neural | Hybrid's share of the excess |")
    print("|---" * 6 + "|")
    for kind in UNSEEN_KINDS:
        sites = [simulate(kind, STOPS, DAYS, seed) for seed in options.seeds]
        runs = [backtest(s, last=TEST_DAYS, fine_tune=options.fine_tune).summaries for s in sites]
        mean = {name: np.mean([run[name].arc_difference for run in runs]) for name in runs[0]}
        best = min(BASELINES, key=mean.__getitem__)
        share = (mean["hybrid"] - mean["floor"]) / (mean[best] - mean["floor"])
        print(
            f"| {kind} | {mean['floor']:.1%} | {mean[best]:.1%} ({best}) | {mean['hybrid']:.1%} "
            f"| {mean['neural']:.1%} | {share:.2f} |",
            flush=True,
        )


if __name__ == "__main__":
    main()
