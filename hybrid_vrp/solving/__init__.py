"""The steps that `Solver` wires together: options, the clock, the task and the ways to a plan."""
