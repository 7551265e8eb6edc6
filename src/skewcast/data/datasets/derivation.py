"""Select a dataset's rows and derive new columns, by the pandas expressions in its entry."""

import ast
import re
from collections.abc import Collection
from contextlib import suppress
from itertools import count

import pandas as pd

from skewcast._utils.errors import SkewcastError, cause_of, listing, rows, suggestion
from skewcast.data.datasets.definition import Derivation
from skewcast.data.dates import readings
from skewcast.data.reader.labels import as_labels, folded, matching, relabel
from skewcast.data.reader.numbers import holds_numbers
from skewcast.data.reader.spec import Spec
from skewcast.data.reader.table import column
from skewcast.data.user_table import UserTable

_QUOTED_OR_OPERATOR = re.compile(r"""'[^']*'|"[^"]*"|`[^`]*`|[&|]""")
_HANDLES_BLANKS = re.compile(r"\.(fillna|isna|notna|isnull|notnull)\b")


def derived(table: pd.DataFrame, entry: Derivation, missing: Collection[str]) -> pd.DataFrame:
    """Return the table with the entry's `rows` selected and its `derive` columns added.

    A condition becomes 0 or 1, and a duration becomes a number of days. A value that is derived
    from a missing value is missing.
    """
    spec = Spec(missing=tuple(missing))
    if entry.rows:
        kept = _evaluated("rows", entry.rows, UserTable(table, spec), entry) == 1
        if not kept.any():
            raise SkewcastError(f"rows: no row meets the condition {entry.rows!r}.")
        table = table[kept]
        table.attrs["notes"].append(f"Left out {rows((~kept).sum())} that fail {entry.rows}.")
    for name, expression in entry.derive.items():
        values = _evaluated(f"derive.{name}", expression, UserTable(table, spec), entry)
        table = table.assign(**{name: values})
    return table


def _evaluated(key: str, expression: str, table: UserTable, entry: Derivation) -> pd.Series:
    """Evaluate an expression to a float for each row. `key` is its key in the config."""
    # In pandas, a blank is unequal to every label. That suits selecting rows, but a derived value
    # must stay missing.
    operands = _Operands(table, entry, blanks_are_unknown=key != "rows")
    try:
        text = ast.unparse(operands.visit(operands.parsed(expression)))
        values = pd.DataFrame(operands.values)
        result = values.eval(text, engine="python")
        if result.dtype.kind == "m":
            result /= pd.Timedelta(days=1)
        result = result.astype("Float64").astype(float)
    except SkewcastError as error:
        raise SkewcastError(f"{key}: Could not work out {expression!r}. {error}") from error
    except Exception as error:  # An expression can fail in any way.
        raise SkewcastError(
            f"{key}: Could not work out {expression!r}: {cause_of(error)}. It must give a number "
            f"or a condition for each row. {operands.columns_in_words()}"
        ) from error
    if _HANDLES_BLANKS.search(expression):
        return result
    return result.mask(values.select_dtypes(["datetime", "datetimetz"]).isna().any(axis=1))


class _Operands(ast.NodeTransformer):
    """Replace each column and each comparison with labels in an expression by a name in `values`.

    Left to itself, pandas would compare labels letter by letter, and read a code such as 01 as a
    number.
    """

    def __init__(self, table: UserTable, entry: Derivation, blanks_are_unknown: bool) -> None:
        self.values: dict[str, pd.Series] = {}
        self._table = table
        self._entry = entry
        self._blanks_are_unknown = blanks_are_unknown
        self._in_backticks: dict[str, str] = {}
        self._names = (f"_{number}" for number in count())

    def parsed(self, expression: str) -> ast.AST:
        """Parse as pandas does: a name can be in backticks, and & and | mean `and` and `or`."""

        def as_python(found: re.Match[str]) -> str:
            if found[0].startswith("`"):
                self._in_backticks[name := next(self._names)] = found[0].strip("`")
                return name
            return {"&": " and ", "|": " or "}.get(found[0], found[0])

        try:
            return ast.parse(_QUOTED_OR_OPERATOR.sub(as_python, expression).strip(), mode="eval")
        except SyntaxError as error:
            names = (name for name in map(str, self._table.frame) if not name.isidentifier())
            if bare := [n for n in names if n in expression and f"`{n}`" not in expression]:
                remedy = f"Put the column's name in backticks: `{max(bare, key=len)}`."
            elif re.search(r"(?<![<>=!])=(?!=)", expression):
                remedy = "To compare, write == in place of =."
            else:
                remedy = "Write it as in wage > 10, or as in region == 'North'."
            raise SkewcastError(f"{remedy} {self.columns_in_words()}") from error

    def columns_in_words(self) -> str:
        return f"The columns are {listing(self._table.frame.columns, 30)}."

    def visit_Name(self, node: ast.Name) -> ast.AST:
        return self._named(self._typed(self._cells(node)))

    def visit_Call(self, node: ast.Call) -> ast.AST:
        match node:
            case ast.Call(func=ast.Name()):  # The name of a function such as abs is not a column.
                node.args = [self.visit(each) for each in node.args]
                return node
            case ast.Call(func=ast.Attribute(value=ast.Name() as name, attr="isin"), args=[given]):
                return self._among(name, given, is_negated=False) or self.generic_visit(node)
            case ast.Call(
                func=ast.Attribute(value=ast.Name() as name, attr="min" | "max" as end), args=[]
            ):
                # pandas subtracts a column of dates only from another column.
                cells = self._typed(self._cells(name))
                return self._named(pd.Series(cells.agg(end), cells.index))
        return self.generic_visit(node)

    def visit_Attribute(self, node: ast.Attribute) -> ast.AST:
        if node.attr == "str" and isinstance(node.value, ast.Name):
            node.value = self._named(self._labels(self._cells(node.value)).astype("string"))
            return node
        return self.generic_visit(node)

    def visit_Compare(self, node: ast.Compare) -> ast.AST:
        match node.ops:
            case [ast.Eq() | ast.NotEq() | ast.In() | ast.NotIn() as operator]:
                is_negated = isinstance(operator, ast.NotEq | ast.NotIn)
                sides = node.left, node.comparators[0]
                for name, given in (sides, sides[::-1]):
                    if isinstance(name, ast.Name) and (
                        test := self._among(name, given, is_negated)
                    ):
                        return test
        return self.generic_visit(node)

    def _among(self, name: ast.Name, given: ast.expr, is_negated: bool) -> ast.Name | None:
        """Build the test of whether a column is in `given`, or None if that is not a constant."""
        try:
            wanted = ast.literal_eval(given)
        except ValueError:
            return None
        wanted = list(wanted) if isinstance(wanted, list | tuple | set) else [wanted]
        cells = self._cells(name)
        if matching(cells.name, self._entry.dates):
            cells, wanted = self._typed(cells), pd.to_datetime(wanted)
        elif any(isinstance(each, str) for each in wanted) or not self._is_numeric(cells):
            cells, wanted = relabel(self._labels(cells), folded), list(map(folded, wanted))
        else:
            cells = self._typed(cells)
        test = (cells.isin(wanted) != is_negated).astype("boolean")
        return self._named(test.mask(cells.isna()) if self._blanks_are_unknown else test)

    def _cells(self, node: ast.Name) -> pd.Series:
        name, frame = self._in_backticks.get(node.id, node.id), self._table.frame
        if not matching(name, header := list(map(str, frame.columns))):
            raise SkewcastError(
                f"There is no column {name!r}.{suggestion(name, header)} A label needs quotes "
                f"around it. {self.columns_in_words()}"
            )
        return column(frame, name)

    def _labels(self, cells: pd.Series) -> pd.Series:
        return as_labels(cells, [], self._table.missing)

    def _is_numeric(self, cells: pd.Series) -> bool:
        return holds_numbers(cells, self._table.missing)

    def _typed(self, cells: pd.Series) -> pd.Series:
        """Return a column as dates, numbers or strings, whichever it holds."""
        if matching(cells.name, self._entry.dates):
            is_dated = cells.dtype.kind == "M"
            return cells if is_dated else _as_dates(self._labels(cells), self._entry.date_format)
        if self._is_numeric(cells):
            return pd.Series(self._table.numbers(cells), cells.index).astype("Float64")
        return self._labels(cells).astype("string")

    def _named(self, values: pd.Series) -> ast.Name:
        """Store values under a new name, and return the node that refers to them."""
        self.values[name := next(self._names)] = values
        return ast.Name(name, ast.Load())


def _as_dates(labels: pd.Series, date_format: str | None) -> pd.Series:
    """Parse labels as dates with their time of day. Ambiguous dates need a `date_format`."""
    texts, found = labels.astype(object), list(labels.cat.categories)
    for form in filter(None, (date_format, "ISO8601")):
        with suppress(ValueError):
            return pd.to_datetime(texts, format=form)
    candidates = [] if date_format else [each.dates for each in readings(found)]
    if not candidates or not all(each.equals(candidates[0]) for each in candidates):
        problem = f"do not fit {date_format!r}" if date_format else "have no evident format"
        raise SkewcastError(
            f"The dates in {labels.name!r} {problem}: {listing(found, 3)}. Name the format beside "
            'the key dates, as in date_format: "%d/%m/%Y", and declare other labels in '
            "missing_values."
        )
    days = pd.to_datetime(texts.map(candidates[0]))
    for is_day_first in (False, True):
        times = pd.to_datetime(texts, format="mixed", dayfirst=is_day_first, errors="coerce")
        if (times.dt.normalize() == days).sum() == days.count():
            return times
    return days
