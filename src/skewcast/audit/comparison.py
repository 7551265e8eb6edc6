"""Another model on the same people. Its intervals are paired: both decisions are drawn at once."""

import numpy as np

from skewcast.audit.content import Change, ChangedEntry, Comparison, Prediction
from skewcast.audit.decisions import Decisions
from skewcast.audit.gaps import Settings
from skewcast.audit.people import People
from skewcast.audit.tally import Attribute, tally
from skewcast.errors import SkewcastError
from skewcast.measures.counts import Floats, ratio
from skewcast.measures.criteria import CRITERIA_BY_KEY, group_rates, mean_pairwise_gap
from skewcast.measures.parity import utility
from skewcast.measures.pooling import summary
from skewcast.randomness import stream

_PRIOR_PEOPLE = 0.25
"""In each cell where the models differ, so that a group in which they never do has an interval."""


def compare(
    decisions: Decisions, other: Prediction, predicted: np.ndarray, settings: Settings
) -> Comparison:
    cells, people = decisions.cells(), decisions.people
    cells = np.where((cells >= 0) & (predicted >= 0), 2 * cells + predicted, -1)
    if not (rows := people.number(cells >= 0)):
        raise SkewcastError("No row has the predictions of both models.")
    as_one = people.classes[0].cat.set_categories([""]).fillna("")
    (everyone,) = tally(People([as_one], None, people.counts, people.weights), cells, 8)
    both = _resampled(everyone, settings)
    names = ["positive_rate", *["accuracy"] * (decisions.target is not None)]
    return Comparison(
        prediction=other,
        rows=rows,
        overall={name: _changes(*(utility(each)[name] for each in both))[0] for name in names},
        attributes=[_entry(each.merged(), settings) for each in tally(people, cells, 8)],
    )


def _entry(attribute: Attribute, settings: Settings) -> ChangedEntry:
    observed = _margins(attribute.weights[0][None])
    entry = ChangedEntry(
        columns=attribute.columns,
        unfairness={},
        groups=[{"values": list(values), "rates": {}} for values in attribute.groups],
    )
    drawn, seen = (
        list(map(group_rates, each)) for each in (_resampled(attribute, settings), observed)
    )
    for criterion in settings.criteria:
        rates = [
            np.where(np.isnan(s[criterion]), np.nan, d[criterion])
            for d, s in zip(drawn, seen, strict=True)
        ]
        (entry["unfairness"][criterion],) = _changes(*map(mean_pairwise_gap, rates))
        for group, change in zip(entry["groups"], _changes(*rates), strict=True):
            group["rates"][CRITERIA_BY_KEY[criterion].rate] = change
    return entry


def _resampled(attribute: Attribute, settings: Settings) -> tuple[Floats, Floats]:
    """Each model's confusion counts: as they are, and then in draws of the Bayesian bootstrap."""
    weights, squares = attribute.weights[0], attribute.squares[0]
    usual = np.nan_to_num(ratio(weights.sum(axis=1), attribute.sizes))[:, None]
    prior = _PRIOR_PEOPLE * np.tile([0, 1, 1, 0], 2) * np.repeat([1, len(settings.criteria) > 1], 4)
    mean, variance = weights + prior * usual, squares + prior * usual**2
    scale, draws = np.nan_to_num(ratio(variance, mean)), int(np.clip(10**6 // mean.size, 200, 2000))
    shape = np.nan_to_num(ratio(mean, scale))
    drawn = stream("compare", settings.seed).gamma(shape, scale, (draws, *mean.shape))
    return _margins(np.concatenate([weights[None], drawn]))


def _margins(joint: Floats) -> tuple[Floats, Floats]:
    cells = joint.reshape(*joint.shape[:2], 2, 2, 2)
    return cells.sum(axis=-1), cells.sum(axis=-2)


def _changes(own: Floats, other: Floats) -> list[Change]:
    change = other - own
    columns = np.vstack([own[0], other[0], change[0], *summary(change[1:])[1:]])
    return [
        Change(value=value, other=theirs, change=by, low=min(low, by), high=max(high, by))
        for value, theirs, by, low, high in columns.T.tolist()
    ]
