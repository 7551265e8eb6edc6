"""The study of Mecati et al. 2023: does imbalance forecast unfairness?"""

TARGET = "imbalance"
TITLE = "Does imbalance forecast unfairness?"
STORED = "counts.npz"
