import re
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from matplotlib.colors import to_hex, to_rgb
from PIL import Image
from support.configs import configured
from support.figures import crowded_text

from skewcast import SkewcastError
from skewcast.pipeline.drawing import drawing
from skewcast.reporting.figures.panels import add_legend, panels
from skewcast.reporting.figures.plots import Series
from skewcast.reporting.figures.style import HIGH_CONTRAST, figure_style

LONG = "applicants who were born in another country"
# Machado, Oliveira and Fernandes (2009), at full severity, for linear RGB.
COLOUR_BLIND = {
    "protanopia": [[0.152, 1.053, -0.205], [0.115, 0.786, 0.099], [-0.004, -0.048, 1.052]],
    "deuteranopia": [[0.367, 0.861, -0.228], [0.280, 0.673, 0.047], [-0.012, 0.043, 0.969]],
    "tritanopia": [[1.256, -0.077, -0.179], [-0.078, 0.931, 0.148], [0.005, 0.691, 0.304]],
}


def wordy_figure():
    figure, grid = panels([LONG, "b"], [f"{LONG} {i}" for i in range(3)], 1.2, least_width=0.8)
    series = Series("group", [f"{i} {LONG}" for i in range(3)])
    rows = pd.DataFrame({"group": list(series.names), "x": [-0.625, 0, 0.625], "y": 1.0})
    for axes in grid.flat:
        series.dots(axes, rows, "x", "y")
    figure.supxlabel(f"The share of {LONG}, among {LONG}")
    add_legend(figure, series.dot_legend())
    return figure


def settings(**changes):
    return configured(figures=changes).figures.model_dump()


@pytest.mark.parametrize("width", [3.3, 7])
def test_long_text_is_wrapped_to_fit(width, tmp_path):
    with drawing(settings(width=width, formats=["png"])) as save:
        figure = wordy_figure()
        save(figure, tmp_path / "f.png")
        assert crowded_text(figure) == []
        assert figure.axes[0].get_title().split() == f"{LONG} 0".split()
        figure.axes[0].set_title(LONG * 3)
        assert crowded_text(figure)


def test_the_files_follow_the_settings(tmp_path):
    with drawing(settings()) as save:
        save(panels(["y"], ["Title"], 1)[0], str(tmp_path / "f.png"))
    pdf = (tmp_path / "f.pdf").read_bytes()
    assert re.search(rb"/MediaBox \[ 0 0 504 ", pdf)
    assert b"/FontFile2" in pdf
    assert b"/Type3" not in pdf

    changed = settings(width=3.3, font_size=6, palette=["red", "#00ff00"], formats=["svg"])
    with drawing(changed) as save:
        figure, ((axes,),) = panels(["y"], ["Title"], 1)
        rows = pd.DataFrame({"group": ["a", "b"], "x": 1.0, "y": 2.0})
        Series("group", rows.group).dots(axes, rows, "x", "y")
        save(figure, str(tmp_path / "f.png"))
    assert sorted(path.name for path in tmp_path.iterdir()) == ["f.png", "f.svg"]
    assert Image.open(tmp_path / "f.png").width == 660
    assert axes.title.get_fontsize() == 6
    assert list(map(to_hex, axes.collections[0].get_facecolors())) == ["#ff0000", "#00ff00"]


@pytest.mark.parametrize("palette", ["colorblind", "Dark2", "rocket", "viridis"])
def test_an_accepted_palette_is_one_that_seaborn_knows(palette):
    with drawing(settings(palette=palette)):
        assert to_hex("C0") != HIGH_CONTRAST[0]


@pytest.mark.parametrize(
    "wrong", [{"palette": "rainbw"}, {"palette": ["red", None]}, {"formats": ["doc"]}, {"width": 0}]
)
def test_a_wrong_setting_is_named(wrong):
    with pytest.raises(SkewcastError, match=f"figures.{next(iter(wrong))}"):
        settings(**wrong)


@pytest.mark.parametrize("vision", [np.eye(3), *COLOUR_BLIND.values()])
def test_the_first_five_colours_differ_in_lightness_for_every_reader(vision):
    rgb = np.array([to_rgb(colour) for colour in HIGH_CONTRAST[:5]])
    linear = np.where(rgb > 0.04045, ((rgb + 0.055) / 1.055) ** 2.4, rgb / 12.92)
    luminance = (linear @ np.transpose(vision)).clip(0, 1) @ [0.2126, 0.7152, 0.0722]
    lightness = (116 * np.cbrt(luminance) - 16).clip(0)
    assert min(abs(a - b) for a, b in combinations(lightness, 2)) > 5


def test_a_line_stops_where_its_value_is_undefined():
    rows = pd.DataFrame({"group": "a", "x": range(5), "y": [1, 2, np.nan, 4, 5]})
    with figure_style():
        _, ((axes,),) = panels([""], [""], 1)
        Series("group", ["a"]).lines(axes, rows, "x", "y")
    assert [line.get_ydata().tolist() for line in axes.lines] == [[1, 2], [4, 5]]


def test_text_stays_text_in_plots(tmp_path):
    labels = [r"$\broken$", "$0 to $5", "_hidden"]
    with drawing(settings()) as save:
        figure, _ = panels(labels, labels, 1)
        add_legend(figure, Series("group", labels).dot_legend())
        save(figure, tmp_path / "f.png")
    assert [text.get_text() for text in figure.legends[0].get_texts()] == labels
