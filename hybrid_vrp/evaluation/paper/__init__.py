"""Reproducing Pan et al. (IJCAI 2025): their tables and their figure, beside our results."""
