"""The imbalance study of Mecati et al. (2023): does imbalance forecast unfairness?

The study *mutates* real data, which means that it resamples the rows until the protected attributes
have chosen distributions. The *distribution attribute* (education in the paper) gets each of
several distributions over its categories. The rarest category of the *share attribute* (sex in the
paper) gets each of several shares p of the rows. Any *further attributes* get distributions at
random.

The *grid* is the set of all mutated datasets: one for each seed, distribution and share. A
classifier is fitted to each, and the balance of its training rows is correlated with the unfairness
on its test rows. Table and figure numbers in this package are the paper's.
"""

TARGET = "imbalance"
TITLE = "Does imbalance forecast unfairness?"
STORED = "counts.npz"
