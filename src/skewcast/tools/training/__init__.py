"""What the tools that train a model share: the training table, and the user's own model."""
