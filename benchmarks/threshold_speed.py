"""Group thresholds for a million scores in 100 groups, beside Fairlearn's. About 3 minutes."""

from timing import in_turns  # isort: skip

import numpy as np
from fairlearn.postprocessing import ThresholdOptimizer
from sklearn.linear_model import LogisticRegression

from skewcast import GroupThresholdClassifier


def main() -> None:
    rng = np.random.default_rng(0)
    groups = rng.integers(100, size=1_000_000)
    X = (rng.normal(size=len(groups)) + groups / 100)[:, None]
    y = (rng.logistic(size=len(groups)) < 2 * X[:, 0] - 1).astype(int)
    scorer = LogisticRegression().fit(X[:10_000], y[:10_000])

    def fit_and_predict(model: GroupThresholdClassifier | ThresholdOptimizer) -> None:
        model.fit(X, y, sensitive_features=groups).predict(X, sensitive_features=groups)

    ours, theirs = in_turns(
        1,
        ours=lambda: fit_and_predict(GroupThresholdClassifier(scorer, min_ratio=1)),
        theirs=lambda: fit_and_predict(ThresholdOptimizer(estimator=scorer, prefit=True)),
    ).values()
    print(f"ThresholdOptimizer {theirs:.1f} s, skewcast {ours:.1f} s, ratio {theirs / ours:.0f}")


if __name__ == "__main__":
    main()
