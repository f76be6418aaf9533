"""Pictures of plans and of backtests."""
