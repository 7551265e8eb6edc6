"""Write the report page of one study, or the combined page of several."""

import json
from pathlib import Path

from skewcast.pipeline.job import job
from skewcast.pipeline.pages import describe
from skewcast.reporting.page import as_page
from skewcast.storage.files import write_text

with job(snakemake):
    document = describe(snakemake.params.studies, Path(snakemake.params.home))
    write_text(snakemake.output.page, as_page("skewcast report", document.sections))
    if path := snakemake.output.get("findings"):
        write_text(path, "".join(f"{line}\n" for line in document.findings))
        write_text(snakemake.output.style, json.dumps(snakemake.params.figures))
