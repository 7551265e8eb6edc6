"""How often the 95% interval of a search's gain holds, for each rate. About 11 minutes.

The rows that confirm a gain play no part in training or choosing. So each search's two models are
confirmed again on many fresh samples of that size, and the truth comes from 300,000 new rows.
"""

import timing  # noqa: F401  # isort: skip

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd
from false_alternatives import LOGISTIC, SIX, TREES, TWO, Setting, people

from skewcast.data.training import checked_training
from skewcast.measures.criteria import PARITIES
from skewcast.measures.ranks import Ranking
from skewcast.mitigation.alternatives.confirmation import Scored, ratio_gain
from skewcast.mitigation.alternatives.options import Options
from skewcast.mitigation.alternatives.search import Search

SEARCHES, SAMPLES, POPULATION = 8, 60, 300_000
SETTINGS = {
    "no proxy": Setting(TWO, 0, LOGISTIC, 6000),
    "a proxy": Setting(TWO, 2, LOGISTIC),
    "a trade-off": Setting(TWO, 2, LOGISTIC, 12_000, overlap=0.5),
    "six groups": Setting(SIX, 2, LOGISTIC, 12_000),
    "trees": Setting(TWO, 2, TREES, 6000),
}


def confirmations(setting: Setting, rate: str) -> Iterator[tuple]:
    """The rows and the two models' scores of each fresh sample, with the true gain."""
    rng = np.random.default_rng(0)
    X, y, sensitive = people(POPULATION, setting, rng)
    everyone = checked_training(X, y, sensitive, None)
    for seed in range(SEARCHES):
        drawn = rng.choice(POPULATION, setting.rows, replace=False)
        options = Options(share=0.4, max_loss=0.01, rate=rate, seed=seed)
        search = Search(setting.model, X[drawn], everyone.take(drawn), options, {})
        if not (outcome := search.run()).tested:
            continue
        # The search numbers the groups in its own order of the rows.
        known = search.problem.rows
        codes = np.empty(len(everyone.groups.keys), dtype=int)
        codes[everyone.groups.codes[drawn[search.order]]] = known.codes
        rows = replace(
            known, codes=codes[everyone.groups.codes], outcomes=y, weights=np.ones(len(y))
        )
        models = (outcome.baseline_model, outcome.baseline), (outcome.tested_model, outcome.tested)
        cuts = [(model.predict_proba(X)[:, 1], found["threshold"]) for model, found in models]
        before, after = (rows.large.lowest(rows.rates(scores >= cut)) for scores, cut in cuts)
        for _ in range(SAMPLES):
            sample = rng.integers(POPULATION, size=len(search.split.confirming))
            scored = [Scored(None, Ranking(s[sample], np.ones(len(sample))), c) for s, c in cuts]
            yield rows.take(sample), *scored, after - before


if __name__ == "__main__":
    found = pd.DataFrame(
        {"rate": rate, "setting": name, "truth": truth, **ratio_gain(*arguments)}
        for rate in PARITIES
        for name, setting in SETTINGS.items()
        for *arguments, truth in confirmations(setting, rate)
    )
    found["holds"] = found.truth.between(found.low, found.high)
    print(found.pivot_table("holds", "rate", "setting", margins=True).round(3).to_string())
    confirmed = found.low > 0
    print(f"Without a true gain, {confirmed[found.truth <= 0].mean():.1%} are confirmed.")
    print(f"With a true gain over 0.03, {confirmed[found.truth > 0.03].mean():.1%} are.")
