"""An attribute's entry in an audit's result: overall, in a stratum, or in a period."""

from collections.abc import Sequence

from skewcast.data.disaggregation import Attribute
from skewcast.tools.audit.gaps import Assessment, assess_gaps
from skewcast.tools.audit.rates import Settings
from skewcast.tools.audit.results import Entry, Group
from skewcast.tools.balance.compute import balance_entry


def entry_of(attribute: Attribute, assessment: Assessment, settings: Settings) -> Entry:
    balance = balance_entry(attribute, settings.min_size)
    impact = assessment.impact
    favoured = attribute.people[..., settings.favourable :: 2].sum(axis=(0, 2)).tolist()
    groups: list[Group] = [
        {
            "values": size["values"],
            "n": size["n"],
            "too_small": size["too_small"],
            "share": size["share"],
            "n_favourable": round(favoured[index]),
            "rates": {name: rates[index] for name, rates in assessment.rates.items()},
            "impact_ratio": impact.among_all[index],
            "impact_ratio_large_groups": impact.among_large[index],
        }
        for index, size in enumerate(balance["groups"])
    ]
    return Entry(
        columns=attribute.columns,
        rows_unknown=balance["rows_unknown"],
        balance=balance["balance"],
        groups=groups,
        unfairness=assessment.gaps,
        dfr=impact.dfr,
        impact=impact.lowest,
    )


def entries_by_part(
    attributes: Sequence[Attribute], parts: Sequence[slice], settings: Settings
) -> list[list[Entry]]:
    """The entries within each range of strata. Their tests are corrected together."""
    within = [attribute.among(part) for part in parts for attribute in attributes]
    entries = (
        entry_of(attribute, assessment, settings)
        for attribute, assessment in zip(within, assess_gaps(within, settings), strict=True)
    )
    return [[next(entries) for _ in attributes] for _ in parts]
