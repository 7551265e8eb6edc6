"""Draw the imbalance study's figures."""

from pathlib import Path

from skewcast.imbalance import figures
from skewcast.imbalance.results import Results
from skewcast.pipeline.job import job
from skewcast.reporting.style import save_figure
from skewcast.reporting.tables import read_csv

with job(snakemake):
    results = Results.load(snakemake.input.measures)
    trends, controls = read_csv(snakemake.input.trends), read_csv(snakemake.input.controls)
    folder = Path(snakemake.output[0]).parent
    save_figure(figures.unfairness_trends(trends, results.roles.both), folder / "figure_1")
    save_figure(figures.balance_with_target(results), folder / "figure_2")
    save_figure(figures.correlations_with_target(controls, results), folder / "figure_3")
    save_figure(figures.control_correlations(controls, results), folder / "controls")
