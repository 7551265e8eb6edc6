"""Rendering of a table as a LaTeX float, with rules from the booktabs package."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from itertools import repeat
from textwrap import wrap

import pandas as pd

from skewcast.reporting.latex_text import escaped
from skewcast.reporting.table_text import formatted, numeric_columns

_LETTERS_IN_A_COLUMN = 50
"""The characters that fit in one column of a two-column page. A wider table spans both columns."""
_LETTERS_IN_A_CELL = 32
"""The characters that fit on one line of a cell. Longer text wraps."""
_LINES_IN_A_FLOAT = 45
"""The lines that fit on a page. A longer table is split into several floats."""
_FLOAT = r"""\begin{%(kind)s}[tp]
\centering
%(title)s
\smallskip
\footnotesize
\setlength{\tabcolsep}{3pt}
\sbox0{%(tabular)s}
\ifdim\wd0>\linewidth\ifdefined\resizebox\sbox0{\resizebox{\linewidth}{!}{\usebox0}}\fi\fi
\usebox0
\end{%(kind)s}
"""


@dataclass(frozen=True)
class Formula:
    """A cell that is typeset as mathematics in LaTeX, and shown as plain `text` elsewhere."""

    latex: str
    text: str

    def __str__(self) -> str:
        return self.text


def to_latex(table: pd.DataFrame, caption: str, label: str, p_values: Collection[str] = ()) -> str:
    """Return the LaTeX source of a table, split into several floats if it is long.

    In the columns that `p_values` names, a value below 0.001 is shown as "<0.001".
    """
    columns = []
    alignments = ""
    widths = []
    for (key, values), (name, texts), is_numeric in zip(
        table.items(), formatted(table).items(), numeric_columns(table), strict=True
    ):
        texts = texts.mask(values < 0.001, "<0.001") if key in p_values else texts
        widths.append(max([6, *map(len, name.split()), *map(len, texts)]))
        side = "r" if is_numeric else "l"
        alignments += side
        heading = r"\\".join(map(escaped, wrap(name, widths[-1], break_on_hyphens=False)))
        ems = (15 if widths[-1] < 2 * _LETTERS_IN_A_CELL else 26) * (
            widths[-1] > _LETTERS_IN_A_CELL
        )
        cells = list(map(_cell, values, texts, repeat(ems)))
        columns.append(pd.Series(cells, name=rf"\shortstack[{side}]{{{heading}}}", dtype=object))
    body = pd.concat(columns, axis=1)
    is_wide = sum(min(width, _LETTERS_IN_A_CELL) + 1 for width in widths) > _LETTERS_IN_A_COLUMN
    per_float = max(_LINES_IN_A_FLOAT // (1 + max(widths) // _LETTERS_IN_A_CELL), 1)
    label = re.sub(r"[^\w:.+-]", "-", label)
    title = rf"\caption{{{escaped(caption)}}}\label{{{label}}}"
    floats = []
    for start in range(0, max(len(body), 1), per_float):  # A float cannot span two pages.
        style = body[start : start + per_float].style.hide()
        tabular = style.to_latex(column_format=f"@{{}}{alignments}@{{}}", hrules=True).strip()
        kind = "table*" if is_wide else "table"
        floats.append(_FLOAT % {"kind": kind, "title": title, "tabular": tabular})
        title = r"\addtocounter{table}{-1}\caption[]{Continued.}"
    return "".join(floats)


def _cell(value: object, text: str, ems: int) -> str:
    """Return a cell's LaTeX, wrapped at a width of `ems`, or on one line if `ems` is 0."""
    if isinstance(value, Formula):
        return rf"$\displaystyle {value.latex}$\rule[-3ex]{{0pt}}{{7.5ex}}"
    if not ems:
        return escaped(text)
    # Only a word that is longer than a line may break.
    parts = r"\linebreak[1]".join(map(escaped, re.findall(r"(?s).*?\S{24}(?=\S)|.+", text)))
    return rf"\parbox[t]{{{ems}em}}{{\raggedright\hyphenpenalty=10000 \strut {parts}\strut}}"
