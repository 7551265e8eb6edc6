"""Thresholds with all that it takes to apply them to another file, saved as JSON."""

import json
import warnings
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd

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
_FAR_ABOVE_ONE = 5


@dataclass(frozen=True)
class GroupThreshold:
    values: list[str]
    n: int
    threshold: float


@dataclass(frozen=True)
class Rule:
    """A score above its group's threshold gets the second of the `labels`."""

    score: str
    protected: list[str]
    bands: dict[str, list[float]]
    missing: list[str]
    labels: list[str]
    min_ratio: float
    groups: list[GroupThreshold]
    share_selected: float | None = None
    """The second label's share among the rows that it was set on."""
    relabel: dict[str, dict[str, str]] = field(default_factory=dict)
    labels_are_text: bool = True
    """False if the labels spell a target's numbers, or its True and False."""

    def to_json(self) -> str:
        content = {"format_version": FORMAT_VERSION, **asdict(self)}
        return json.dumps(content, indent=2, ensure_ascii=False) + "\n"

    @classmethod
    def load(cls, path: Path) -> Self:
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

    def predict(self, table: Any, *, spec: Any = None, **description: Any) -> pd.Series:
        """Each row's decision, or a blank where it has no score.

        `table` is a DataFrame or a path. The keywords are those of `read_table`.
        """
        described = Spec.of(spec, **description).for_tool("predict")
        read, decisions = settled(table, described, self.checked_decisions, **self.to_read())
        for line in read.warnings:
            warnings.warn(line, stacklevel=2)
        return self.typed(decisions).astype(object).infer_objects().rename("decision")

    def to_read(self) -> dict[str, Any]:
        """The options of `read_file`."""
        return {"columns": [*self.protected, self.score], "only": True}

    def reading(self, table: UserTable) -> UserTable:
        """The table, with its groups formed as they were when the thresholds were set."""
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
        """For a new table, which comes back with the notes and warnings about it."""
        decisions = self.decide(table := self.reading(table))
        self.check_share(decisions, table)
        return table, decisions

    def typed(self, decisions: pd.Series) -> pd.Series:
        """The decisions with the type of the target."""
        if self.labels_are_text:
            return decisions
        return decisions.cat.rename_categories(as_users_have_them(self.labels))

    def decide(self, table: UserTable) -> pd.Series:
        """A label for each row, and a blank where it has no score. `table` is from `reading`."""
        # Each label is looked up as it stands, since the thresholds may have one for "Unknown".
        for name in set(self.protected) - set(self.bands):
            table.keep += list(as_text(column(table.frame, name)).cat.categories)
        classes = find_people(table).classes
        groups = Groups.of(pd.concat(classes, axis=1))
        scores = scores_in(table, self.score)
        thresholds = Thresholds(
            {tuple(group.values): group.threshold for group in self.groups},
            {tuple(group.values): group.n for group in self.groups},
        )
        if thresholds.unseen(groups).all():
            raise SkewcastError(
                "No row is in a group that has a threshold. Are the labels the same?"
            )
        thresholds.refuse_renamed(groups)
        table.warnings += thresholds.unseen_warnings(groups)
        if blank := int(np.isnan(scores).sum()):
            table.notes.append(f"Rows without a score get no decision: {blank:,}.")
        codes = np.where(np.isnan(scores), -1, scores > thresholds.for_rows(groups))
        return pd.Series(pd.Categorical.from_codes(codes, self.labels), table.frame.index)

    def check_share(self, decisions: pd.Series, table: UserTable) -> None:
        """State the share. Refuse scores that are evidently on another scale."""
        if not decisions.count():
            raise SkewcastError(f"No row has a score in {self.score!r}.")
        share = float((decisions == self.labels[1]).sum() / decisions.count())
        text = f"The thresholds give {self.labels[1]!r} to {share:.1%} of these rows"
        if self.share_selected is None:
            is_odd = not 0.02 < share < 0.9
        else:
            is_odd = share in (0, 1) or abs(share - self.share_selected) > _ODD_CHANGE
            text += f", against {self.share_selected:.1%} of those that they were set on"
        if is_odd and self._is_another_scale(scores_in(table, self.score)):
            raise SkewcastError(f"{text}. Put {self.score!r} on the scale that they were set on.")
        if is_odd:
            table.warnings.append(f"{text}. Are the scores on the same scale as those were?")
        else:
            table.notes.append(f"{text}.")

    def _is_another_scale(self, scores: Floats) -> bool:
        """Whether one of the two are probabilities, and the other far from that."""
        cuts = np.array([group.threshold for group in self.groups])
        scores = scores[~np.isnan(scores)]
        if are_probabilities(scores):
            return bool(np.median(cuts) > _FAR_ABOVE_ONE)
        return bool(are_probabilities(cuts) and np.median(scores) > _FAR_ABOVE_ONE)

    def _check(self) -> None:
        if len(self.labels) != 2 or len(set(self.labels) - {""}) != 2:
            raise ValueError("labels must be two different ones")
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
