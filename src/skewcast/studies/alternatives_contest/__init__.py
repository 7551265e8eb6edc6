"""The study that compares the search for alternatives with Fairlearn and with reweighing."""

TARGET = "alternatives"
TITLE = "Which search finds the least discriminatory model?"
STORED = "draws.parquet"
