"""One file's balance before training, and its fairness after it."""
