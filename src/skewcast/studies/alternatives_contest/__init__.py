"""The search for alternatives, beside Fairlearn's reductions and plain reweighing."""

TARGET = "alternatives"
TITLE = "Which search finds the least discriminatory model?"
STORED = "draws.parquet"
