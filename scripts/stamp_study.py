"""Mark which settings a study is now for, and no others."""

from pathlib import Path

from skewcast.pipeline.job import job
from skewcast.storage import write_text

with job(snakemake):
    for other in Path(snakemake.output.stamp).parent.glob("*"):
        other.unlink()
    write_text(snakemake.output.stamp, "")
