"""Store the counts of a study's training jobs in one file, with a record of what made them."""

from skewcast.adversarial.collection import collect
from skewcast.pipeline.job import job, stamp, versions
from skewcast.storage import write_frame

with job(snakemake):
    counts, sources = collect(snakemake.input, snakemake.params.labels)
    record = {"settings": snakemake.params.settings, "sources": sources, "versions": versions()}
    write_frame(snakemake.output.counts, counts, record)
    stamp(snakemake.output.stamp)
