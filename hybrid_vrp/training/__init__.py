"""Training the policy: on simulated planners, then on a site of its own."""
