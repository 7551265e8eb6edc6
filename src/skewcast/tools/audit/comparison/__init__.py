"""The comparison of the audited model with another model's decisions on the same people."""
