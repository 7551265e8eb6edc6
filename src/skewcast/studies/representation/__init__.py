"""The study of what a small share of the training rows costs a group, and what mends it."""

TARGET = "representation"
TITLE = "When does a small share hurt a group?"
STORED = "scores.parquet"

MORE_ROWS = "more rows at the same share"
"""The arm that tells a group with too few rows from one that is outvoted."""
