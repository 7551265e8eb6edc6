"""Write docs/json.md from the types that define the tools' results, and from their docstrings."""

import re
from ast import literal_eval
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import griffe

ROOT = Path(__file__).resolve().parents[2]
PAGE = ROOT / "docs" / "json.md"
RESULTS = {
    "balance": ["balance.results.Balance"],
    "audit": ["audit.results.Audit", "audit.results.ScoreAudit"],
    "forecast": ["forecast.results.Forecast"],
    "mitigate": ["mitigate.results.Mitigation"],
    "alternatives": ["alternatives.results.Alternatives"],
}
"""The types of the objects that each command prints, under `skewcast.tools`."""
INTRODUCTION = """\
<!-- `make docs` writes this page. Edit the docstrings of the result types instead. -->

# JSON fields

With `--json`, each command prints one object, and `report.to_dict()` returns the same object in
Python. The first table under each command lists its fields. A field that holds further objects
links to their table.

Every result also has `format_version`, and `findings`, which is a list of sentences. A value that
is undefined is `null`, so any number can be `null`. [Later releases](code.md#two-promises) keep
every field and its meaning, but may reword the sentences in `findings`, `warnings` and `notes`.
"""
JSON_TYPES = {"str": "string", "int": "integer", "float": "number", "bool": "boolean"}
JSON_TYPES |= {"None": "null", "Any": "any value", "object": "any value"}


class Shape(NamedTuple):
    """One kind of JSON object: a TypedDict, with its type argument if it is generic."""

    definition: griffe.Class
    argument: "Shape | None" = None


class Writer:
    """Describes each shape once, under the first command that uses it."""

    def __init__(self) -> None:
        self.package = griffe.load("skewcast", search_paths=[ROOT / "src"])
        self.titles: dict[Shape, str] = {}
        self.pending: list[Shape] = []
        self.command = ""

    def page(self) -> str:
        parts = [INTRODUCTION.strip()]
        for command, paths in RESULTS.items():
            self.command = command
            parts.append(f"## skewcast {command}")
            for path in paths:
                argument = self.balance_entry() if command == "balance" else None
                self.link(Shape(self.package[f"tools.{path}"], argument))
            while self.pending:
                parts += self.section(self.pending.pop(0))
        return "\n\n".join(parts) + "\n"

    def balance_entry(self) -> Shape:
        results = self.package["tools.balance.results"]
        return Shape(results["BalanceEntry"], Shape(results["GroupSize"]))

    def link(self, shape: Shape) -> str:
        """Return a link to a shape's section, and schedule that section if it is new."""
        if shape not in self.titles:
            title = shape.definition.name
            if title in self.titles.values():
                title = f"{title} in {self.command}"
            self.titles[shape] = title
            self.pending.append(shape)
        return f"[{shape.definition.name}](#{self.titles[shape].lower().replace(' ', '-')})"

    def section(self, shape: Shape) -> list[str]:
        bases, rows = [], []
        for part, is_inlined in self.parts_of(shape):
            if is_inlined:
                rows += [self.row(field, part) for field in part.definition.members.values()]
            else:
                bases.append(self.link(part))
        text = documentation(shape.definition)
        if bases:
            text += f" It {'also ' if rows else ''}has the fields of {' and '.join(bases)}."
        table = "\n".join(["| Field | Type | Meaning |", "|---|---|---|", *rows])
        return [f"### {self.titles[shape]}", text, *([table] if rows else [])]

    def parts_of(self, shape: Shape) -> Iterator[tuple[Shape, bool]]:
        """Yield a shape's bases and then itself. Generic bases are spelled out in its table."""
        for base in shape.definition.bases:
            if inherited := self.shape_of(base, shape):
                yield from self.parts_of(inherited) if inherited.argument else [(inherited, False)]
        yield shape, True

    def row(self, field: griffe.Attribute, owner: Shape) -> str:
        kind = self.type_of(field.annotation, owner)
        if str(owner.definition.keywords.get("total")) == "False":
            kind += ", optional"
        return f"| `{field.name}` | {kind} | {documentation(field)} |"

    def shape_of(self, annotation: Any, owner: Shape) -> Shape | None:
        if isinstance(annotation, griffe.ExprSubscript):
            generic = self.shape_of(annotation.left, owner)
            return generic and Shape(generic.definition, self.shape_of(annotation.slice, owner))
        found = self.definition_of(annotation)
        if isinstance(found, griffe.Attribute) and "TypeVar" in str(found.value):
            return owner.argument
        return Shape(found) if isinstance(found, griffe.Class) else None

    def definition_of(self, annotation: Any) -> griffe.Object | None:
        is_name = isinstance(annotation, griffe.ExprName | griffe.ExprAttribute)
        path = annotation.canonical_path if is_name else ""
        if not path.startswith("skewcast."):
            return None
        found = self.package[path.removeprefix("skewcast.")]
        return found.final_target if found.is_alias else found

    def type_of(self, annotation: Any, owner: Shape) -> str:
        """Describe a Python annotation in the terms of JSON."""
        if shape := self.shape_of(annotation, owner):
            return self.link(shape)
        if alias := self.definition_of(annotation):
            return self.type_of(alias.value, owner)
        if isinstance(annotation, griffe.ExprBinOp):
            return " or ".join(self.type_of(x, owner) for x in (annotation.left, annotation.right))
        if not isinstance(annotation, griffe.ExprSubscript):
            return JSON_TYPES[str(annotation)]
        arguments = getattr(annotation.slice, "elements", [annotation.slice])
        match str(annotation.left):
            case "NotRequired":
                return f"{self.type_of(arguments[0], owner)}, optional"
            case "Literal":
                return " or ".join(f'`"{literal_eval(each)}"`' for each in arguments)
            case "dict":
                return f"mapping to {self.type_of(arguments[1], owner)}"
        return f"list of {self.type_of(arguments[0], owner)}"


def documentation(documented: griffe.Object) -> str:
    if documented.docstring is None:
        raise SystemExit(f"{documented.path} needs a docstring, which docs/json.md shows.")
    return re.sub(r"\s+", " ", documented.docstring.value).replace("|", r"\|")


if __name__ == "__main__":
    PAGE.write_text(Writer().page(), encoding="utf-8")
