"""The experiment that one job of the grid runs."""

from skewcast.studies.imbalance.counts import Counts, Tally, join, score
from skewcast.studies.imbalance.fitting.classifier import make_classifier
from skewcast.studies.imbalance.grid import Identity, mixes
from skewcast.studies.imbalance.mutation.pools import make_pool, mutate, split
from skewcast.studies.imbalance.mutation.source import Source
from skewcast.studies.imbalance.settings import Settings


def run_seed(source: Source, settings: Settings, seed: int) -> Counts:
    """Mutate, split, fit and score all datasets of one seed, and return their counts."""
    classifier = make_classifier(source, settings["classifier"])
    population = Tally(source.population)
    results = []
    for mix in mixes(settings["distributions"], len(source.partitions[0].classes)):
        pool = make_pool(source, settings, seed, mix)
        identities = [Identity(seed, *mix, p) for p in settings["shares"]]
        splits = [split(mutate(pool, each), pool, settings, each) for each in identities]
        tally = Tally(pool.data)
        for dataset, fit in zip(splits, classifier.fit(pool, splits), strict=True):
            results.append(score(dataset, fit, tally, population))
    return join(results)
