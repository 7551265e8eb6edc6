"""Write the backtest's section of the report."""

from skewcast.pipeline.pages import StudyFiles
from skewcast.reporting.document import Block
from skewcast.reporting.verdicts import span, usefulness
from skewcast.storage.results import read_frame

CAPTIONS = {
    "errors": "The root mean squared error of the forecast gap and of its rivals, over all "
    "datasets.",
    "skill": "The forecast's skill against the best constant for all datasets, and against each "
    "dataset's own mean. Coverage is how often the 90% intervals contain the measured gap.",
    "datasets": "The errors for each dataset, over all criteria, and how often the 90% intervals "
    "contain the measured gap.",
    "transfer": "How well a forecast that was made with one classifier predicts the gaps of a "
    "model that was trained with another.",
}


def findings(files: StudyFiles) -> list[str]:
    errors = files.csv("tables/errors")
    skill = files.csv("tables/skill")
    datasets = files.csv("tables/datasets")
    best = errors.forecast < errors[["cross_validation", "balance_curve"]].min(axis=1)
    return [
        "The forecast's 90% intervals contained the measured gap "
        f"{span(100 * datasets.coverage, 0)}% of the time, depending on the dataset and the "
        "classifier. The balance curve's intervals did so "
        f"{span(100 * datasets.curve_coverage, 0)}% of the time.",
        "The forecast has a smaller error than both plain cross-validation and the balance curve "
        f"in {best.sum()} of {len(best)} combinations of classifier and criterion.",
        f"The forecast's skill is {span(skill.skill)} across datasets, and "
        f"{span(skill.skill_within)} within them. Skill is the share of a constant guess's squared "
        "error that the forecast removes.",
        *usefulness(read_frame(files.stored)[0]),
    ]


def blocks(files: StudyFiles) -> list[Block]:
    return [
        (
            "In each sample, the shares of the protected categories are skewed at random. The gaps "
            "at the intersection of all attributes are forecast from the training rows alone, and "
            "then measured on the test rows. The two constant guesses are the mean measured gaps "
            "over all datasets and within each dataset, so they are chosen with hindsight. The "
            "balance curve comes from the imbalance study on the credit data."
        ),
        files.figure(
            "forecasts",
            "Each mark is one sample. A sample on the dashed line was forecast exactly.",
        ),
        *(files.table(name, caption) for name, caption in CAPTIONS.items()),
    ]
