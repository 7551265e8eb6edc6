"""Validate the whole config, which has general sections and one section for each study."""

from collections.abc import Mapping
from functools import cache, reduce
from importlib import import_module
from typing import TYPE_CHECKING, Annotated, Any, Literal

from pydantic import Field, ValidationError, create_model, field_validator
from pydantic_core import ErrorDetails

from skewcast._utils.bundled import bundled_config
from skewcast._utils.errors import SkewcastError, listing
from skewcast._utils.validation import DistinctList, Key, Section, described, one_of
from skewcast._utils.yaml_files import overlay
from skewcast.data.datasets.definition import DatasetConfig
from skewcast.pipeline.registry import STUDIES
from skewcast.storage import migrations

_SEABORN_PALETTES = (
    *("colorblind", "deep", "muted", "pastel", "bright", "dark", "hls", "husl"),
    *("rocket", "mako", "flare", "crest", "vlag", "icefire"),
)
"""The names of seaborn's palettes. Importing seaborn would add two seconds to every start."""


class FiguresConfig(Section):
    """The `figures` section, which sets the look of every study's figures."""

    width: Annotated[float, Field(ge=2, le=20)]
    font_size: Annotated[float, Field(ge=4, le=24)]
    palette: str | list[str]
    formats: DistinctList[Literal["pdf", "png", "svg"]]

    @field_validator("palette", mode="before")
    @classmethod
    def _a_name_or_colours(cls, palette: object) -> object:
        if palette in ("high_contrast", *_SEABORN_PALETTES):
            return palette
        import matplotlib as mpl

        if isinstance(palette, list) and palette:
            if all(isinstance(each, str) and mpl.colors.is_color_like(each) for each in palette):
                return palette
        elif isinstance(palette, str) and palette in mpl.colormaps and palette != "jet":
            return palette  # seaborn refuses jet.
        raise ValueError(
            "should be high_contrast, the name of a seaborn palette such as colorblind, or a "
            "list of colours in quotes, such as ['#004488', 'black']"
        )


class Config(Section):
    """The validated config. Each study's section is an attribute with the study's name.

    Validation checks each section on its own. Whether a study's section agrees with the others is
    checked when that study is planned.
    """

    format_version: Literal[1]
    studies: DistinctList[Annotated[str, one_of(STUDIES)]]
    datasets: dict[Key, DatasetConfig]
    figures: FiguresConfig

    if TYPE_CHECKING:

        def __getattr__(self, study: str) -> Any: ...

    def dataset(self, name: str) -> DatasetConfig:
        """Return the entry of a dataset, or raise a ValueError that lists the known names."""
        if name not in self.datasets:
            raise ValueError(
                f"dataset: {name!r} is not under datasets. Allowed: {listing(self.datasets)}"
            )
        return self.datasets[name]

    def own_datasets(self) -> list[str]:
        """Return the names of the datasets that the user added, from a file or from a source."""
        bundled = bundled_config()["datasets"]
        return [
            name
            for name, each in self.datasets.items()
            if each.bundled is None or (each.file and name not in bundled)
        ]

    @property
    def is_on_credit_data(self) -> bool:
        """Whether the imbalance study uses the bundled credit data, as the first paper does."""
        dataset = self.datasets.get(self.imbalance.dataset)
        return dataset is not None and dataset.bundled == "credit"

    def default_studies(self) -> list[str]:
        """Return the studies that the default target runs.

        `replication` is left out while `imbalance` runs on other data, because the paper's tables
        are about the credit data.
        """
        wanted = self.is_on_credit_data or "imbalance" not in self.studies
        return [study for study in self.studies if study != "replication" or wanted]


def validate(*layers: Mapping[str, Any]) -> Config:
    """Merge the layers in order over the bundled defaults, and return the validated config."""
    settings = reduce(overlay, layers, migrations.without_names_taken(bundled_config(), layers))
    try:
        return _with_studies().model_validate(settings)
    except ValidationError as error:
        raise invalid(
            *(described(each) + _case_of(each, settings) for each in error.errors())
        ) from None


def invalid(*problems: object) -> SkewcastError:
    """Return the error for an invalid config, with one line for each problem."""
    return SkewcastError("\n  ".join(map(str, ["The config is not valid:", *problems])))


@cache
def _with_studies() -> type[Config]:
    """Return a subclass of `Config` that has a field for each study's section."""
    sections: dict[str, Any] = {
        key: (import_module(f"{study.package}.plan").Settings, ...)
        for key, study in STUDIES.items()
    }
    return create_model("Config", __base__=Config, **sections)


def _case_of(problem: ErrorDetails, settings: Mapping[str, Any]) -> str:
    """Return words that name the comparison case with the problem, or else an empty string.

    Pydantic reports only the case's position in the list, but users know a case by its name.
    """
    match problem["loc"]:
        case ("comparison", "cases", int(index), *_):
            case = settings["comparison"]["cases"][index]
            if isinstance(case, dict) and "name" in case:
                return f", in the case {case['name']!r}"
    return ""
