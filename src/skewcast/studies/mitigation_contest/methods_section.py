"""Write the methods section of the mitigation study."""

from collections.abc import Iterator

import pandas as pd

from skewcast.adversarial.presets import PRESETS
from skewcast.pipeline.methods_section import methods_section
from skewcast.reporting.names import in_words
from skewcast.storage.results import Metadata
from skewcast.studies.ethical_adversaries.methods_section import (
    network_sentence,
    schedule_in_words,
    training_sentences,
)
from skewcast.studies.mitigation_contest import opportunity
from skewcast.studies.mitigation_contest.comparison import CONTESTANTS, PAPER_TEXT


def methods(counts: pd.DataFrame, record: Metadata) -> str:
    settings, rows = record["settings"], counts[counts.case != PAPER_TEXT]
    paragraphs = {"Design": _design(rows, settings), "Methods": _methods(rows, settings)}
    if settings["paper_text"]:
        paragraphs["The printed settings"] = training_sentences(settings["paper_text"])
    return methods_section(record, paragraphs)


def _design(rows: pd.DataFrame, settings: Metadata) -> Iterator[str]:
    yield f"The cases are {'; '.join(rows.case.unique())}."
    if "training_rows" in settings:
        yield (
            "Each dataset serves as the population. A draw samples training rows from it with "
            f"replacement: 70% of the dataset's size, but at most {settings['training_rows']:,}. "
            "It also samples a seventh as many validation rows. We measure accuracy on the rows "
            "that were not drawn, and the differential fairness ratio of the intersection on the "
            "whole dataset."
        )
    else:
        yield "A draw splits a dataset into training, validation and test rows."
    draws = rows.groupby("scorer").repeat.nunique()
    numbers = (f"{n} around the {scorer} model" for scorer, n in draws.items())
    yield (f"The number of draws for each case (seed {settings['seed']}) is {in_words(numbers)}.")
    yield (
        "On the validation rows, we choose each method's most accurate setting with a ratio of "
        "0.8 or more, or else its fairest. Means are over the draws on which all compared methods "
        f"gave a model, and {rows.failed.sum():,} of {len(rows):,} fits gave none."
    )
    for case, threshold in rows.groupby("case", sort=False).threshold.first().items():
        if threshold != 0.5:
            yield (
                f"In {case}, one outcome is rare, so the threshold is {threshold:.3g} instead of "
                "0.5, and accuracy gives both outcomes equal weight."
            )


def _methods(rows: pd.DataFrame, settings: Metadata) -> Iterator[str]:
    compared = rows[rows.method.isin(CONTESTANTS)]
    for needs_group, own in compared.groupby("needs_group", sort=False):
        tried = (
            f"{CONTESTANTS[str(method)].label} [{'; '.join(each.setting.unique())}]"
            for method, each in own.groupby("method", sort=False)
        )
        known = "With" if needs_group else "Without"
        yield f"{known} the protected attributes, we try these settings: {in_words(tried)}."
    if rows.method.isin(opportunity.METHODS).any():
        yield "Group thresholds and ThresholdOptimizer are also fitted for equal opportunity."
    usual = PRESETS["corrected"].learning_rate
    yield network_sentence("corrected", usual)
    schedule = schedule_in_words(settings["iterations"], settings["schedule"])
    yield f"The ethical adversary has {schedule}. Its iteration is chosen on the validation rows."
    for case in settings["cases"]:
        if (rate := case.get("learning_rate", usual)) != usual:
            attributes = in_words(case["attributes"])
            yield f"On {case['dataset']} by {attributes}, its learning rate is {rate:g}."
