"""The distance benchmarks, as Markdown: gaps to the best known beside the peers', with no history.

    python benchmarks/distance.py CVRPLIB_FOLDER [ROW...] [--journal FILE] [--seed N]

The folder holds X, A, B, E, F, P, explicit, large and rich. With a journal, a stopped run resumes,
and rows share their runs. Delete it when the solver has changed.
"""

import argparse
import sys
from functools import partial
from pathlib import Path
from statistics import fmean

from hybrid_vrp.evaluation.bench import bench
from hybrid_vrp.evaluation.stopwatch import OURS


def beside(run, sets, peer, most, **options):
    """Our mean gap as a multiple of a peer's, which must be at most `most`."""
    result = run(sets, against=peer, **options)
    theirs = result.standings[peer]
    ratio = "no ratio" if theirs.gap_ratio is None else f"{theirs.gap_ratio:.2f}x"
    if theirs.num_shared < len(result.runs_of(OURS)):
        ratio += f" on the {theirs.num_shared} that both solved"
    met = all_solved(result) and theirs.gap_ratio is not None and theirs.gap_ratio <= most
    return result, f"{gap(theirs)} ({peer})", ratio, f"{most:.2f}x", met


def large(run):
    result, theirs, ratio, most, met = beside(run, "large", "pyvrp", 0.5, time_limit=60)
    peak = result.standings[OURS].megabytes or float("nan")
    return result, theirs, f"{ratio}, {peak:.0f} MB", f"{most}, 2000 MB", met and peak <= 2000


def two_workers(run):
    one = run("X", every=5, time_limit=10, processes=1)
    two = run("X", every=5, time_limit=10, workers=2, processes=1)
    ratio, theirs = two.mean_gap / one.mean_gap, f"{one.mean_gap:.3%} (one worker)"
    return two, theirs, f"{ratio:.2f}x", "0.85x", all_solved(two) and ratio <= 0.85


def neural(run):
    result = run("X/X-n1001-k43.vrp", mode="neural")
    seconds = result.runs[0].seconds
    return result, "", f"{seconds:.2f} s", "2 s", all_solved(result) and seconds <= 2


def small(run):
    result = run("A B E F P", skip_faulty=True)
    met = all_solved(result) and result.mean_gap <= 0.001
    return result, "", f"{result.mean_gap:.3%}", "0.1%", met


def rich(run):
    result = run("rich", against="pyvrp", time_limit=10, workers=2, processes=1)
    worst, theirs = max(result.gaps), f"{gap(result.standings['pyvrp'])} (pyvrp)"
    return result, theirs, f"worst {worst:.2%}", "3% each", all_solved(result) and worst <= 0.03


def on_x(peer, most, **options):
    return partial(beside, sets="X", peer=peer, most=most, **options)


ROWS = {
    "x-10s": ("All 100 X, 10 s", on_x("pyvrp", 0.3, time_limit=10)),
    "x5-10s": ("Every fifth X, 10 s", on_x("pyvrp", 0.3, every=5, time_limit=10)),
    "x5-2s": ("Every fifth X, 2 s", on_x("pyvrp", 0.4, every=5, time_limit=2)),
    "x10-60s": ("Every tenth X, 60 s", on_x("pyvrp", 0.5, every=10, time_limit=60)),
    "ortools": (
        "Every fifth X, 10 s, `--search ortools`",
        on_x("ortools", 0.5, every=5, time_limit=10, search="ortools"),
    ),
    "workers": ("Every fifth X, 10 s, 2 workers", two_workers),
    "neural": ("`--mode neural`, 1,000 stops", neural),
    "small": ("A, B, E, F and P, default effort", small),
    "explicit": (
        "Road distances, 10 s",
        partial(beside, sets="explicit", peer="pyvrp", most=0.5, time_limit=10),
    ),
    "large": ("3,000 to 6,000 stops, 60 s", large),
    "rich": ("Windows and mixed fleets, 10 s, 2 workers", rich),
}


def all_solved(result):
    return len(result.gaps) == len(result.runs_of(OURS))


def gap(standing):
    return "no plan" if standing.mean_gap is None else f"{standing.mean_gap:.3%}"


def print_row(*cells):
    print(f"| {' | '.join(cells)} |", flush=True)


def print_header(*titles):
    print_row(*titles)
    print("|---" * len(titles) + "|")


def print_instances(title, result):
    print(f"\n{title}\n")
    print_header("Instance", *result.solvers)
    for runs in zip(*map(result.runs_of, result.solvers), strict=True):
        cells = (r.status if r.gap is None else f"{r.gap:z.2%} in {r.seconds:.2f} s" for r in runs)
        print_row(runs[0].instance, *cells)


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("folder", type=Path)
    parser.add_argument("rows", nargs="*", help=f"{', '.join(ROWS)}; all by default")
    parser.add_argument("--journal")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--processes", type=int, default=1, help="one-core runs to make at once")
    parser.add_argument("--plots", type=Path, help="a folder for each row's gap against time")
    parser.add_argument("--instances", action="store_true", help="list each instance too")
    options = parser.parse_args()
    if unknown := set(options.rows) - set(ROWS):
        parser.error(f"no such row: {', '.join(unknown)}")

    def run(sets, processes=options.processes, **settings):
        return bench(
            [options.folder / name for name in sets.split()],
            processes=processes,
            journal=options.journal,
            seed=options.seed,
            progress=partial(print, file=sys.stderr),
            **settings,
        )

    print_header(
        "Work", "Solved", "Mean gap", "Beside", "Result", "At most", "Met", "Mean, longest time"
    )
    results = {}
    for name in options.rows or ROWS:
        title, measure = ROWS[name]
        results[title], *cells, met = measure(run)
        result, ours = results[title], results[title].standings[OURS]
        seconds = fmean(each.seconds or 0 for each in result.runs_of(OURS))
        solved = f"{ours.num_feasible} of {len(result.runs_of(OURS))}"
        times = f"{seconds:.2f} s, {ours.seconds or 0:.2f} s"
        print_row(title, solved, gap(ours), *cells, "yes" if met else "no", times)
        if options.plots:
            options.plots.mkdir(exist_ok=True)
            result.write(options.plots / f"{name}.png")
    for title, result in results.items() if options.instances else ():
        print_instances(title, result)


if __name__ == "__main__":
    main()
