"""Download a published dataset, and check its hash."""

from skewcast.data.datasets.definition import SourceConfig
from skewcast.data.datasets.sources import fetch
from skewcast.pipeline.job import job

with job(snakemake):
    sources = {name: SourceConfig(**each) for name, each in snakemake.params.sources.items()}
    fetch(sources, snakemake.output.download)
