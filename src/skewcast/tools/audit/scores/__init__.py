"""Whether a score ranks as well, and means the same, in every group."""
