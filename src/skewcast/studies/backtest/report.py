"""The backtest's section of the report."""

from skewcast.pipeline.pages import StudyFiles
from skewcast.reporting.document import Block
from skewcast.reporting.verdicts import span, usefulness
from skewcast.storage.results import read_frame

CAPTIONS = {
    "errors": "Root mean squared error of the forecast gap, and of its rivals, over all datasets.",
    "skill": "Skill against the best constant over all datasets, and against each dataset's own "
    "mean; and how often the 90% intervals hold.",
    "datasets": "For each dataset, over all criteria: the error, and how often the 90% intervals "
    "hold.",
    "transfer": "A forecast made with one classifier, set against the gaps of a model of another.",
}


def findings(files: StudyFiles) -> list[str]:
    errors = files.csv("tables/errors")
    skill = files.csv("tables/skill")
    datasets = files.csv("tables/datasets")
    best = errors.forecast < errors[["cross_validation", "balance_curve"]].min(axis=1)
    return [
        f"The forecast's 90% intervals held {span(100 * datasets.coverage, 0)}% of the time, "
        "depending on the dataset and the classifier. Those of the balance curve held "
        f"{span(100 * datasets.curve_coverage, 0)}% of the time.",
        f"Its error is below both plain cross-validation's and the balance curve's in {best.sum()} "
        f"of {len(best)} pairs of classifier and criterion.",
        f"Its skill, the share of a constant guess's squared error that it removes, is "
        f"{span(skill.skill)} across datasets, and {span(skill.skill_within)} within them.",
        *usefulness(read_frame(files.stored)[0]),
    ]


def blocks(files: StudyFiles) -> list[Block]:
    return [
        (
            "Each sample has randomly skewed classes. The gaps of its finest intersection are "
            "forecast from its training rows alone, and measured on its test rows. Both constants "
            "are chosen with hindsight. The balance curve is that of the imbalance study on the "
            "credit data."
        ),
        files.figure(
            "forecasts", "A mark is one sample. On the dashed line, it was forecast exactly."
        ),
        *(files.table(name, caption) for name, caption in CAPTIONS.items()),
    ]
