"""`skewcast audit`: find the groups that decisions leave worse off, and test the gaps."""
