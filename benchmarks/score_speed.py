"""AUC and calibration by group with intervals, beside Fairlearn's bootstrap. About 5 minutes."""

from timing import cpu_seconds, in_turns  # isort: skip

import numpy as np
import pandas as pd
from audit_speed import CLASSES, MILLION, people
from fairlearn.metrics import MetricFrame
from scipy.special import expit
from sklearn.metrics import roc_auc_score

from skewcast import audit_predictions

DRAWS = 20


def calibration_gap(outcomes: pd.Series, scores: pd.Series) -> float:
    return float(np.mean(scores) - np.mean(outcomes))


def main() -> None:
    rng = np.random.default_rng(1)
    scores = expit(rng.normal(-1, 1.3, MILLION))
    table = people(MILLION).assign(score=scores, y=1 * (rng.random(MILLION) < scores))
    found = {}

    def audit() -> None:
        """All 7 attributes, with intervals, tests and curves."""
        report = audit_predictions(table, list(CLASSES), target="y", prediction="score")
        groups = report.to_dict()["attributes"][-1]["groups"]
        found["ours"] = [group["score"]["auc"]["value"] for group in groups]

    def metric_frame() -> None:
        """The full intersection only."""
        frame = MetricFrame(
            metrics={"auc": roc_auc_score, "calibration_gap": calibration_gap},
            y_true=table.y,
            y_pred=table.score,
            sensitive_features=table[list(CLASSES)],
            n_boot=DRAWS,
            ci_quantiles=[0.025, 0.975],
            random_state=0,
        )
        found["theirs"] = frame.by_group.auc.tolist()

    ours = in_turns(5, skewcast=audit)["skewcast"]
    theirs = cpu_seconds(metric_frame)
    if not np.allclose(found["ours"], found["theirs"]):
        raise SystemExit("The two do not give the same AUCs.")
    print(f"MetricFrame {theirs:.0f} s, skewcast {ours:.2f} s, ratio {theirs / ours:.0f}")


if __name__ == "__main__":
    main()
