"""The registry of studies, which has one entry for each package in `skewcast.studies`.

Every other list of studies is derived from this one.
"""

from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from pkgutil import iter_modules
from typing import NamedTuple

from skewcast.storage.results import read_metadata


class Study(NamedTuple):
    """A registered study.

    Its rules are in `workflow/rules/<target>.smk`, and its results are in `results/<target>/`.
    """

    package: str
    """The import path of the study's package, which has the modules `plan` and `report`."""
    title: str
    stored: str
    """The path of the study's one costly result, from which its tables and figures are made."""
    optional_part: str | None
    """The key in the study's config section that turns on a further analysis, if there is one.

    The rule `<target>_<key>` runs that analysis. It calls the function of the same name in the
    study's module `analysis`, and its output files have that name too.
    """

    @property
    def analysis(self) -> str:
        """The import path of the module that has the study's function `analyse`."""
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
    """Return the study name of a comparison case, which is a study laid out like `imbalance`."""
    return f"comparison/{name}"


def study_named(key: str) -> Study:
    """Return the registered study, or the comparison case, that has this name."""
    _, is_case, name = key.partition("/")
    if not is_case:
        return STUDIES[key]
    like = STUDIES["imbalance"]
    return like._replace(title=f"{like.title} The case {name}", stored=f"results/{key}/counts.npz")


def stores_optional_part(study: str, stored: Path) -> bool:
    """Tell whether a study's stored result was made with its optional part turned on."""
    return bool(read_metadata(stored)["config"][study].get(STUDIES[study].optional_part))


def stored_cases(folder: Path) -> list[str]:
    """Return the study names of the cases in the folder's stored comparison, if it has one."""
    index = folder / STUDIES["comparison"].stored
    return list(map(case_key, read_metadata(index)["cases"])) if index.is_file() else []
