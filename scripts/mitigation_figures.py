"""Draw the mitigation study's figures."""

from pathlib import Path

from skewcast.adversarial.mitigation_figures import printed_settings, tradeoff
from skewcast.pipeline.job import job
from skewcast.reporting.style import save_figure
from skewcast.reporting.tables import read_csv

with job(snakemake):
    folder = Path(snakemake.output[0]).parent
    save_figure(tradeoff(read_csv(snakemake.input.sweep)), folder / "tradeoff")
    save_figure(printed_settings(read_csv(snakemake.input.paper_text)), folder / "paper_text")
