"""The search as a scikit-learn estimator.

Saved pickles refer to this module by name, so it must not move.
"""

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

from skewcast._utils.docstrings import shared_parameters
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


@shared_parameters()
@dataclass(eq=False, repr=False)
class AlternativeSearch(Wrapper):
    """Search for a classifier with about the same AUC as yours, and less disparity.

    Your classifier is the *baseline*. The search trains *candidates* from it, for example by
    dropping features or reweighing rows. It picks the one with the highest *ratio*, which is the
    lowest ratio between the rates of two groups that each hold at least 2% of the people. The
    groups are used only to train and to choose. The result has one threshold for everyone, and
    predicts without knowing anyone's group.

    A third of the rows are set aside as test rows, on which the best candidate is compared with
    the baseline once. If its gain is confirmed there, the candidate is kept, and otherwise the
    baseline is. Either model is trained on the other two thirds. If there are too few rows to
    search (under 300, or under 30 with the rarer label), `fit` warns and trains the baseline on
    all of them.

    Pass the protected attributes to `fit` as `sensitive_features`. If a person can have several
    rows, also pass their identifiers as `groups`, as for `GroupKFold`.

    Parameters
    ----------
    estimator : classifier
        The baseline: any binary classifier or `Pipeline` that has `predict_proba` or
        `decision_function`. It is cloned before it is fitted.
    selection_share : float, default=None
        The share of people who are to get the favourable decision, between 0 and 1. By default,
        it is the share that the `predict` of `estimator` selects. If that is nearly everyone or
        nearly nobody, `fit` warns and chooses another share, usually that of the favourable
        outcomes.
    max_loss : float, default=0.01
        The most AUC that an alternative may lose against the baseline, from 0 to 0.5.
    {rate}
    random_state : int, RandomState instance or None, default=None
        Controls the split of the rows. It also seeds `estimator`, if that has no seed of its own.
    favourable : label, default=None
        The label that a person would want. It is required if the labels are text. For numeric
        labels, the default is `classes_[1]`.
    fixed : list of str or int, default=()
        The columns of `X` that must not be dropped, by name or by position.
    param_grid : dict or list of dict, default=None
        Other settings of `estimator` to try as candidates, given as for `GridSearchCV`.
    n_jobs : int, default=None
        The number of cores to use. None means one, and -1 means all. The result does not depend
        on it.
    verbose : bool, default=False
        Whether to show progress bars in a terminal.

    Attributes
    ----------
    confirmed_ : bool
        Whether an alternative was confirmed on the test rows.
    best_estimator_ : FixedThresholdClassifier
        The fitted model that is kept: the confirmed alternative, or else the baseline.
    threshold_ : float
        The kept model's threshold. It applies to the probability of `classes_[1]`, or to the
        `decision_function` of an `estimator` that gives no probabilities.
    confirmation_ : DataFrame
        The ratio and the AUC on the test rows, with 95% confidence intervals. These are the
        figures to report. The rows are "baseline", "tested" (the best candidate) and "change".
        The last two are absent if no candidate beat the baseline on the validation rows.
    groups_ : DataFrame
        Each large group's rates and calibration under both models, on the test rows.
    results_ : DataFrame
        One row for each candidate, starting with the baseline. The figures come from the
        validation rows that were used to pick the best candidate, so its figures are optimistic.
    drivers_ : DataFrame
        One row for each feature that was dropped on its own: the ratio and the AUC without it on
        the validation rows, and how well it reveals a group. The highest ratio comes first.
    confirming_rows_ : ndarray of int
        The positions of the test rows in `X`.
    protected_columns_ : list
        The columns of `X` that hold the same information as `sensitive_features`. No model uses
        them.
    notes_ : list of str
        The warnings of `fit`, and notes on which candidates were skipped and why.
    classes_ : ndarray of shape (2,)
        The two labels, in sorted order.

    See Also
    --------
    find_alternatives : Run the same search on a table or a file, and get a report.

    Examples
    --------
    >>> import numpy as np
    >>> import pandas as pd
    >>> from sklearn.linear_model import LogisticRegression
    >>> from skewcast import AlternativeSearch
    >>> rng = np.random.default_rng(0)
    >>> sex = rng.choice(["female", "male"], 3000)
    >>> merit, hobby = rng.normal(size=(2, 3000))
    >>> X = pd.DataFrame({"merit": merit, "hobby": hobby + 3 * (sex == "male")})
    >>> y = (3 * merit + 2 * (sex == "male") > rng.logistic(size=3000)).astype(int)
    >>> search = AlternativeSearch(LogisticRegression(), 0.4, max_loss=0.05, random_state=0)
    >>> search.fit(X, y, sensitive_features=sex).confirmed_
    True
    >>> search.drivers_["column"][0]
    'hobby'
    >>> search.predict(X).shape
    (3000,)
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
        # Without a search or a share to select, the favourable label plays no part.
        if not shortfall or self.selection_share is not None:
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

    @shared_parameters()
    def decision_function(self, X: Any) -> Floats:
        """Return each row's score minus the threshold.

        Parameters
        ----------
        {X}

        Returns
        -------
        margins : ndarray of shape (n_samples,)
            The kept model's score minus `threshold_`. A row gets `classes_[1]` if this is 0 or
            more.
        """
        X = self._checked(X)
        with as_bad_input():
            return own_scores(self.best_estimator_, X) - self.threshold_

    @shared_parameters()
    def predict(self, X: Any) -> NDArray[Any]:
        """Predict each row's label with the kept model. No protected attribute is needed.

        Parameters
        ----------
        {X}

        Returns
        -------
        labels : ndarray of shape (n_samples,)
            `classes_[1]` where the score is at least `threshold_`, and otherwise `classes_[0]`.
        """
        selected = self.decision_function(X) >= 0
        return np.asarray(self.classes_[selected.astype(int)])

    @available_if(lambda self: gives_probabilities(self.estimator))  # type: ignore[untyped-decorator]
    @shared_parameters()
    def predict_proba(self, X: Any) -> Floats:
        """Return the kept model's probability of each label.

        This method exists only if `estimator` gives probabilities. `predict` compares them with
        `threshold_`, so it does not always give the more probable label.

        Parameters
        ----------
        {X}

        Returns
        -------
        probabilities : ndarray of shape (n_samples, 2)
            The probabilities, with the columns in the order of `classes_`.
        """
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
        # A model fitted on named columns checks them itself, and allows hidden ones to be absent.
        if not hasattr(self, "feature_names_in_") and getattr(X, "ndim", 2) > 1:
            with as_bad_input():
                validate_data(self, X, skip_check_array=True, reset=False)
        return X


def _frame(rows: Sequence[Any]) -> pd.DataFrame:
    """Flatten nested results into a DataFrame, naming an estimate's value after the estimate."""
    return pd.json_normalize(list(rows), sep="_").rename(columns=lambda c: c.removesuffix("_value"))
