"""The contest between skewcast's ways to make a classifier fairer and Fairlearn's."""

TARGET = "mitigation"
TITLE = "What mitigation buys"
STORED = "counts.parquet"
OPTIONAL_PART = "paper_text"
