"""Store the counts of a whole grid in one file, with a record of what made them."""

from skewcast.imbalance.collection import collect
from skewcast.imbalance.counts import save_counts
from skewcast.pipeline.job import job, stamp, tell, versions

with job(snakemake):
    params = snakemake.params
    counts, record, warnings = collect(
        snakemake.input.parts, params.parts_key, snakemake.input.dataset, params.settings
    )
    tell(warnings)
    save_counts(snakemake.output.counts, counts, {**record, "versions": versions()})
    stamp(snakemake.output.stamp)
