"""The saved thresholds file, which holds all that is needed to decide on new rows."""

import json
import warnings
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd

from skewcast._utils.docstrings import shared_parameters
from skewcast._utils.errors import SkewcastError
from skewcast.data.groups import group_name
from skewcast.data.outcomes import as_users_have_them
from skewcast.data.people import find_people
from skewcast.data.questions import settled
from skewcast.data.reader.labels import as_text, folded
from skewcast.data.reader.spec import NO_PERSON_ID, Spec
from skewcast.data.reader.table import column
from skewcast.data.sensitive_features import Groups
from skewcast.data.user_table import UserTable
from skewcast.measures.counts import Floats
from skewcast.measures.scores import are_probabilities
from skewcast.mitigation.thresholds.by_group import Thresholds
from skewcast.storage.results import FORMAT_VERSION, check_version

_ODD_CHANGE = 0.25
"""A larger change in the share selected suggests that the new scores are on another scale."""
_FAR_ABOVE_ONE = 5
"""Values whose median is above this cannot be on the same scale as probabilities."""


@dataclass(frozen=True)
class GroupThreshold:
    """One group's categories, its number of rows, and its threshold."""

    values: list[str]
    n: int
    threshold: float


@dataclass(frozen=True)
class Rule:
    """A threshold for each group, and the settings that form those groups from a table.

    A score above its group's threshold gets the second of the `labels`.
    """

    score: str
    protected: list[str]
    bands: dict[str, list[float]]
    missing: list[str]
    labels: list[str]
    min_ratio: float
    groups: list[GroupThreshold]
    share_selected: float | None = None
    """The share of rows that got the second label in the table that the thresholds were set on."""
    relabel: dict[str, dict[str, str]] = field(default_factory=dict)
    labels_are_text: bool = True
    """False if the labels stand for numbers or for True and False, and are to be converted back."""

    def to_json(self) -> str:
        content = {"format_version": FORMAT_VERSION, **asdict(self)}
        return json.dumps(content, indent=2, ensure_ascii=False) + "\n"

    @classmethod
    def load(cls, path: Path) -> Self:
        """Read a thresholds file, and raise an error that names the fault if it is damaged."""
        from pydantic import TypeAdapter, ValidationError

        from skewcast._utils.validation import described, distinct

        def without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
            distinct([key for key, _ in pairs], "it ")
            return dict(pairs)

        try:
            content = json.loads(path.read_bytes(), object_pairs_hook=without_repeats)
            if not (isinstance(content, dict) and type(content.get("format_version")) is int):
                raise ValueError("it has no format_version")
            check_version(path, content["format_version"])
            rule = TypeAdapter(cls).validate_json(json.dumps(content), strict=True)
            rule._check()
        except SkewcastError:
            raise
        except ValueError as error:
            cause = described(error.errors()[0]) if isinstance(error, ValidationError) else error
            raise SkewcastError(
                f"{path} holds no thresholds from `skewcast mitigate`: {cause}."
            ) from error
        return rule

    @shared_parameters()
    def predict(self, table: Any, *, spec: Any = None, **description: Any) -> pd.Series:
        """Return the decision for each row of a new table.

        Parameters
        ----------
        {table}
        {spec}
        **description : dict
            Options for reading the table, as for `read_table`.

        Returns
        -------
        decisions : Series
            Each row's label, or a missing value if the row has no score.
        """
        described = Spec.of(spec, **description).for_tool("predict")
        read, decisions = settled(table, described, self.checked_decisions, **self.to_read())
        for line in read.warnings:
            warnings.warn(line, stacklevel=2)
        return self.typed(decisions).astype(object).infer_objects().rename("decision")

    def to_read(self) -> dict[str, Any]:
        """Return the options with which `read_file` reads only the columns that the rule needs."""
        return {"columns": [*self.protected, self.score], "only": True}

    def reading(self, table: UserTable) -> UserTable:
        """Return the table, set up to form its groups as they were when the thresholds were set."""
        spec = Spec(
            protected=tuple(self.protected),
            bands=self.bands,
            relabel=self.relabel,
            person_id=NO_PERSON_ID,
            missing=(*self.missing, *table.missing),
            decimal=table.decimal,
            saved=frozenset(["relabel"]),
        )
        return UserTable(table.frame, spec, table.original)

    def checked_decisions(self, table: UserTable) -> tuple[UserTable, pd.Series]:
        """Return a new table with its notes and warnings, and the decisions for its rows."""
        decisions = self.decide(table := self.reading(table))
        self.check_share(decisions, table)
        return table, decisions

    def typed(self, decisions: pd.Series) -> pd.Series:
        """Convert the decisions from text to the type that the target had."""
        if self.labels_are_text:
            return decisions
        return decisions.cat.rename_categories(as_users_have_them(self.labels))

    def decide(self, table: UserTable) -> pd.Series:
        """Return each row's label, or a missing value if it has no score.

        `table` must come from `reading`.
        """
        # Keep every category as it is written, since even "Unknown" may have its own threshold.
        for name in set(self.protected) - set(self.bands):
            table.keep += list(as_text(column(table.frame, name)).cat.categories)
        categories = find_people(table).classes
        groups = Groups.of(pd.concat(categories, axis=1))
        scores = scores_in(table, self.score)
        thresholds = Thresholds(
            {tuple(group.values): group.threshold for group in self.groups},
            {tuple(group.values): group.n for group in self.groups},
        )
        if thresholds.unseen(groups).all():
            raise SkewcastError(
                "No row is in a group that has a threshold. Are the categories written as they "
                "were when the thresholds were set?"
            )
        thresholds.refuse_renamed(groups)
        table.warnings += thresholds.unseen_warnings(groups)
        if blank := int(np.isnan(scores).sum()):
            table.notes.append(f"Rows without a score get no decision: {blank:,}.")
        codes = np.where(np.isnan(scores), -1, scores > thresholds.for_rows(groups))
        return pd.Series(pd.Categorical.from_codes(codes, self.labels), table.frame.index)

    def check_share(self, decisions: pd.Series, table: UserTable) -> None:
        """Add a note on the share selected, or a warning if that share is unexpected.

        Raise an error if the reason is that the scores are evidently on another scale.
        """
        if not decisions.count():
            raise SkewcastError(f"No row has a score in {self.score!r}.")
        share = float((decisions == self.labels[1]).sum() / decisions.count())
        text = f"The thresholds give {self.labels[1]!r} to {share:.1%} of these rows"
        if self.share_selected is None:
            is_odd = not 0.02 < share < 0.9
        else:
            is_odd = share in (0, 1) or abs(share - self.share_selected) > _ODD_CHANGE
            text += f", against {self.share_selected:.1%} of the rows that they were set on"
        if is_odd and self._is_another_scale(scores_in(table, self.score)):
            raise SkewcastError(f"{text}. Put {self.score!r} on the scale that they were set on.")
        if is_odd:
            table.warnings.append(f"{text}. Has the scale of the scores changed?")
        else:
            table.notes.append(f"{text}.")

    def _is_another_scale(self, scores: Floats) -> bool:
        """Return whether either the scores or the thresholds are probabilities, and not both.

        To count, the median of the others must be far above 1.
        """
        thresholds = np.array([group.threshold for group in self.groups])
        scores = scores[~np.isnan(scores)]
        if are_probabilities(scores):
            return bool(np.median(thresholds) > _FAR_ABOVE_ONE)
        return bool(are_probabilities(thresholds) and np.median(scores) > _FAR_ABOVE_ONE)

    def _check(self) -> None:
        """Raise a ValueError for the faults of an edited file that its types do not reveal."""
        if len(self.labels) != 2 or len(set(self.labels) - {""}) != 2:
            raise ValueError("it must have two different labels")
        if not self.groups:
            raise ValueError("it lists no group")
        seen = set()
        for group in self.groups:
            name = repr(group_name(group.values))
            key = tuple(map(folded, group.values))
            if len(group.values) != len(self.protected):
                raise ValueError(f"the group {name} needs a value for each protected column")
            if key in seen:
                raise ValueError(f"the group {name} is listed twice")
            if group.n < 1:
                raise ValueError(f"n of the group {name} must be 1 or more, not {group.n}")
            if not np.isfinite(group.threshold):
                raise ValueError(f"the threshold of the group {name} is not a number")
            seen.add(key)


def scores_in(table: UserTable, name: str) -> Floats:
    return table.numbers(table.cells(name, "the score"))
