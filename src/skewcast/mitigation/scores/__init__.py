"""`skewcast mitigate`: fair thresholds for a file of scores."""
