"""The robustness study's section of the report."""

import pandas as pd

from skewcast._utils.errors import listing
from skewcast.measures.parity import UTILITY
from skewcast.pipeline.pages import StudyFiles
from skewcast.reporting.document import Block, Folded, Heading, Table
from skewcast.reporting.verdicts import IDLE, span
from skewcast.studies.imbalance.analysis.results import OUTCOMES
from skewcast.studies.imbalance.report import SEEN_POPULATION

CAPTIONS = {
    "variants": "The mean correlation of the intersection's balance with unfairness in each "
    "variant, and the variant's mean absolute difference from the published correlations.",
    "claims": "The share of variants in which each claim holds in full, or at least in part.",
    "unexplained": "The published numbers that no variant reproduces to within 0.05 (0.5 for an "
    "intercept).",
    "transfer": "How well the default study's balance curves forecast the gaps in other datasets.",
}

_FITTED = "fitted to the paper"
"""The name of the variant that was fitted to the published numbers. The report must say so."""
_SHOWN = ["variant", "datasets", *OUTCOMES, "mean_absolute_error", *UTILITY]


def shown(table: pd.DataFrame) -> pd.DataFrame:
    """Drop the columns of the `variants` table that a reader does not need.

    The columns for the choices can go, because a variant's name lists them. Any other table is
    returned unchanged.
    """
    return table[_SHOWN] if "crossed" in table else table


def blocks(files: StudyFiles) -> list[Block]:
    """Return the tables and the figure that follow the findings."""
    variants = files.csv("tables/variants")
    return [
        files.figure(
            "specification_curve",
            "The specification curve, which shows the mean correlation of balance with unfairness "
            "in every variant. The marks below a variant show which choices it makes.",
        ),
        Heading("How often each claim holds"),
        files.table("claims", CAPTIONS["claims"]),
        Heading("Other classifiers, samplers and data"),
        Table(variants.loc[~variants.crossed, _SHOWN], CAPTIONS["variants"]),
        Folded(
            "Every combination of the open choices",
            [Table(variants.loc[variants.crossed, _SHOWN], "")],
        ),
        Heading("Do the balance curves carry over to other data?"),
        files.table(
            "transfer", f"{CAPTIONS['transfer']} A skill of 0 is no better than a constant."
        ),
        Folded("What no variant explains", [files.table("unexplained", CAPTIONS["unexplained"])]),
    ]


def findings(files: StudyFiles) -> list[str]:
    """Return the sentences that summarise the robustness study."""
    variants = files.csv("tables/variants")
    n_unexplained = len(files.csv("tables/unexplained"))
    lines = [
        f"The mean correlation of balance with measured unfairness is negative in "
        f"{(variants.observed < 0).sum()} of {len(variants)} variants ({span(variants.observed)}).",
        f"A classifier that is fair by construction gives {span(variants.fair_null)}, which is "
        "stronger than the measured correlation in "
        f"{(variants.fair_null < variants.observed).sum()} variants.",
        SEEN_POPULATION
        if variants.population_was_seen.any()
        else "On a fixed population that no model has seen, the correlation is "
        f"{span(variants.fixed_population)}.",
    ]
    if len(compared := variants.dropna(subset="mean_absolute_error")):
        nearest = compared.loc[compared.mean_absolute_error.idxmin()]
        lines.append(
            f"The variant “{nearest.variant}” is closest to the published correlations, with a "
            f"mean absolute difference of {nearest.mean_absolute_error:.3f} (all variants: "
            f"{span(compared.mean_absolute_error, 3)}). The number of published values that no "
            f"variant comes close to is {n_unexplained}."
        )
    if (variants.variant == _FITTED).any():
        lines.append(
            f"The variant “{_FITTED}” was chosen to match the published numbers, so its agreement "
            "with them is not an independent confirmation."
        )
    if len(idle := variants.variant[variants.decides_nothing]):
        lines.append(f"WARNING: There are no verdicts for {listing(idle, 4)}. {IDLE}")
    if failed := int(variants.unconverged.gt(0).sum()):
        lines.append(f"WARNING: {failed} variants have fits that did not converge.")
    return lines
