"""Compare the tables with the published ones, and check each of the paper's claims."""

from skewcast.pipeline.job import job
from skewcast.reporting.tables import read_csv, read_tables, write_csv
from skewcast.studies.imbalance.analysis.claims import verdicts
from skewcast.studies.imbalance.analysis.paper import compare
from skewcast.studies.imbalance.analysis.results import Results

with job(snakemake):
    results = Results.load(snakemake.input.measures)
    output = snakemake.output
    tables = read_tables(snakemake.input.tables)
    write_csv(output.replication, compare(tables, results.record))
    trends = read_csv(snakemake.input.trends)
    write_csv(output.claims, verdicts(tables, trends, results.measures, results.roles.further))
