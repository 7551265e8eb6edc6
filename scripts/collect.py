"""Store the counts of a whole grid in one file, with a record of what made them."""

from skewcast.imbalance.collection import collect
from skewcast.imbalance.counts import save_counts
from skewcast.pipeline.job import job, stamp, tell, versions

with job(snakemake):
    dataset, *parts = snakemake.input
    counts, record, warnings = collect(dataset, parts, **snakemake.params)
    tell(warnings)
    save_counts(snakemake.output.counts, counts, {**record, "versions": versions()})
    stamp(snakemake.output.stamp)
