"""Ways to make a classifier fairer, and the study that compares them."""
