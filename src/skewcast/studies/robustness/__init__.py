"""The imbalance study under other choices, classifiers, samplers and data."""

TARGET = "robustness"
TITLE = "How robust is the imbalance study?"
STORED = "counts.npz"
