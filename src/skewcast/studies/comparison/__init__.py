"""The whole imbalance study for each of several cases, and the cases side by side."""

TARGET = "comparison"
TITLE = "Do the findings hold in other cases?"
STORED = "cases.npz"
OPTIONAL_PART = "sweep"
