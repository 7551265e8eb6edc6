"""The `figures` section: how all studies' figures look."""

from typing import Annotated, Literal

from pydantic import Field, field_validator

from skewcast._utils.validation import DistinctList, Section

_SEABORN_PALETTES = (
    *("colorblind", "deep", "muted", "pastel", "bright", "dark", "hls", "husl"),
    *("rocket", "mako", "flare", "crest", "vlag", "icefire"),
)
"""Listed here, since asking seaborn would add two seconds to every start."""


class FiguresConfig(Section):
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
