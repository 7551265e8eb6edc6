"""The audit of a score: whether it ranks people equally well and is calibrated in every group."""
