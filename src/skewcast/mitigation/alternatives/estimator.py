"""The search as a scikit-learn estimator. Pickles name this module."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, replace
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import clone
from sklearn.model_selection import ParameterGrid
from sklearn.utils import check_random_state, get_tags
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted, validate_data

from skewcast._utils.errors import as_bad_input
from skewcast.data.outcomes import favourable_code
from skewcast.data.training import Training, require_favourable
from skewcast.measures.counts import Floats
from skewcast.mitigation.alternatives.judging import NearlyConstantError
from skewcast.mitigation.alternatives.options import Options
from skewcast.mitigation.alternatives.results import Candidate, Driver
from skewcast.mitigation.alternatives.search import Search
from skewcast.mitigation.alternatives.steps import on_kernel_columns, with_threshold
from skewcast.mitigation.thresholds.features import as_rows
from skewcast.mitigation.wrapper import Wrapper
from skewcast.models.classifiers import (
    build_classifier,
    check_gives_scores,
    gives_probabilities,
    own_scores,
)
from skewcast.reporting.progress import tracked


@dataclass(eq=False, repr=False)
class AlternativeSearch(Wrapper):
    """Searches for a model that ranks about as well as yours, with less disparity.

    The groups serve only to train and to choose. The result has one threshold, and needs no group.
    A third of the rows is kept aside to confirm the best candidate. If they do not, the baseline is
    kept. Either is trained on the other two thirds. With too few rows, it warns and trains the
    baseline on them all.

    Parameters
    ----------
    estimator : any classifier or Pipeline of two classes that gives scores.
    selection_share : the share of people who are to get the favourable decision. By default, what
        `estimator` gives by itself. If that is nearly everyone or nobody, it warns and takes the
        share of favourable outcomes.
    max_loss : how much AUC an alternative may lose.
    rate : the rate whose lowest ratio between two large groups is to rise: "selection_rate",
        "true_positive_rate", "false_positive_rate", "precision" or "false_omission_rate".
    random_state : for the split, and for `estimator` if it has no seed of its own.
    favourable : the label that a person would want. Text labels need it. Of numbers, it is
        `classes_[1]` by default.
    fixed : columns of X that are never dropped, by name or by place.
    param_grid : other settings of `estimator` to try, as for `GridSearchCV`.
    n_jobs : how many cores to use, or -1 for all. The result is the same.
    verbose : whether a terminal shows progress bars.

    Attributes
    ----------
    confirmed_ : whether an alternative was confirmed.
    best_estimator_ : that one or the baseline, as a fitted `FixedThresholdClassifier`.
    threshold_ : its threshold on the chance of `classes_[1]`, or else on `decision_function`.
    confirmation_ : a DataFrame of the baseline, the best candidate and the change, on the
        untouched rows, with 95% intervals. These are the figures to report.
    groups_ : a DataFrame of each large group's change on those rows.
    results_, drivers_ : DataFrames of the candidates and the features, on the rows that chose.
    confirming_rows_ : the places of the untouched rows in X.
    protected_columns_ : the columns of X that `sensitive_features` holds. No model uses them.
    notes_ : what was skipped, and why.
    """

    selection_share: float | None = None
    max_loss: float = 0.01
    rate: str = "selection_rate"
    random_state: Any = None
    _: KW_ONLY
    favourable: object = None
    fixed: Collection[Any] = ()
    param_grid: Mapping[str, Any] | Sequence[Mapping[str, Any]] | None = None
    n_jobs: int | None = None
    verbose: bool = False

    def _learn(self, X: Any, training: Training, fit_params: dict[str, Any]) -> list[str]:
        training = training._replace(groups=training.groups.without_non_answers())
        with as_bad_input():
            options = self._options()
        estimator = build_classifier(self.estimator, options.seed)
        check_gives_scores(estimator)
        search = Search(estimator, X, training, options, fit_params)
        outcome = None
        shortfall = search.shortfall()
        if not shortfall or self.selection_share is not None:  # The baseline alone needs none.
            require_favourable(self.favourable, self.classes_)
        if shortfall:
            model, self.threshold_ = search.baseline_alone()
            search.warnings.append(f"{shortfall} The baseline is kept.")
        else:
            try:
                outcome = search.run()
            except NearlyConstantError:
                options = replace(options, own_decisions=False)
                search = Search(estimator, X, training, options, fit_params)
                outcome = search.run()
                search.warnings.append(
                    "The classifier's own decisions are nearly constant, so the share selected is "
                    f"{outcome.baseline['share']:.1%}. To choose it, set selection_share."
                )
            model, self.threshold_ = outcome.model, outcome.chosen["threshold"]
            if get_tags(estimator).input_tags.pairwise:
                model = on_kernel_columns(model, search.order[search.split.searching])
        self.best_estimator_ = with_threshold(model, self.threshold_)
        self.confirmed_ = bool(outcome and outcome.confirmed)
        parts = {name: getattr(outcome, name, None) for name in ("baseline", "tested", "change")}
        parts = {name: part for name, part in parts.items() if part}
        self.confirmation_ = _frame(list(parts.values())).set_axis(list(parts))
        self.groups_ = _frame(outcome.groups if outcome else [])
        self.results_ = pd.DataFrame(
            outcome and outcome.candidates, columns=[*Candidate.__annotations__]
        )
        self.drivers_ = pd.DataFrame(outcome and outcome.drivers, columns=[*Driver.__annotations__])
        self.confirming_rows_ = np.sort(
            search.order[search.split.confirming] if outcome else search.order[:0]
        )
        self.protected_columns_ = search.protected_columns
        self.notes_ = search.warnings + search.notes
        return search.warnings

    def decision_function(self, X: Any) -> Floats:
        """The score less the threshold: not negative for those who get `classes_[1]`."""
        X = self._checked(X)
        with as_bad_input():
            return own_scores(self.best_estimator_, X) - self.threshold_

    def predict(self, X: Any) -> NDArray[Any]:
        selected = self.decision_function(X) >= 0
        return np.asarray(self.classes_[selected.astype(int)])

    @available_if(lambda self: gives_probabilities(self.estimator))  # type: ignore[untyped-decorator]
    def predict_proba(self, X: Any) -> Floats:
        X = self._checked(X)
        with as_bad_input():
            return np.asarray(self.best_estimator_.predict_proba(X))

    def _options(self) -> Options:
        settings = [] if self.param_grid is None else list(ParameterGrid(self.param_grid))
        for each in settings:
            clone(self.estimator).set_params(**each)  # Refuses an unknown name before any fit.
        rng = check_random_state(self.random_state)
        return Options(
            share=self.selection_share,
            max_loss=self.max_loss,
            rate=self.rate,
            favourable=favourable_code(self.favourable, list(map(str, self.classes_))),
            fixed=[self.fixed] if isinstance(self.fixed, str | Integral) else list(self.fixed),
            own_decisions=True,
            settings=settings,
            seed=int(
                self.random_state if isinstance(self.random_state, Integral) else rng.randint(2**31)
            ),
            n_jobs=self.n_jobs,
            track=tracked if self.verbose else None,
        )

    def _checked(self, X: Any) -> Any:
        check_is_fitted(self, "best_estimator_")
        X = as_rows(X)
        # With names, the model checks its own columns, and those that it hides may be absent.
        if not hasattr(self, "feature_names_in_") and getattr(X, "ndim", 2) > 1:
            with as_bad_input():
                validate_data(self, X, skip_check_array=True, reset=False)
        return X


def _frame(rows: Sequence[Any]) -> pd.DataFrame:
    return pd.json_normalize(list(rows), sep="_").rename(columns=lambda c: c.removesuffix("_value"))
