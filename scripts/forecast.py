"""Learn unfairness from balance, and measure that forecast's skill."""

from skewcast.imbalance.forecast import curves_table, skill_table
from skewcast.imbalance.results import Results
from skewcast.pipeline.job import job
from skewcast.reporting.tables import write_csv

with job(snakemake):
    results = Results.load(snakemake.input[0])
    write_csv(snakemake.output.curves, curves_table(results))
    write_csv(snakemake.output.skill, skill_table(results))
