"""The study that compares skewcast's mitigation methods with Fairlearn's."""

TARGET = "mitigation"
TITLE = "What mitigation buys"
STORED = "counts.parquet"
OPTIONAL_PART = "paper_text"
