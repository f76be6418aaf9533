"""Likeness to real planners, beside the baselines, with the ablation.

python benchmarks/likeness.py history.csv (--days FILE | --last N) [--imitation-only MODEL]
                              [--network NAME]...
"""

import argparse
import time
from statistics import fmean

from hybrid_vrp import Model, Solver, backtest, read_history, route_difference, train
from hybrid_vrp.evaluation.backtest import DEFAULT_METHODS, read_days
from hybrid_vrp.evaluation.methods import Method, Settings
from hybrid_vrp.evaluation.successor_network import VARIANTS
from hybrid_vrp.metrics import arcs

MODES = ("hybrid", "neural")


def as_mandi_rebuilds(routes):
    """The driven routes as Mandi et al. score them: each stop keeps its lowest-numbered arc."""
    driven = arcs(routes)
    onward = {}
    for source, target in sorted(driven, key=lambda arc: arc[1] or "", reverse=True):
        onward[source] = target
    rebuilt = [[first] for first in sorted(target for source, target in driven if source is None)]
    for route in rebuilt:
        while onward[route[-1]] not in (None, *route):
            route.append(onward[route[-1]])
    return rebuilt


def show(title, result, history):
    driven = {
        day.date: as_mandi_rebuilds([[day.problem.ids[k] for k in route] for route in day.routes])
        for day in history.days
    }
    print(f"\n{title}: {len(result.dates)} days, planners' distance {result.driven_distance:.1f}\n")
    print("| Method | Arcs | Against hybrid | Routes | As published | Extra | s/day | No plan |")
    print("|---" * 8 + "|")
    for name, row in result.summaries.items():
        gap = row.arcs_against_reference
        published = fmean(
            route_difference(sorted(day.routes), driven[day.date]) if day.routes else 1
            for day in result.days_of(name)
        )
        cells = (
            name,
            f"{row.arc_difference:.1%}",
            f"{100 * gap.mean:+.1f} ({100 * gap.low:+.1f} to {100 * gap.high:+.1f})" if gap else "",
            f"{row.route_difference:.1%}",
            f"{published:.1%}",
            f"{row.extra_distance:+.1%}",
            f"{row.seconds:.2f}",
            str(row.num_unplanned),
        )
        print(f"| {' | '.join(cells)} |", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("history")
    which = parser.add_mutually_exclusive_group(required=True)
    which.add_argument("--days")
    which.add_argument("--last", type=int)
    parser.add_argument("--imitation-only", help="a model from imitation_only.py")
    parser.add_argument("--network", action="append", default=[], choices=list(VARIANTS))
    options = parser.parse_args()

    history = read_history(options.history)
    days = (
        read_days(options.days) if options.days else [d.date for d in history.days[-options.last :]]
    )
    started = time.perf_counter()
    model = train(history.before(min(days)))
    print(f"Trained in {time.perf_counter() - started:.0f} s. {model.report}")

    tuned, plain = Solver(model, history=history), Settings()
    ablation = [
        Method("hybrid, OR-Tools alone", Settings(search="ortools").solving(tuned)),
        Method("policy costs, plain starts", plain.searching(lambda day, _: tuned.arc_costs(day))),
    ]
    others = {"shipped": None}
    if options.imitation_only:
        others["imitation only"] = options.imitation_only
    for name, other in others.items():
        solver = Solver(Model.of(other), history=history)
        ablation += [Method(f"{m}, {name}", plain.solving(solver, mode=m)) for m in MODES]
    exact = backtest(
        history, days=days, model=model, methods=[*DEFAULT_METHODS, *options.network, *ablation]
    )
    show("The planners' number of routes", exact, history)
    free = backtest(history, days=days, model=model, methods=MODES, fleet="free")
    show("No fleet limit", free, history)


if __name__ == "__main__":
    main()
