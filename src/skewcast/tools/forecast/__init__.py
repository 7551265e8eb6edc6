"""`skewcast forecast`, which predicts the result of an audit from the training data alone."""
