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
    "variants": "Each variant: its intersection's mean correlation, and its distance to the paper.",
    "claims": "The share of variants in which each claim holds in full, or at least in part.",
    "unexplained": "Published numbers that no variant comes within 0.05 of (intercepts: 0.5).",
    "transfer": "The default study's forecast, tried on other datasets.",
}

_FITTED = "fitted to the paper"
_SHOWN = ["variant", "datasets", *OUTCOMES, "mean_absolute_error", *UTILITY]


def shown(table: pd.DataFrame) -> pd.DataFrame:
    """A variant's name already says its choices."""
    return table[_SHOWN] if "crossed" in table else table


def blocks(files: StudyFiles) -> list[Block]:
    variants = files.csv("tables/variants")
    return [
        files.figure(
            "specification_curve",
            "The specification curve. The marks below each variant show its choices.",
        ),
        Heading("How often each claim holds"),
        files.table("claims", CAPTIONS["claims"]),
        Heading("Other classifiers, samplers and data"),
        Table(variants.loc[~variants.crossed, _SHOWN], CAPTIONS["variants"]),
        Folded("The crossed choices", [Table(variants.loc[variants.crossed, _SHOWN], "")]),
        Heading("Do the balance curves carry over to other data?"),
        files.table("transfer", f"{CAPTIONS['transfer']} A skill of 0 is a constant's."),
        Folded("What no variant explains", [files.table("unexplained", CAPTIONS["unexplained"])]),
    ]


def findings(files: StudyFiles) -> list[str]:
    variants = files.csv("tables/variants")
    n_unexplained = len(files.csv("tables/unexplained"))
    lines = [
        f"The mean correlation of balance with measured unfairness is negative in "
        f"{(variants.observed < 0).sum()} of {len(variants)} variants ({span(variants.observed)}).",
        f"A classifier that is fair by construction gives {span(variants.fair_null)}, which is "
        f"stronger in "
        f"{(variants.fair_null < variants.observed).sum()} variants.",
        SEEN_POPULATION
        if variants.population_was_seen.any()
        else "On a fixed population that no model has seen, it is "
        f"{span(variants.fixed_population)}.",
    ]
    if len(compared := variants.dropna(subset="mean_absolute_error")):
        nearest = compared.loc[compared.mean_absolute_error.idxmin()]
        lines.append(
            f"Nearest to the published correlations is “{nearest.variant}”, with a mean absolute "
            f"difference of {nearest.mean_absolute_error:.3f} (all variants: "
            f"{span(compared.mean_absolute_error, 3)}). Published numbers that no variant comes "
            f"near: {n_unexplained}."
        )
    if (variants.variant == _FITTED).any():
        lines.append(f"The variant “{_FITTED}” was chosen for its nearness to those numbers.")
    if len(idle := variants.variant[variants.decides_nothing]):
        lines.append(f"WARNING: There are no verdicts for {listing(idle, 4)}. {IDLE}")
    if failed := int(variants.unconverged.gt(0).sum()):
        lines.append(f"WARNING: {failed} variants have fits that did not converge.")
    return lines
