"""The process's memory over many solves of new 30-stop days, with a history.

python benchmarks/memory.py [SOLVES]
"""

import resource
import sys

from hybrid_vrp import Solver
from hybrid_vrp.simulation import simulate


def main(solves=1000):
    history = simulate("templates", 30, 120, seed=11)
    solver = Solver(history=history)
    for number in range(1, int(solves) + 1):
        solver.solve(history.days[20 + number % 100].problem, seed=number, workers=1)
        if number % (int(solves) // 5) == 0:
            peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
            print(f"| {number} | {peak:.1f} MB |", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
