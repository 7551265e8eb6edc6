"""Write the section of the report that compares the searches for alternatives."""

from typing import Any

from skewcast.pipeline.pages import StudyFiles
from skewcast.reporting.document import Block, Folded, Table
from skewcast.reporting.verdicts import ALL_CASES, span
from skewcast.studies.alternatives_contest.tables import CAPTIONS, RIVALS, labelled


def findings(files: StudyFiles) -> list[str]:
    gains, differences = (files.csv(f"tables/{name}") for name in CAPTIONS)
    lines = []
    for classifier, methods in gains[gains.case == ALL_CASES].groupby("classifier", sort=False):
        gain = methods.set_index("method").gain
        rival = gain[list(RIVALS)].sort_values(ascending=False).index[0]
        lines.append(
            f"With the classifier {classifier!r}, skewcast's best candidate changes the lowest "
            f"impact ratio by {span(gain['search'], 3)} on average, or by "
            f"{span(gain['confirmed_search'], 3)} if only confirmed candidates count. The best "
            f"rival is {RIVALS[rival]}, which changes it by {span(gain[rival], 3)}."
        )
    lost = differences[differences.verdict == "worse"]
    lines += [
        f"With {row.classifier!r} on {row.case}, {RIVALS[row.peer]} gains {-row.gain:.3f} more "
        f"than skewcast's {'best candidate' if row.method == 'search' else 'confirmed models'}."
        for row in lost.itertuples()
    ]
    if differences.verdict.eq("undefined").all():
        lines.append("It takes at least two draws to say which method is better.")
    elif lost.empty:
        lines.append("No rival gains significantly more than skewcast in any case.")
    return lines


def blocks(files: StudyFiles) -> list[Block]:
    def tables(overall: bool) -> list[Block]:
        made: list[Block] = []
        for name, caption in CAPTIONS.items():
            table = labelled(files.csv(f"tables/{name}"))
            table = table[table.case.eq(ALL_CASES) == overall]
            made.append(Table(table.drop(columns="case") if overall else table, caption))
        return made

    settings = files.record["settings"]
    return [
        (
            "All methods get the same rows and the same baseline model, select the same share of "
            f"people, and may lose up to {settings['max_loss']:g} of AUC. The rivals train on the "
            "rows that skewcast searches, and choose their model on the rows that skewcast uses to "
            "confirm its candidate. The rivals have no such confirmation step, so skewcast is "
            "shown twice: once with its best candidate, and once with the baseline wherever that "
            "candidate was not confirmed. All models are scored on the rows that were not drawn."
        ),
        (f"The favourable outcome is taken to be {_favourable(settings)}."),
        files.figure(
            "gains",
            "Each method's mean gain over the draws, with one standard error to either side.",
        ),
        *tables(overall=True),
        Folded("Case by case", tables(overall=False)),
    ]


def _favourable(settings: dict[str, Any]) -> str:
    chosen = {name: each["favourable"] for name, each in settings["decisions"].items()}
    datasets = dict.fromkeys(case["dataset"] for case in settings["cases"])
    return ", ".join(f"the {chosen.get(name, 'positive')} one in {name}" for name in datasets)
