"""The description of a file: how to read it, what its labels mean, and each column's role.

Flags, keywords, a saved YAML file and a dataset's entry all become a `Spec`. Each field says which
tools use it, and its text is shown in their docstrings.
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
"""Three ways to name a model's output. One that is given replaces the others."""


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
    about = {"convert": convert, "tools": tools, "text": text, "type": "str"}
    return field(default=None, metadata=about)


def _several(tools: tuple[str, ...], text: str) -> Any:
    about = {"convert": _names, "tools": tools, "text": text, "type": "str or list of str"}
    return field(default=(), metadata=about)


def _by_column(convert: Callable[[Any, str], Any], tools: tuple[str, ...], text: str) -> Any:
    about = {"convert": convert, "tools": tools, "text": text, "type": "dict"}
    return field(default_factory=dict, metadata=about)


@dataclass(frozen=True, kw_only=True)
class Spec:
    protected: tuple[str, ...] = _several(_GROUPING, "The columns that form the groups.")
    bands: Mapping[str, list[float]] = _by_column(
        lambda value, _: edges_by_column(value),
        _GROUPING,
        "The edges at which to cut columns of numbers, such as {'age': [25, 45]}.",
    )
    person_id: str | None = _one(
        _identifier,
        _GROUPING,
        "The column that says which rows are one person. By default it is found from the data. "
        "With 'none' or False, each row is a person of its own.",
    )
    target: str | None = _one(_text, _GROUPING, "The column of true outcomes.")
    positive: str | None = _one(
        _label, _JUDGING, "The positive label. By default 1, yes or the like, or else `favourable`."
    )
    favourable: str | None = _one(_label, _JUDGING, "The label that a person would want.")
    prediction: str | None = _one(_text, ("audit",), "The column of decisions, or of scores.")
    score: str | None = _one(_text, ("audit", "mitigate"), "The column of a model's scores.")
    selected: str | None = _one(
        _text, ("audit",), "In a table of counts, how many of each row's people were selected."
    )
    compare: str | None = _one(_text, ("audit",), "Another model's decisions or scores.")
    count: str | None = _one(
        _text, _COUNTING, "The column that says how many people each row stands for, or 1."
    )
    weight: str | None = _one(_text, _COUNTING, "The column of sampling weights.")
    within: str | None = _one(
        _text, ("audit",), "A column of strata, such as jobs, within which groups are compared."
    )
    period: str | None = _one(
        _text, ("audit",), "A column of dates, years or labels such as 2024-Q1, to audit by period."
    )
    period_order: tuple[str, ...] = _several(("audit",), "The periods, from first to last.")
    date_format: str | None = _one(_text, ("audit",), "The periods' format, such as '%d/%m/%y'.")
    reference: Mapping[str, str] = _by_column(
        _mapping(_label), ("audit", "alternatives"), "The control group's category, by column."
    )
    ignore: tuple[str, ...] = _several(("init", *_TRAINING), "Columns not to learn from.")
    categorical: tuple[str, ...] = _several(
        ("init", *_TRAINING), "Columns of numbers that are codes."
    )
    allow: tuple[str, ...] = _several(
        _TRAINING,
        "Columns to learn from, although they are named like sex, race or age, or give the target "
        "away.",
    )
    missing: tuple[str, ...] = _several(_ALL, "Labels that stand for no value, as a blank does.")
    keep: tuple[str, ...] = _several(
        _ALL, "Labels that are groups, although they read like no answer or like a total."
    )
    blank: Mapping[str, str] = _by_column(
        _mapping(_label), _ALL, "What a column's blank cells stand for, such as {'hired': 'no'}."
    )
    relabel: Mapping[str, Mapping[str, str]] = _by_column(
        _mapping(_mapping(_label)), _ALL, "Labels to read as others: {'sex': {'F': 'Female'}}."
    )
    decimal: str | None = _one(_decimal_mark, _ALL, "The decimal mark of numbers that are text.")
    sheet: str | None = _one(_text, _ALL, "The sheet of a workbook.")
    encoding: str | None = _one(_text, _ALL, "The encoding of a text file.")
    separator: str | None = _one(_text, _ALL, "What stands between the cells of a text file.")
    names: tuple[str, ...] = _several(_ALL, "The names of the columns of a file without a header.")

    saved: frozenset[str] = field(default=frozenset(), compare=False)
    """The keys that come from a saved description, which may have been written for another file."""

    def __post_init__(self) -> None:
        for key, about in KEYS.items():
            if (value := getattr(self, key)) is not None:
                object.__setattr__(self, key, about["convert"](value, key))

    @classmethod
    def of(cls, given: Any, **keywords: Any) -> Self:
        """A description from a path or a dict, with the keywords in place of what it says.

        A keyword that is None or an empty list says nothing.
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
        """Without the saved keys that the tool has no use for. Any other such key is a mistake."""
        unused = [key for key in self.stated() if tool not in KEYS[key]["tools"]]
        for key in set(unused) - self.saved:
            raise WrongTypeError(f"There is no keyword {key!r} here, since {tool} does not use it.")
        spec = replace(self, **{key: getattr(type(self)(), key) for key in unused})
        if tool in _GROUPING and not spec.protected:
            raise SkewcastError("Name the columns that form the groups, with --protected.")
        if tool in ("init", *_TRAINING) and spec.target is None:
            raise SkewcastError("Name the column of true outcomes, with --target.")
        return spec

    def adding(self, answer: Mapping[str, Any]) -> Self:
        """With further values in its lists, or others in place of single ones."""
        more = Spec.of(None, **answer).stated()
        for key, value in more.items():
            if isinstance(value, tuple):
                more[key] = tuple(dict.fromkeys([*getattr(self, key), *value]))
            elif key == "relabel":
                more[key] = {n: {**self.relabel.get(n, {}), **pairs} for n, pairs in value.items()}
        return replace(self.of(self, **more), saved=self.saved)

    def stated(self) -> dict[str, Any]:
        """The keys that say anything, with their values."""
        return {key: value for key in KEYS if (value := getattr(self, key)) not in (None, (), {})}

    def columns(self) -> list[str]:
        """The columns that have a role, which a file's header must therefore hold."""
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


def documents_its_keys(tool: str, **further: str) -> Callable[[Function], Function]:
    """Like `shared_parameters`, but also fill `{description}` with the keywords of one tool."""
    entries = ["\n"]
    for key, about in KEYS.items():
        if tool in about["tools"] and key != "protected":
            text = textwrap.indent(textwrap.fill(about["text"], 88), "    ")
            entries.append(f"{key} : {about['type']}, default=None\n{text}\n")
    return shared_parameters(description="".join(entries), **further)


def _from_text(key: str, value: Any) -> Any:
    """A file is read as text, so that a label such as no or 01 stays as it was typed."""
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
    """Anything else is left for the check of the bands to name."""
    try:
        return float(text)
    except (ValueError, TypeError):
        return text
