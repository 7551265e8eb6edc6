"""The representation study: what a small share of the training rows costs a group, and why."""

TARGET = "representation"
TITLE = "When does a small share hurt a group?"
STORED = "scores.parquet"

MORE_ROWS = "more rows at the same share"
"""The name of the treatment that gives a group more rows but the same total weight.

It separates the two causes of harm. Whatever it wins back was due to too few rows, and the rest is
due to being outvoted by larger groups.
"""
