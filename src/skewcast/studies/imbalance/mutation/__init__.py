"""The steps that turn the real rows into a mutated dataset and split it for training."""
