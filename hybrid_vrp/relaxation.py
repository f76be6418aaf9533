"""Plain problems, which the policy and the fastest search understand, from richer ones."""

from dataclasses import fields, replace

from hybrid_vrp.diagnosis import shortage
from hybrid_vrp.fleet import Fleet
from hybrid_vrp.problem import Problem


def unnamed(problem: Problem) -> Problem:
    """The same problem with a uniform fleet, if its vehicles differ in nothing but their names."""
    fleet = problem.fleet
    first, *others = (replace(kind, name="") for kind in fleet.kinds)
    if not fleet.named or problem.pinned or problem.barred or any(k != first for k in others):
        return problem
    limits = {field.name: getattr(first, field.name) for field in fields(first)[1:]}
    return problem.with_fleet(replace(fleet, named=(), **limits))


def relaxed(problem: Problem) -> Problem:
    """The problem with one capacity, a fleet size and a route length, none tighter than before."""
    if problem.plain and not (problem.service_times - problem.service_lengths).any():
        return problem
    fleet = problem.fleet
    all_return = all(kind.returns for kind in fleet.kinds)
    longest = fleet.loosest("max_route_length") if all_return else None
    return Problem(
        problem.coordinates,
        problem.demands,
        Fleet(fleet.loosest("capacity"), fleet.vehicles, fleet.use_all_vehicles, longest),
        ids=problem.ids,
        geographic=problem.geographic,
        matrix=problem.matrix,
        rounding=problem.rounding,
        service_times=problem.service_lengths,
        zones=problem.zones,
        date=problem.date,
        name=problem.name,
    )


def with_enough_vehicles(problem: Problem) -> Problem:
    """A plain problem without its fleet size, if that could not serve every stop."""
    if shortage(problem):
        return problem.with_fleet(replace(problem.fleet, vehicles=None, use_all_vehicles=False))
    return problem
