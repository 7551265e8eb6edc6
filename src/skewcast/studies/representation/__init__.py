"""The study of what a small share of the training rows costs a group."""

TARGET = "representation"
TITLE = "When does a small share hurt a group?"
STORED = "scores.parquet"
