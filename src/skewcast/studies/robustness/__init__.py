"""The robustness study, which repeats the imbalance study under many variants.

A *variant* is a set of changes to the config's `imbalance` section. The *crossed* variants are all
combinations of the choices that the paper leaves open. The other variants are listed one by one,
and try other classifiers, samplers and datasets.
"""

TARGET = "robustness"
TITLE = "How robust is the imbalance study?"
STORED = "counts.npz"
