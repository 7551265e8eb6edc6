"""Methods that make a classifier's decisions fairer: thresholds, weights and a model search."""
