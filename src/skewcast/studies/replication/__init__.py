"""The reading of Mecati et al. (2023) that was fitted to their published numbers.

A *reading* is a way of filling in the choices that the paper does not state. This study compares
the fitted reading with the *plain reading*, which is the imbalance study's default. Because it was
fitted, its agreement with the paper is not an independent confirmation.
"""

TARGET = "replication"
TITLE = "The reading that was fitted to the published tables"
STORED = "counts.npz"
