"""The reading of the paper that was fitted to its published tables, beside the plain one."""

TARGET = "replication"
TITLE = "The reading that was fitted to the published tables"
STORED = "counts.npz"
