"""Store the counts of all robustness variants in one file."""

from skewcast.imbalance.robustness import store
from skewcast.pipeline.job import job, stamp, tell, versions

with job(snakemake):
    params = snakemake.params
    record = {"settings": params.settings, "variants": params.variants, "versions": versions()}
    tell(store(snakemake.output.counts, params.grids, record))
    stamp(snakemake.output.stamp)
