"""The changes between two periods, with their tests and their split into rates and mix."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from skewcast.data.disaggregation import Attribute, RateCounts
from skewcast.measures.contrasts import Bounded, bounded, difference, quotient
from skewcast.measures.counts import Floats, ratio
from skewcast.measures.criteria import CRITERIA_BY_KEY
from skewcast.measures.deviations import between_two, between_two_ratios
from skewcast.tools.audit.added_tests import estimates, tested
from skewcast.tools.audit.rates import Settings, favourable_counts, rate_counts
from skewcast.tools.audit.results import PeriodChange

_TAIL = 0.025
"""The probability in each tail of a 95% confidence interval."""


class Snapshot(NamedTuple):
    """The counts of one attribute in one period."""

    attribute: Attribute
    """The attribute, with its strata merged."""
    cells: Floats
    """The total weight by group, by kind of person, and by whether the decision was favourable.

    A kind of person is a combination of a stratum and the other protected columns' categories.
    """


class Rates(NamedTuple):
    """Rates and their effective sizes, as arrays of shape (n_periods, n_groups)."""

    values: Floats
    sizes: Floats

    @classmethod
    def of(cls, counts: Sequence[RateCounts]) -> "Rates":
        sizes = np.vstack([each.trials for each in counts])
        return cls(ratio(np.vstack([each.successes for each in counts]), sizes), sizes)

    def bounded(self) -> Bounded:
        return bounded(self.values, self.sizes, _TAIL)

    def over(self, reference: int) -> Bounded:
        """Return each group's rate divided by the rate of the group at index `reference`."""
        own = self.bounded()
        ratios = np.array(quotient(own, Bounded(*(each[:, [reference]] for each in own))))
        ratios[1:, :, reference] = ratios[0, :, reference]
        return Bounded(*np.where(np.isnan(ratios[0]), np.nan, ratios))


def changes_between(
    pair: Sequence[Snapshot], reference: int | None, small: np.ndarray, settings: Settings
) -> list[PeriodChange]:
    """Test the change between two periods in each group's rates, ratio and share of the people.

    A group that is absent from either period has no rates to compare, but its share is still
    tested.
    """
    attributes = [each.attribute for each in pair]
    favoured = Rates.of([favourable_counts(each, settings) for each in attributes])
    like_for_like = _at_the_same_mix(np.array([each.cells for each in pair]))
    found = [("favourable_rate", favoured.bounded(), between_two(*favoured), like_for_like)]
    if attributes[0].columns:
        if reference is not None:
            p_values = between_two_ratios(*(_with_reference(each, reference) for each in favoured))
            p_values[small | (np.arange(len(small)) == reference)] = np.nan
            fixed = ratio(like_for_like, like_for_like[:, [reference]])
            found.append(("ratio_to_reference", favoured.over(reference), p_values, fixed))
        others = {
            CRITERIA_BY_KEY[key].rate: Rates.of([rate_counts(each, key) for each in attributes])
            for key in settings.criteria
            if key != "independence"
        }
        undivided = np.full_like(like_for_like, np.nan)
        for measure, rates in {**others, "share": _shares(attributes)}.items():
            found.append((measure, rates.bounded(), between_two(*rates), undivided))
    return [change for each in found for change in _listed(attributes[0], *each)]


def _listed(
    attribute: Attribute, measure: str, both: Bounded, p_values: Floats, like_for_like: Floats
) -> Iterator[PeriodChange]:
    """Yield the change in one measure for each group that could be tested."""
    before, after = (Bounded(*(each[period] for each in both)) for period in (0, 1))
    changes = estimates(difference(after, before))
    from_rates = (like_for_like[1] - like_for_like[0]).tolist()
    for index in np.flatnonzero(~np.isnan(p_values + after.value + before.value)):
        change = changes[index]
        yield PeriodChange(
            **tested({**change, "value": float(after.value[index])}, float(p_values[index])),
            columns=attribute.columns,
            values=list(attribute.groups[index]),
            measure=measure,
            before=float(before.value[index]),
            change=change["value"],
            from_rates=from_rates[index],
            from_mix=change["value"] - from_rates[index],
        )


def _at_the_same_mix(cells: Floats) -> Floats:
    """Return each group's rate in both periods, standardised to the periods' mean mix of people.

    This is Kitagawa's decomposition. A kind of person that occurs in only one period gets that
    period's rate in both, so its effect counts as a change in the mix.
    """
    sizes = cells.sum(axis=-1)
    rates = ratio(cells[..., 1], sizes)
    rates = np.nan_to_num(np.where(sizes > 0, rates, rates[::-1]))
    mix = ratio(sizes, sizes.sum(axis=-1, keepdims=True)).mean(axis=0)
    return np.asarray((mix * rates).sum(axis=-1))


def _shares(attributes: Sequence[Attribute]) -> Rates:
    """Return each group's share of the people who belong to a group, in each period."""
    weights = np.array([each.weights.sum(axis=(0, 2)) for each in attributes])
    squares = np.array([each.squares.sum(axis=(0, 2)) for each in attributes])
    for own, each in zip(squares, attributes, strict=True):
        if each.pairs is not None:  # All of a person's rows are in one group.
            own += each.pairs[1].sum(axis=(0, 2, 3))
    total = weights.sum(axis=1, keepdims=True)
    # If the weights depend on the group, its share is less precise than Kish's size suggests.
    shares = ratio(weights, total)
    rest = squares.sum(axis=1, keepdims=True) - squares
    errors = squares * (1 - shares) ** 2 + rest * shares**2
    kish = ratio(total**2, squares + rest)
    return Rates(
        shares, np.nan_to_num(np.fmin(ratio(shares * (1 - shares) * total**2, errors), kish))
    )


def _with_reference(by_group: Floats, reference: int) -> Floats:
    """Pair each group's value with the reference group's value, along a new axis 1."""
    return np.stack(np.broadcast_arrays(by_group, by_group[:, [reference]]), axis=1)
