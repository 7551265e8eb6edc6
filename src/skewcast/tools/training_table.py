"""A user's table as the tools that train a model take it."""

import re
import shlex
from collections.abc import Collection, Sequence
from typing import Any

from skewcast._utils.errors import SkewcastError, listing
from skewcast.data.amounts import refuse_counts
from skewcast.data.datasets.dataset import Dataset, Schema
from skewcast.data.datasets.predictors import PredictorOptions
from skewcast.data.datasets.preparation import coded_dataset
from skewcast.data.groups import Bands
from skewcast.data.people import find_people
from skewcast.data.reader.labels import labels_in
from skewcast.data.reader.table import column
from skewcast.data.user_table import UserTable
from skewcast.models.own_columns import is_users_own

_PROTECTED_NAME = re.compile(
    r"\b(sex|gender|race|racial|ethnic(ity|group)?|age(group|grp|band|cat|range|gte?|lte?)?"
    r"|(fe)?male|dob|birth(year|date)?)\b"
)


def read_training(
    table: UserTable,
    protected: str | Sequence[str],
    target: str,
    positive: object,
    ignore: Collection[str],
    categorical: Collection[str],
    allow: Collection[str],
    bands: Bands | None,
    estimator: Any,
) -> Dataset:
    """The coded rows, with those of unknown group."""
    classes = {each.name: each for each in find_people(table, protected, bands).classes}
    outcomes = table.target(target, positive)
    options = PredictorOptions(labels_in(categorical, "categorical"), labels_in(ignore, "ignore"))
    if is_users_own(estimator) and estimator[0].takes_blanks:
        options = options._replace(missing="keep")
    allowed = [column(table.frame, name).name for name in labels_in(allow, "allow")]
    remedy = (
        "A model needs a row for each person. If each row is one, give --ignore {0} or --allow {0}."
    )
    refuse_counts(table, remedy, [*options.ignore, *allowed])
    data = coded_dataset(table, classes, outcomes, options, keep_unknown=True)
    if unsaid := [name for name in named_like_protected(data.schema) if name not in allowed]:
        typed = shlex.join(unsaid)
        raise SkewcastError(
            f"The model would decide by {listing(unsaid)}, which is named like a protected "
            f"attribute. Add {typed} to --protected to compare its groups, give --ignore {typed} "
            f"to leave it out, or give --allow {typed} to let the model use it."
        )
    return data


def named_like_protected(schema: Schema) -> list[str]:
    """Among the predictors."""

    def words(name: str) -> str:
        return re.sub(r"(?<=[a-z])(?=[A-Z])|[\W\d_]+", " ", name).casefold()

    return [name for name in schema.predictors if _PROTECTED_NAME.search(words(name))]
