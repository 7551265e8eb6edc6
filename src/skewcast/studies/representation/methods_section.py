"""Write the methods section of the representation study."""

from collections.abc import Iterator

import pandas as pd

from skewcast.pipeline.methods_section import classifiers_sentence, methods_section
from skewcast.reporting.names import in_words
from skewcast.reporting.numbers import exact_percent
from skewcast.storage.results import Metadata
from skewcast.tools.forecast.remedies import HARM_LIMIT


def methods(rows: pd.DataFrame, record: Metadata) -> str:
    settings = record["settings"]
    paragraphs = {
        "Groups": _groups(rows, settings),
        "Design": _design(rows, settings),
        "Measures": _measures(rows, settings),
    }
    return methods_section(record, paragraphs)


def _groups(rows: pd.DataFrame, settings: Metadata) -> Iterator[str]:
    for dataset, own in rows.groupby("dataset", sort=False):
        yield f"In {dataset}, the groups are {'; '.join(own.group.unique())}."
    yield from rows.left_out.dropna().str.partition(" To study them")[0].unique()
    if held_out := [
        name for name in rows.dataset.unique() if name in settings.get("validation", ())
    ]:
        yield (f"We report {in_words(held_out)} separately, as validation datasets.")


def _design(rows: pd.DataFrame, settings: Metadata) -> Iterator[str]:
    yield (
        f"Each draw sets aside up to {settings['test_rows']:,} real test rows of the group, and as "
        f"many of the other people. We train on up to {settings['training_rows']:,} further rows, "
        "in nested samples of which the group makes up "
        f"{in_words(map(exact_percent, settings['shares']))}. We call the last of these the "
        "equal share. "
        "The model does not see the protected attributes."
    )
    if (rows.small_groups > 1).any():
        yield (
            "Where several groups are small at once, we try only the small share and equal shares."
        )
    yield classifiers_sentence(settings["classifiers"])
    for classifier, own in rows.groupby("classifier", sort=False):
        in_full = own.draw[own.remedy != "none"].nunique()
        yield (
            f"The classifier {classifier} gets {own.draw.nunique()} draws for each group (seed "
            f"{settings['seed']}), and {in_full} of them try the remedies."
        )
    remedies = in_words(rows.remedy[rows.remedy != "none"].unique())
    small = exact_percent(settings["small_share"])
    yield f"At a share of {small}, we compare real rows with {remedies}."


def _measures(rows: pd.DataFrame, settings: Metadata) -> Iterator[str]:
    yield (
        "The harm is the group's Brier score at a share of "
        f"{exact_percent(settings['small_share'])}, "
        "minus its Brier score at the equal share, on the same test rows. We call a group harmed "
        f"if the harm is over {exact_percent(HARM_LIMIT)} of its score at the equal share."
    )
    if rows.favourable_rate.notna().any():
        yield (
            "Decisions are made at a threshold of 0.5, or at the share of positives if one "
            "outcome has under 20% of the rows."
        )
    yield "Each forecast is made from one sample of training rows alone."
