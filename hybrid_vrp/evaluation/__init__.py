"""Measuring plans: against past days, and against the best-known solutions of CVRPLIB."""
