"""The types of the JSON that `skewcast balance` prints. An audit's result extends them.

An undefined number is NaN here. It becomes None in a dict, and null in JSON.
"""

from typing import Generic, NotRequired, TypedDict, TypeVar

from skewcast.data.user_table import Reading, Target

GroupType = TypeVar("GroupType")
EntryType = TypeVar("EntryType")


class GroupSize(TypedDict):
    """The size of one group."""

    values: list[str]
    """The group's category in each of the attribute's `columns`."""
    n: int
    """The number of rows in the group or, for a table of counts, the number of people. An audit
    counts only those with a decision, and an audit of a score alone only those with a score and an
    outcome.
    """
    too_small: bool
    """Whether the group has some rows, but fewer than `min_size`. Such a group still takes part in
    every calculation.
    """
    share: float
    """The group's share of all the people who are counted in the attribute's groups. It uses the
    sampling weights, if there are any.
    """
    n_by_target: NotRequired[list[int]]
    """The group's number of rows with each label of the target, in the order of `target.values`.
    Only `skewcast balance` gives it, and only with a target.
    """


class BalanceEntry(TypedDict, Generic[GroupType]):
    """The groups of one attribute, which is a protected column or an intersection of several."""

    columns: list[str]
    """The protected columns that form the attribute."""
    rows_unknown: int
    """The number of rows that are in no group, because they have a blank in one of the attribute's
    columns.
    """
    balance: dict[str, float]
    """The measures `gini`, `shannon`, `simpson` and `imbalance_ratio`. Each is 1 if all groups have
    the same size.
    """
    groups: list[GroupType]
    """One entry for each combination of categories, including the combinations without any rows."""
    balance_with_target: NotRequired[dict[str, float]]
    """The same four measures, after every group is split by the target's two labels. Only `skewcast
    balance` gives it, and only with a target.
    """


class Balance(Reading, Generic[EntryType]):
    """The result of `skewcast balance`: how a table's rows are spread over the protected groups."""

    rows: int
    """The number of rows or, for a table of counts, the number of people that the rows stand for.
    """
    min_size: int
    """The number of rows below which a group is marked as too small."""
    attributes: list[EntryType]
    """One entry for each protected column, followed by one for each intersection of columns."""
    not_reported: list[list[str | None]]
    """The groups whose count is suppressed in a table of counts. Each is given by its category in
    every protected column, with null for an unknown category.
    """
    target: NotRequired[Target]
    """The column of true outcomes and its two labels. It is absent without a target."""
    rows_without_outcome: NotRequired[int]
    """The number of rows with a blank target, which `skewcast balance` gives only with a target. An
    audit always gives it, and includes the rows without a decision or a score.
    """
