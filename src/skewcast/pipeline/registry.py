"""The studies: one for each folder of `skewcast.studies`. All that lists studies follows this."""

from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from pkgutil import iter_modules
from typing import NamedTuple

from skewcast.storage.results import read_metadata


class Study(NamedTuple):
    """Its rules are in `workflow/rules/<target>.smk`, and its results in `results/<target>/`."""

    package: str
    """It has the modules `plan` and `report`."""
    title: str
    stored: str
    """Its one costly result, from which all its tables and figures derive."""
    optional_part: str | None
    """A key of its section that turns on a further analysis.

    The function of that name in its module `analysis` makes the files of that name, in the rule
    `<target>_<key>`.
    """

    @property
    def analysis(self) -> str:
        """The module with its function `analyse`."""
        return f"{self.package}.{'analysis' if find_spec(f'{self.package}.analysis') else 'report'}"


_FOLDERS = iter_modules(import_module("skewcast.studies").__path__, "skewcast.studies.")
STUDIES = {
    each.TARGET: Study(
        each.__name__,
        each.TITLE,
        f"results/{each.TARGET}/{each.STORED}",
        getattr(each, "OPTIONAL_PART", None),
    )
    for each in (import_module(folder.name) for folder in _FOLDERS)
}


def case_key(name: str) -> str:
    """Each case of the comparison is a study too, laid out like `imbalance`."""
    return f"comparison/{name}"


def study_named(key: str) -> Study:
    _, is_case, name = key.partition("/")
    if not is_case:
        return STUDIES[key]
    like = STUDIES["imbalance"]
    return like._replace(title=f"{like.title} The case {name}", stored=f"results/{key}/counts.npz")


def stores_optional_part(study: str, stored: Path) -> bool:
    """Tell whether a study's stored result was made with its optional part turned on."""
    return bool(read_metadata(stored)["config"][study].get(STUDIES[study].optional_part))


def stored_cases(folder: Path) -> list[str]:
    """The keys of the cases that the folder's stored comparison is made of."""
    index = folder / STUDIES["comparison"].stored
    return list(map(case_key, read_metadata(index)["cases"])) if index.is_file() else []
