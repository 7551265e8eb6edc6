"""Every study's figures and tables, as they stand in a paper."""

from importlib import import_module

import pandas as pd
import pytest
from support.configs import configured
from support.figures import crowded_text
from support.latex import complaints, needs_latex
from support.runs import MEASURES

from skewcast.pipeline.drawing import drawing
from skewcast.pipeline.pages import StudyFiles
from skewcast.pipeline.registry import STUDIES
from skewcast.reporting.figures.style import figure_style
from skewcast.studies.imbalance.analysis import figures
from skewcast.studies.imbalance.analysis.results import Results
from skewcast.studies.mitigation_contest.figures import tradeoff


@needs_latex
@pytest.mark.parametrize("columns", ["onecolumn", "twocolumn"])
def test_every_table_and_section_on_methods_compiles_and_fits(finished, tmp_path, columns):
    sources = [path.read_text() for path in finished.glob("results/**/tables/*.tex")]
    assert len(sources) > 60
    sources += [(finished / "results" / study / "methods.tex").read_text() for study in STUDIES]
    assert complaints(tmp_path, sources, columns) == []


@pytest.mark.parametrize(
    ("study", "phrases"),
    [
        ("robustness", ["all 4 combinations of protocol", "The case German Credit", "Hofmann"]),
        ("adversarial", ["2 repeats", "3 iterations of 5 epochs", "one Reader for the"]),
        ("mitigation", ["= 0.1; ", "ratio 0.9]", "2 iterations of 5 epochs", "2 around the net"]),
        ("alternatives", ["Each gets 1 draw", "the positive outcome is favourable"]),
        ("backtest", ["We draw 3 samples", "1 seed"]),
        ("representation", [r"10\%, 20\% and 50\%", "gets 3 draws", r"at a share of 20\%"]),
    ],
)
def test_the_methods_state_the_settings_that_were_used(finished, study, phrases):
    text = (finished / "results" / study / "methods.tex").read_text()
    assert [each for each in [*phrases, "500 rows of loans.csv"] if each not in text] == []
    assert "Boosting" not in text  # The config turns it off.


def test_the_trade_off_labels_every_weight_and_a_part_that_is_off_has_no_figure(finished):
    folder = finished / "results/mitigation"
    assert list(folder.glob("figures/paper_text.*")) == []
    with figure_style():
        (axes,) = tradeoff(pd.read_csv(folder / "tables/sweep.csv"), needs_group=False).axes
    assert [text.get_text() for text in axes.texts] == ["0.1", "3"]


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
