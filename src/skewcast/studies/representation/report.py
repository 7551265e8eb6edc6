"""The study's section of the report: three questions, each with a verdict."""

import pandas as pd

from skewcast.pipeline.pages import StudyFiles
from skewcast.reporting.document import Block

CAPTIONS = dict.fromkeys(["harm", "groups", "changes", "indexes", "intervals", "remedies"], "x")


def for_people(table: pd.DataFrame) -> pd.DataFrame:
    return table


def findings(files: StudyFiles) -> list[str]:
    return []


def blocks(files: StudyFiles) -> list[Block]:
    return []
