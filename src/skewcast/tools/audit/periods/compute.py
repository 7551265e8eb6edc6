"""The audit of each period. Periods are treated as strata, so one pass counts all of them."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from math import prod

import numpy as np
import pandas as pd

from skewcast.data.disaggregation import Attribute, disaggregate, finest_sums
from skewcast.data.people import People
from skewcast.measures.contrasts import Bounded
from skewcast.measures.counts import Floats, intersections
from skewcast.tools.audit.added_tests import Family, adjust, estimates
from skewcast.tools.audit.decisions import Decisions
from skewcast.tools.audit.gaps import entries_by_part
from skewcast.tools.audit.periods.changes import Rates, Snapshot, changes_between
from skewcast.tools.audit.periods.trends import trends_of
from skewcast.tools.audit.rates import DECISION_CELLS, Settings, favourable_counts
from skewcast.tools.audit.results import Entry, Period, PeriodChange, Trend, reference_of
from skewcast.tools.balance.describe import is_main_among


def audit_periods(
    decisions: Decisions,
    periods: pd.Series,
    overall: Sequence[tuple[Attribute, Entry]],
    settings: Settings,
    n_other_tests: int,
) -> tuple[list[Period], list[Trend]]:
    """Audit each period, and test the changes between periods and the trends over all of them.

    `overall` has each attribute and its audit over all periods together, which decide the reference
    group and which groups are small. With three periods or more, every group is tested for a trend.
    If there are many attributes, only the single columns are audited period by period, because no
    page could show all the intersections.
    """
    labels = list(periods.cat.categories)
    people, parts = _by_period(decisions.people, periods)
    cells = decisions.cells()
    attributes = disaggregate(people, cells, DECISION_CELLS)
    (everyone,) = disaggregate(people.as_one_group(), cells, DECISION_CELLS)
    everyone = replace(everyone, columns=[], groups=[()])
    favoured = np.where(cells < 0, -1, decisions.predicted == settings.favourable)
    finest = finest_sums(people, favoured, 2)[int(people.weights is not None), ..., 1:]

    def snapshots(attribute: Attribute, subset: tuple[int, ...]) -> list[Snapshot]:
        return [Snapshot(attribute.among(p).merged(), _by_group(finest[p], subset)) for p in parts]

    shown = [pair for pair in overall if is_main_among(pair[0].columns, len(overall))]
    entries = entries_by_part(attributes[: len(shown)], parts, settings)
    all_people = snapshots(everyone, ())
    rates = _favourable_rates(all_people, settings).bounded()
    result = [
        Period(
            value=label,
            rows=int(each.attribute.sizes[0]),
            favourable_rate=rate,
            attributes=own,
            changes=[],
        )
        for label, each, rate, own in zip(
            labels, all_people, estimates(Bounded(*np.squeeze(rates, -1))), entries, strict=True
        )
    ]
    families: list[Family] = []
    subsets = intersections(len(people.classes))
    for index, (attribute, entry) in enumerate(shown):
        own = snapshots(attributes[index], subsets[index])
        named = reference_of(entry)
        reference = None if named is None else attribute.groups.index(tuple(named))
        if reference is not None:
            ratios = _favourable_rates(own, settings).over(reference)
            for period, numbers in zip(result, np.swapaxes(ratios, 0, 1), strict=True):
                groups = period["attributes"][index]["groups"]
                for group, estimate in zip(groups, estimates(numbers), strict=True):
                    group["ratio_to_reference"] = estimate
        # Changes in the overall rate join the first attribute's family of tests.
        family = [] if index else _add_changes(result, all_people, None, attribute.small, settings)
        families.append([*family, *_add_changes(result, own, reference, attribute.small, settings)])
    by_attribute = [
        trends_of([each.among(part).merged() for part in parts], labels, settings)
        for each in (everyone, *attributes)
        if len(parts) > 2
    ]
    trends = [trend for each in by_attribute for trend in each]
    adjust([*families, *by_attribute], n_other_tests, settings.alpha)
    return result, trends


def _add_changes(
    periods: list[Period],
    snapshots: Sequence[Snapshot],
    reference: int | None,
    small: np.ndarray,
    settings: Settings,
) -> list[PeriodChange]:
    """Add one attribute's changes to the periods, and return the changes that were added.

    Each period is compared with the one before it. With three periods or more, the last is also
    compared with the first.
    """
    added = []
    for period, pair in zip(periods[1:], pairwise(snapshots), strict=True):
        changes = changes_between(pair, reference, small, settings)
        period["changes"] += changes
        added += changes
    if len(periods) > 2:
        changes = changes_between([snapshots[0], snapshots[-1]], reference, small, settings)
        periods[-1].setdefault("changes_since_first", []).extend(changes)
        added += changes
    return added


def _favourable_rates(snapshots: Sequence[Snapshot], settings: Settings) -> Rates:
    return Rates.of([favourable_counts(each.attribute, settings) for each in snapshots])


def _by_period(people: People, periods: pd.Series) -> tuple[People, list[slice]]:
    """Split the people's strata by period, and return the slice of strata that each period has."""
    n_strata = 1 if people.strata is None else len(people.strata.cat.categories)
    n_periods = len(periods.cat.categories)
    # Rows without a period take the first strata, which no period's slice includes.
    codes = (periods.cat.codes.to_numpy(np.intp) + 1) * n_strata
    if people.strata is not None:
        codes += people.strata.cat.codes.to_numpy()
    strata = pd.Series(pd.Categorical.from_codes(codes, range((n_periods + 1) * n_strata)))
    parts = [slice(i * n_strata, (i + 1) * n_strata) for i in range(1, n_periods + 1)]
    persons = people.persons
    if persons is not None:  # A person counts as a different person in each period.
        persons = pd.factorize(persons * (n_periods + 1) + codes // n_strata)[0]
    return replace(people, strata=strata, persons=persons), parts


def _by_group(finest: Floats, subset: tuple[int, ...]) -> Floats:
    """Rearrange one period's counts into `Snapshot.cells` for the columns in `subset`.

    `finest` has an axis for the strata, one for each protected column, and one for the decision.
    """
    moved = np.moveaxis(finest, [1 + axis for axis in subset], range(len(subset)))
    known = moved[(slice(1, None),) * len(subset)]
    return known.reshape(prod(known.shape[: len(subset)]), -1, 2)
