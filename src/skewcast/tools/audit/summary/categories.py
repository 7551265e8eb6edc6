"""Public names for the protected columns, and a check for a category with two spellings."""

import re
from collections.abc import Sequence

from skewcast._utils.errors import Question, option
from skewcast.data.reader.labels import folded
from skewcast.data.reader.vocabulary import attributes_named
from skewcast.tools.audit.results import Entry

_SPELLINGS = {
    "sex": ["female woman women", "male man men", "nonbinary"],
    "race and ethnicity": [
        "white caucasian",
        "black africanamerican blackafricanamerican",
        "hispanic latino latina latinx hispaniclatino hispaniclatinx",
        "asian asianamerican",
        "americanindian nativeamerican americanindianalaskanative americanindianalaskannative",
        "pacificislander nativehawaiianpacificislander nativehawaiianotherpacificislander",
        "twomore twomoreraces multiracial",
    ],
}
"""Common spellings of the categories, with one string for each category.

Within a string, spaces separate the spellings. Each spelling is written without spaces, punctuation
or the word "or".
"""
_SAME = {word: text for texts in _SPELLINGS.values() for text in texts for word in text.split()}


def public_names(singles: Sequence[Entry]) -> dict[str, str]:
    """Map each protected column to a name for the public, who do not know the file's columns.

    The name is guessed from the column's name, or else from its categories. If neither helps, the
    column is called "attribute 1", "attribute 2" and so on.
    """
    names: dict[str, str] = {}
    for position, entry in enumerate(singles, 1):
        (column,) = entry["columns"]
        cores = {_core(group["values"][0]) for group in entry["groups"]}
        found = attributes_named(column)
        found += [name for name, texts in _SPELLINGS.items() if cores & set(texts)]
        free = (name for name in found if name not in names.values())
        names[column] = next(free, f"attribute {position}")
    return names


def refuse_repeats(singles: Sequence[Entry]) -> None:
    """Raise an error if a protected column spells one category in two ways.

    A category that is split in two has two rates, and either of them could wrongly become the
    highest rate, on which every impact ratio depends.
    """
    found, merging = [], {}
    for entry in singles:
        # The longest spelling comes first, and the others are merged into it.
        labels = sorted((g["values"][0] for g in entry["groups"] if g["n"]), key=len, reverse=True)
        first: dict[str, str] = {}
        merged: dict[str, str] = {}
        for label in labels:
            is_initial = len(label) == 1 and label.isalpha()
            longer = [each for each in first.values() if folded(each)[0] == folded(label)]
            kept = longer[0] if is_initial and longer else first.setdefault(_core(label), label)
            merged |= {label: kept} if kept != label else {}
        if merged:
            found += [" and ".join(map(repr, pair)) for pair in merged.items()]
            merging[entry["columns"][0]] = merged
    if found:
        raise Question(
            f"The data seem to list one category twice, under different spellings: "
            f"{'; '.join(found)}. Merge them with {option('relabel', merging)}. If they are "
            "different categories, rename them so that the difference is clear.",
            {"relabel": merging},
        )


def _core(label: str) -> str:
    """Reduce a category's name to a key that its other spellings share."""
    text = re.sub(r"\b(not|non)\W*hispanic(\W*(or)?\W*latin\w)?|\bor\b", "", label.casefold())
    core = re.sub(r"^0+(?=\d)|[\s()/,_]|(?<!\d)[.-]", "", text) or folded(label)
    return _SAME.get(core, core)
