"""Mutate, split, fit and score all datasets of one seed."""

from collections.abc import Sequence

from skewcast.imbalance.classifier import make_classifier
from skewcast.imbalance.counts import Counts, Tally, join, score
from skewcast.imbalance.design import Design
from skewcast.imbalance.grid import Identity, mixes
from skewcast.imbalance.mutation import make_pool, mutate, split
from skewcast.imbalance.source import Source


def run_seed(
    source: Source, design: Design, seed: int, distributions: Sequence[str], shares: Sequence[float]
) -> Counts:
    classifier = make_classifier(source, design.classifier)
    population = Tally(source.population)
    results = []
    for mix in mixes(distributions, len(source.sides[0].classes)):
        pool = make_pool(source, design, seed, mix)
        identities = [Identity(seed, *mix, p) for p in shares]
        splits = [split(mutate(pool, each), pool, design, each) for each in identities]
        tally = Tally(pool.data)
        for dataset, fit in zip(splits, classifier.fit(pool, splits), strict=True):
            results.append(score(dataset, fit, tally, population))
    return join(results)
