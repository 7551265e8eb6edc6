"""Write one page about one study, or about several."""

from pathlib import Path

from skewcast.adversarial import mitigation_report as mitigation
from skewcast.adversarial import report as adversarial
from skewcast.imbalance import report as imbalance
from skewcast.imbalance import robustness_report as robustness
from skewcast.pipeline.job import job
from skewcast.reporting.html import render
from skewcast.storage import write_text

SECTIONS = {
    "imbalance": imbalance.section,
    "robustness": robustness.section,
    "adversarial": adversarial.section,
    "mitigation": mitigation.section,
}

with job(snakemake):
    sections = [SECTIONS[study](Path("results", study)) for study in snakemake.params.studies]
    write_text(snakemake.output[0], render("skewcast report", sections))
