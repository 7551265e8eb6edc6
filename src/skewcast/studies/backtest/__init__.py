"""The study that checks forecast gaps against the gaps on rows that the forecast never saw."""

TARGET = "backtest"
TITLE = "Does the forecast hold?"
STORED = "forecasts.parquet"
