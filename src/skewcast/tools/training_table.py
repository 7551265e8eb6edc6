"""A user's table as the tools that train a model take it."""

from collections.abc import Collection, Sequence

from skewcast.data.dataset import Dataset
from skewcast.data.groups import Bands
from skewcast.data.outcomes import favourable_code
from skewcast.data.people import find_people
from skewcast.data.predictors import PredictorOptions
from skewcast.data.preparation import coded_dataset
from skewcast.data.reader.labels import labels_in
from skewcast.data.user_table import UserTable


def read_training(
    table: UserTable,
    protected: str | Sequence[str],
    *,
    target: str,
    positive: object,
    favourable: object,
    ignore: Collection[str],
    categorical: Collection[str],
    bands: Bands | None,
) -> tuple[Dataset, int]:
    """The coded rows, with those of unknown group, and the code of the favourable outcome."""
    classes = {each.name: each for each in find_people(table, protected, bands).classes}
    outcomes = table.target(target, positive)
    wanted = favourable_code(favourable, list(outcomes.cat.categories))
    options = PredictorOptions(labels_in(categorical, "categorical"), labels_in(ignore, "ignore"))
    return coded_dataset(table, classes, outcomes, options, keep_unknown=True), wanted
