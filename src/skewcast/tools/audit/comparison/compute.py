"""How the audit's figures would change under another model.

The confidence intervals are paired, because both models' decisions are resampled together.
"""

import numpy as np

from skewcast._utils.errors import SkewcastError
from skewcast._utils.randomness import stream
from skewcast.data.disaggregation import Attribute, disaggregate
from skewcast.measures.counts import Floats, ratio
from skewcast.measures.criteria import (
    CRITERIA_BY_KEY,
    SELECTION_RATE,
    favourable_cells,
    group_rates,
    mean_pairwise_gap,
)
from skewcast.measures.parity import utility
from skewcast.measures.pooling import summary
from skewcast.tools.audit.decisions import Decisions
from skewcast.tools.audit.rates import DECISION_CELLS, Settings
from skewcast.tools.audit.results import Change, ChangedEntry, Comparison, Prediction

_PRIOR_PEOPLE = 0.25
"""The pseudo-count that is added to the cells in which the two models disagree.

Without it, a group in which the models always agree would get an interval of zero width.
"""


def compare_models(
    decisions: Decisions, other: Prediction, predicted: np.ndarray, settings: Settings
) -> Comparison:
    """Compare the audited decisions with the `predicted` labels of the `other` model.

    Only the rows that have a decision from both models are used.
    """
    cells = decisions.cells()
    people = decisions.people
    cells = np.where((cells >= 0) & (predicted >= 0), 2 * cells + predicted, -1)
    if not (rows := people.number(cells >= 0)):
        raise SkewcastError("No row has the predictions of both models.")
    (everyone,) = disaggregate(people.as_one_group(), cells, 2 * DECISION_CELLS)
    both = _resampled(everyone.merged(), settings)
    overall = {"positive_rate": _changes(*(_rates(each)["independence"] for each in both))[0]}
    if decisions.target:
        (overall["accuracy"],) = _changes(*(utility(each[..., :2, :])["accuracy"] for each in both))
    return Comparison(
        prediction=other,
        rows=rows,
        overall=overall,
        attributes=[
            _entry(each.merged(), settings)
            for each in disaggregate(people, cells, 2 * DECISION_CELLS)
        ],
    )


def _entry(attribute: Attribute, settings: Settings) -> ChangedEntry:
    """Return the changes in one attribute's lowest ratio, gaps and group rates."""
    counts = _resampled(attribute, settings)
    drawn = [_rates(each) for each in counts]
    # If a rate is undefined in the data, it must be undefined in every draw too.
    drawn = [{k: np.where(np.isnan(v[0]), np.nan, v) for k, v in each.items()} for each in drawn]
    selected = (each["independence"] for each in drawn)
    lowest = (_lowest_ratio(x if settings.favourable else 1 - x, attribute) for x in selected)
    entry = ChangedEntry(
        columns=attribute.columns,
        impact_ratio=_changes(*lowest)[0],
        unfairness={},
        groups=[{"values": list(values), "rates": {}} for values in attribute.groups],
    )
    if settings.rate != SELECTION_RATE:
        cells = [each[..., :2, :].reshape(*each.shape[:2], 4) for each in counts]
        hits, counted = favourable_cells(settings.rate, settings.favourable)
        chosen = (ratio(x[..., hits].sum(axis=-1), x[..., counted].sum(axis=-1)) for x in cells)
        (entry["parity"],) = _changes(*(_lowest_ratio(each, attribute) for each in chosen))
    for criterion in settings.criteria:
        rates = [each[criterion] for each in drawn]
        (entry["unfairness"][criterion],) = _changes(*map(mean_pairwise_gap, rates))
        for group, change in zip(entry["groups"], _changes(*rates), strict=True):
            group["rates"][CRITERIA_BY_KEY[criterion].rate] = change
    return entry


def _resampled(attribute: Attribute, settings: Settings) -> tuple[Floats, Floats]:
    """Return each model's confusion counts, observed and resampled by the Bayesian bootstrap.

    Both arrays are indexed by draw, group, outcome and decision. Draw 0 has the observed counts.
    The outcome axis has a third entry for rows whose outcome is unknown.
    """
    weights, squares = attribute.weights[0], attribute.squares[0]
    usual = np.nan_to_num(ratio(weights.sum(axis=1), attribute.sizes))[:, None]
    prior = _PRIOR_PEOPLE * np.outer([1, settings.has_target, 0], [0, 1, 1, 0]).ravel()
    mean = weights + prior * usual
    # For each cell, the other model's decision minus the audited model's decision.
    differences = np.tile([0, 1, -1, 0], 3)
    repeating = attribute.design_effects(range(len(differences)), differences.tolist())[:, None]
    variance = (squares + prior * usual**2) * repeating
    scale = np.nan_to_num(ratio(variance, mean))
    draws = int(np.clip(125_000 // len(mean), 200, 2000))
    shape = np.nan_to_num(ratio(mean, scale))
    drawn = stream("compare", settings.seed).gamma(shape, scale, (draws, *mean.shape))
    cells = np.concatenate([weights[None], drawn]).reshape(draws + 1, len(mean), 3, 2, 2)
    return cells.sum(axis=-1), cells.sum(axis=-2)


def _rates(counts: Floats) -> dict[str, Floats]:
    """Return each criterion's rates. Only the selection rate counts rows with no known outcome."""
    selected = ratio(counts[..., 1].sum(axis=-1), counts.sum(axis=(-2, -1)))
    return group_rates(counts[..., :2, :]) | {"independence": selected}


def _lowest_ratio(rates: Floats, attribute: Attribute) -> Floats:
    """Return the lowest rate over the highest among the large groups, for each draw."""
    large = ~attribute.small & ~np.isnan(rates[0])
    if large.sum() < 2:
        return np.full(len(rates), np.nan)
    rates = rates[:, large]
    return ratio(rates.min(axis=1), rates.max(axis=1))


def _changes(own: Floats, other: Floats) -> list[Change]:
    """Summarise the change from `own` to `other`, given the observed values and then the draws."""
    change = other - own
    columns = np.vstack([own[0], other[0], change[0], *summary(change[1:])[1:]])
    return [
        Change(value=value, other=theirs, change=by, low=min(low, by), high=max(high, by))
        for value, theirs, by, low, high in columns.T.tolist()
    ]
