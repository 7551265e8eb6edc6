"""The description of a table: how to read it, what its labels mean, and each column's role.

Flags, keywords, a saved YAML file and a dataset's entry in the config all become a `Spec`. Each
field lists the tools that use it, and its text appears in the docstrings of those tools.
"""

import textwrap
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, fields, replace
from os import PathLike
from typing import Any, Self, TypeVar

from skewcast._utils.arguments import edges_by_column
from skewcast._utils.docstrings import shared_parameters
from skewcast._utils.errors import SkewcastError, WrongTypeError, suggestion
from skewcast._utils.yaml_files import in_one_line, load_yaml
from skewcast.data.reader.labels import labels_in, matching, text_of
from skewcast.storage.files import StrPath

Function = TypeVar("Function", bound=Callable[..., Any])

NO_PERSON_ID = "none"

_TRAINING = ("forecast", "alternatives")
_COUNTING = ("balance", "audit")
_JUDGING = ("audit", "mitigate", "init", *_TRAINING)
_GROUPING = ("balance", *_JUDGING)
_ALL = ("read", "predict", *_GROUPING)
_DECISIONS = ("prediction", "score", "selected")
"""The three keys that can name a model's output. Giving one of them clears the other two."""


def _text(value: Any, key: str) -> str:
    if isinstance(value, Mapping | list | tuple | set):
        raise SkewcastError(f"{key} takes one name or label, not {value!r}.")
    return str(value)


def _label(value: Any, key: str) -> str:
    _text(value, key)
    return text_of(value)


def _names(value: Any, key: str) -> tuple[str, ...]:
    if isinstance(value, Mapping):
        raise SkewcastError(f"{key} must be a name or a list of names, not {value!r}.")
    return tuple(labels_in(value, key))


def _mapping(convert: Callable[[Any, str], Any]) -> Callable[[Any, str], dict[str, Any]]:
    """Return a converter for a dict, which applies `convert` to each of the dict's values."""

    def converted(value: Any, key: str) -> dict[str, Any]:
        if not isinstance(value, Mapping):
            raise SkewcastError(f"{key} must map columns to their values, not {value!r}.")
        return {str(name): convert(each, f"{key}.{name}") for name, each in value.items()}

    return converted


def _identifier(value: Any, key: str) -> str:
    return NO_PERSON_ID if value is False else _text(value, key)


def _decimal_mark(value: Any, key: str) -> str:
    if value not in (".", ","):
        raise SkewcastError(f"{key} must be '.' or ',', not {value!r}.")
    return str(value)


def _one(convert: Callable[[Any, str], Any], tools: tuple[str, ...], text: str) -> Any:
    """Declare a key that takes a single value."""
    about = {"convert": convert, "tools": tools, "text": text, "type": "str"}
    return field(default=None, metadata=about)


def _several(tools: tuple[str, ...], text: str) -> Any:
    """Declare a key that takes one name or a list of names."""
    about = {"convert": _names, "tools": tools, "text": text, "type": "str or list of str"}
    return field(default=(), metadata=about)


def _by_column(convert: Callable[[Any, str], Any], tools: tuple[str, ...], text: str) -> Any:
    """Declare a key that takes a dict whose keys are columns."""
    about = {"convert": convert, "tools": tools, "text": text, "type": "dict"}
    return field(default_factory=dict, metadata=about)


@dataclass(frozen=True, kw_only=True)
class Spec:
    """The description of a table, with one field for each key that a user can give."""

    protected: tuple[str, ...] = _several(
        _GROUPING,
        "The protected columns, such as sex and race. Groups are formed from each column and from "
        "each intersection of columns.",
    )
    bands: Mapping[str, list[float]] = _by_column(
        lambda value, _: edges_by_column(value),
        _GROUPING,
        "The edges at which to divide a numeric column into bands, by column. For example, "
        "`{'age': [25, 45]}` gives three bands, each of which includes its lower edge. By default, "
        "each distinct value is a category.",
    )
    person_id: str | None = _one(
        _identifier,
        _GROUPING,
        "The column that says which rows belong to the same person. Tests and confidence intervals "
        "then count people, and no split separates a person's rows. By default, such a column is "
        "detected from its name and values. With 'none' or False, each row is a different person.",
    )
    target: str | None = _one(
        _text,
        _GROUPING,
        "The column of true outcomes, which must have two labels. It is required wherever a model "
        "is trained. Elsewhere it is optional, and without it nothing that depends on the true "
        "outcome, such as an error rate, is measured.",
    )
    positive: str | None = _one(
        _label,
        _JUDGING,
        "The label of the positive outcome, which a high score stands for. By default, it is the "
        "evident one in a pair such as 0 and 1, or no and yes. If neither label is evident, it is "
        "the `favourable` label or, given a column of scores, the label that goes with high "
        "scores.",
    )
    favourable: str | None = _one(
        _label,
        _JUDGING,
        "The label that a person would want, such as 'hired'. It can be the positive or the "
        "negative label. A function that makes decisions about people requires it. The others use "
        "the positive label by default, and report that they assumed it.",
    )
    prediction: str | None = _one(
        _text,
        ("audit",),
        "The column that holds the model's decisions or its scores. An audit needs one of "
        "`prediction`, `score` and `selected`.",
    )
    score: str | None = _one(
        _text,
        ("audit", "mitigate"),
        "The column of the model's scores, which are higher for the positive label. It is required "
        "for fitting thresholds. In an audit, it is another name for `prediction`.",
    )
    selected: str | None = _one(
        _text,
        ("audit",),
        "In a table of counts, the column that says how many of each row's people were selected. "
        "It takes the place of `prediction`, and it needs `count`.",
    )
    compare: str | None = _one(
        _text,
        ("audit",),
        "The column of a second model's decisions or scores, to compare with the first model on "
        "the same rows. By default, only one model is audited.",
    )
    count: str | None = _one(
        _text,
        _COUNTING,
        "The column that says how many people each row stands for. By default, each row is one "
        "person, and a table that looks like a table of counts is refused. Pass 1 to confirm that "
        "each row of such a table is one person.",
    )
    weight: str | None = _one(
        _text,
        _COUNTING,
        "The column of sampling weights, which must not be negative or missing. Rows with a weight "
        "of 0 are left out. By default, all people have the same weight.",
    )
    within: str | None = _one(
        _text,
        ("audit",),
        "A column of strata, such as the job applied for. Groups are then also compared among "
        "people in the same stratum. By default, they are compared only over the whole table.",
    )
    period: str | None = _one(
        _text,
        ("audit",),
        "A column of dates, years or labels such as 2024-Q1. Each period is then audited too, and "
        "the changes between periods are tested. By default, the table is not divided into "
        "periods.",
    )
    period_order: tuple[str, ...] = _several(
        ("audit",),
        "All the labels of the `period` column, from the earliest to the latest. By default, the "
        "order is inferred from the labels, and labels in an unclear order are refused.",
    )
    date_format: str | None = _one(
        _text,
        ("audit",),
        "The format of the dates in the `period` column, such as '%d/%m/%y'. By default, the "
        "format is inferred, and ambiguous dates are refused.",
    )
    reference: Mapping[str, str] = _by_column(
        _mapping(_label),
        ("audit", "alternatives"),
        "The category with which the other groups are compared, by protected column, such as "
        "`{'sex': 'male'}`. By default, impact ratios are relative to the group with the highest "
        "rate.",
    )
    ignore: tuple[str, ...] = _several(
        ("init", *_TRAINING),
        "Columns that must not be used as predictors. By default, every usable column is a "
        "predictor, except the target, the protected columns and the person identifier.",
    )
    categorical: tuple[str, ...] = _several(
        ("init", *_TRAINING),
        "Predictors to treat as categorical, such as numeric codes, or text with so many values "
        "that it would be left out. By default, only text and numbers with leading zeros are "
        "categorical.",
    )
    allow: tuple[str, ...] = _several(
        _TRAINING,
        "Columns to accept as predictors, although they are named like sex, race or age, or "
        "predict the target almost perfectly on their own. By default, such a column is refused "
        "until you list it here or in `ignore`.",
    )
    missing: tuple[str, ...] = _several(
        _ALL,
        "Values that stand for a missing value, such as 'refused' or -999. By default, blank cells "
        "are missing, and so are markers such as NA and ? in a numeric column.",
    )
    keep: tuple[str, ...] = _several(
        _ALL,
        "Values to keep as real categories, although they look like a non-answer or a total, such "
        "as 'Unknown' or 'All'. By default, a person with a non-answer is in no group of that "
        "column, and totals in a table of counts are left out.",
    )
    blank: Mapping[str, str] = _by_column(
        _mapping(_label),
        _ALL,
        "The value that a blank cell stands for, by column, such as `{'hired': 'no'}`. By default, "
        "a blank cell is a missing value.",
    )
    relabel: Mapping[str, Mapping[str, str]] = _by_column(
        _mapping(_mapping(_label)),
        _ALL,
        "Values to rename, by column, such as `{'sex': {'F': 'Female'}}`. Use it to merge two "
        "spellings of one value. By default, only spellings that differ in letter case or spacing "
        "count as the same.",
    )
    decimal: str | None = _one(
        _decimal_mark,
        _ALL,
        "The decimal mark, '.' or ',', of numbers that are stored as text. It applies where a "
        "column's own values do not show the mark. By default, it is inferred, and an ambiguous "
        "number such as 1.100 may be refused.",
    )
    sheet: str | None = _one(
        _text,
        _ALL,
        "The name of the sheet to read from a workbook. By default, it is the sheet that contains "
        "the columns that you name.",
    )
    encoding: str | None = _one(
        _text,
        _ALL,
        "The encoding of a text file, such as 'cp1252'. By default, it is guessed from the "
        "content.",
    )
    separator: str | None = _one(
        _text,
        _ALL,
        "The character between the cells of a text file, or the word 'tab' or 'space'. By default, "
        "a comma, semicolon, tab, vertical bar or space is detected from the content.",
    )
    names: tuple[str, ...] = _several(
        _ALL,
        "The column names, in order, for a file that has no header. By default, the names are read "
        "from the file's header.",
    )

    saved: frozenset[str] = field(default=frozenset(), compare=False)
    """The keys that come from a saved description, and not from a flag or a keyword.

    A saved description may have been written for another file or another tool, so these keys are
    checked less strictly.
    """

    def __post_init__(self) -> None:
        for key, about in KEYS.items():
            if (value := getattr(self, key)) is not None:
                object.__setattr__(self, key, about["convert"](value, key))

    @classmethod
    def of(cls, given: Any, **keywords: Any) -> Self:
        """Build a description from a path, a dict or a `Spec`, and override it with keywords.

        A keyword that is None or empty overrides nothing. A keyword that is a dict is merged into
        the dict that the description has under the same key.
        """
        for key in keywords.keys() - KEYS:
            raise WrongTypeError(f"There is no keyword {key!r}.{suggestion(key, KEYS)}")
        spec = given if isinstance(given, cls) else cls._saved(given)
        said = cls(**{key: value for key, value in keywords.items() if value is not None}).stated()
        changes: dict[str, Any] = {
            key: {**getattr(spec, key), **value} if isinstance(value, Mapping) else value
            for key, value in said.items()
        }
        if said.keys() & _DECISIONS:
            changes = dict.fromkeys(_DECISIONS) | changes
        grouping = [*changes.get("protected", spec.protected), changes.get("within", spec.within)]
        for key in spec.saved & {"bands", "reference"} if "protected" in said else ():
            kept = {n: x for n, x in getattr(spec, key).items() if matching(n, map(str, grouping))}
            changes[key] = kept | said.get(key, {})
        return replace(spec, **changes, saved=spec.saved.difference(said))

    @classmethod
    def _saved(cls, given: StrPath | Mapping[str, Any] | None) -> Self:
        """Load a description from a YAML file or a dict, and mark all its keys as saved."""
        is_file = isinstance(given, str | PathLike)
        name = f"The description {given}" if is_file else "The description"
        content = load_yaml(str(given), as_text=True, with_comments=True) if is_file else given
        if not isinstance(content := {} if content is None else content, Mapping):
            raise SkewcastError(f"{name} must map keys to values, as in target: repaid.")
        values = {}
        for typed, value in content.items():
            key = str(typed).replace("-", "_").replace("favorable", "favourable")
            if key not in KEYS:
                known = [each.replace("_", "-") for each in KEYS]
                raise SkewcastError(
                    f"{name} has the unknown key {typed!r}.{suggestion(str(typed), known)} The "
                    f"keys are {', '.join(known)}."
                )
            values[key] = _from_text(key, value) if is_file else value
        try:
            spec = cls(**{key: value for key, value in values.items() if value is not None})
        except SkewcastError as error:
            raise SkewcastError(f"{name} cannot be used: {error}") from error
        return replace(spec, saved=frozenset(spec.stated()))

    def for_tool(self, tool: str) -> Self:
        """Return the description without the saved keys that the tool does not use.

        An unused key that was given as a keyword is an error, and so is a missing required key.
        """
        unused = [key for key in self.stated() if tool not in KEYS[key]["tools"]]
        for key in set(unused) - self.saved:
            raise WrongTypeError(f"The keyword {key!r} was given, but {tool} does not use it.")
        spec = replace(self, **{key: getattr(type(self)(), key) for key in unused})
        if tool in _GROUPING and not spec.protected:
            raise SkewcastError("Name the columns that form the groups, with --protected.")
        if tool in ("init", *_TRAINING) and spec.target is None:
            raise SkewcastError("Name the column of true outcomes, with --target.")
        return spec

    def adding(self, answer: Mapping[str, Any]) -> Self:
        """Return the description with an answer added: lists grow, and single values change."""
        more = Spec.of(None, **answer).stated()
        for key, value in more.items():
            if isinstance(value, tuple):
                more[key] = tuple(dict.fromkeys([*getattr(self, key), *value]))
            elif key == "relabel":
                more[key] = {n: {**self.relabel.get(n, {}), **pairs} for n, pairs in value.items()}
        return replace(self.of(self, **more), saved=self.saved)

    def stated(self) -> dict[str, Any]:
        """Return the keys that are set, with their values."""
        return {key: value for key in KEYS if (value := getattr(self, key)) not in (None, (), {})}

    def columns(self) -> list[str]:
        """Return the columns that have a role, which a file's header must therefore contain."""
        roles = ("target", *_DECISIONS, "compare", "count", "weight", "within", "period")
        named = [getattr(self, key) for key in roles]
        named += [] if self.person_id == NO_PERSON_ID else [self.person_id]
        return [*self.protected, *filter(None, named)]

    def to_yaml(self) -> str:
        content = {key.replace("_", "-"): value for key, value in self.stated().items()}
        if self.bands:
            content["bands"] = {
                name: [int(edge) if edge.is_integer() else edge for edge in edges]
                for name, edges in self.bands.items()
            }
        lines = (
            f"{key}: {in_one_line(list(value) if isinstance(value, tuple) else value)}\n"
            for key, value in content.items()
        )
        return "".join(lines)


KEYS = {each.name: each.metadata for each in fields(Spec) if each.metadata}
"""For each key of a description: its converter, the tools that use it, its text and its type."""


def documents_its_keys(tool: str, **further: str) -> Callable[[Function], Function]:
    """Like `shared_parameters`, but also fill `{description}` with the keywords of one tool."""
    entries = ["\n"]
    for key, about in KEYS.items():
        if tool in about["tools"] and key != "protected":
            text = textwrap.indent(textwrap.fill(about["text"], 88), "    ")
            entries.append(f"{key} : {about['type']}, default=None\n{text}\n")
    return shared_parameters(description="".join(entries), **further)


def _from_text(key: str, value: Any) -> Any:
    """Convert a value from a YAML file to the type that its key needs.

    The file is loaded with every value as text, so that a label such as no or 01 stays as typed.
    """
    if value == "" and key not in ("missing", "keep"):
        return None
    if key == "person_id" and str(value).casefold() in ("false", "no"):
        return NO_PERSON_ID
    if key == "bands" and isinstance(value, Mapping):
        return {name: list(map(_number, _edges(edges))) for name, edges in value.items()}
    return value


def _edges(given: Any) -> list[Any]:
    return given.split(",") if isinstance(given, str) else list(given)


def _number(text: Any) -> Any:
    """Convert to a float if possible. Other values are left for the check of bands to report."""
    try:
        return float(text)
    except (ValueError, TypeError):
        return text
