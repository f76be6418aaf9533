"""Pages and pictures of plans and of backtests."""
