"""The search for alternatives, beside Fairlearn's reductions and plain reweighing."""
