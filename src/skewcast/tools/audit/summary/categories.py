"""What a summary calls the protected columns, and labels that are one category twice."""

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
"""Each text lists one category's, without spaces, punctuation or the word "or"."""
_SAME = {word: text for texts in _SPELLINGS.values() for text in texts for word in text.split()}


def public_names(singles: Sequence[Entry]) -> dict[str, str]:
    """By column: what it holds, as its name or else its labels show. A reader knows no columns."""
    names: dict[str, str] = {}
    for place, entry in enumerate(singles, 1):
        (column,) = entry["columns"]
        cores = {_core(group["values"][0]) for group in entry["groups"]}
        found = attributes_named(column)
        found += [name for name, texts in _SPELLINGS.items() if cores & set(texts)]
        free = (name for name in found if name not in names.values())
        names[column] = next(free, f"attribute {place}")
    return names


def refuse_repeats(singles: Sequence[Entry]) -> None:
    """A category that is split in two has two rates, and either could be the benchmark."""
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
            f"Some labels are one category twice: {'; '.join(found)}. Merge them with "
            f"{option('relabel', merging)}. If they do differ, give them names that show it.",
            {"relabel": merging},
        )


def _core(label: str) -> str:
    text = re.sub(r"\b(not|non)\W*hispanic(\W*(or)?\W*latin\w)?|\bor\b", "", label.casefold())
    core = re.sub(r"^0+(?=\d)|[\s()/,_]|(?<!\d)[.-]", "", text) or folded(label)
    return _SAME.get(core, core)
