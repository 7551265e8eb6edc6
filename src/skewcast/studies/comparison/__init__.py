"""The comparison study, which repeats the imbalance study for several cases.

A *case* is a named set of changes to the config's `imbalance` section, such as another classifier
or dataset.
"""

TARGET = "comparison"
TITLE = "Do the findings hold in other cases?"
STORED = "cases.npz"
OPTIONAL_PART = "sweep"
