"""Store the counts of all robustness variants in one file."""

from skewcast.imbalance.robustness import store
from skewcast.pipeline.job import job, storing, tell

with job(snakemake), storing(snakemake) as provenance:
    params = snakemake.params
    record = {"settings": params.settings, "variants": params.variants, **provenance}
    tell(store(snakemake.output.counts, params.grids, record))
