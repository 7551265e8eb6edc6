"""Another model on the same people."""
