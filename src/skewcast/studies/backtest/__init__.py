"""The study that measures the forecast on rows that it never saw."""

TARGET = "backtest"
TITLE = "Does the forecast hold?"
STORED = "forecasts.parquet"
