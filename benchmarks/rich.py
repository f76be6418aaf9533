"""Time windows and mixed fleets: each instance's gap to the best known, beside PyVRP's.

    python benchmarks/rich.py CVRPLIB_FOLDER [--journal FILE]

It is the row `rich` of distance.py, with every instance listed.
"""

import sys

from distance import main

if __name__ == "__main__":
    sys.argv[2:2] = ["rich", "--instances"]
    main()
