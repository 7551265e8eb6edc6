"""Store the counts of all robustness variants in one file."""

from skewcast.imbalance.robustness import store
from skewcast.pipeline.job import job, provenance, tell

with job(snakemake):
    params = snakemake.params
    record = {"settings": params.settings, "variants": params.variants, **provenance(snakemake)}
    tell(store(snakemake.output.counts, params.grids, record))
