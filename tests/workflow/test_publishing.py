"""Every study's figures and tables, as they stand in a paper."""

from importlib import import_module

import pytest
from support.configs import configured
from support.figures import crowded_text
from support.latex import complaints, needs_latex
from support.runs import MEASURES

from skewcast.pipeline.drawing import drawing
from skewcast.pipeline.pages import StudyFiles
from skewcast.pipeline.registry import STUDIES
from skewcast.studies.imbalance.analysis import figures
from skewcast.studies.imbalance.analysis.results import Results


@needs_latex
@pytest.mark.parametrize("columns", ["onecolumn", "twocolumn"])
def test_every_table_compiles_and_fits_the_page(finished, tmp_path, columns):
    sources = [path.read_text() for path in finished.glob("results/**/tables/*.tex")]
    assert len(sources) > 60
    assert complaints(tmp_path, sources, columns) == []


@pytest.mark.parametrize("width", [3.3, 7])
def test_every_figures_text_fits(finished, tmp_path, width):
    results = Results.load(finished / MEASURES)
    read = StudyFiles("imbalance", finished).csv
    with drawing(
        configured(figures={"width": width, "formats": ["png"]}).figures.model_dump()
    ) as save:
        drawn = {
            "figure_1": figures.unfairness_trends(read("trends"), results),
            "figure_2": figures.balance_with_target(results),
            "figure_3": figures.correlations_with_target(read("tables/all_attributes"), results),
            "controls": figures.control_correlations(read("controls"), results),
        }
        for key in STUDIES.keys() - {"imbalance"}:
            analysis = import_module(f"{STUDIES[key].package}.analysis")
            drawn |= analysis.analyse(finished / STUDIES[key].stored).figures
        for figure in drawn.values():
            save(figure, tmp_path / "figure.png")
        assert {name: text for name, f in drawn.items() if (text := crowded_text(f))} == {}
