"""`skewcast alternatives`: the search for a less discriminatory model, from a file."""
