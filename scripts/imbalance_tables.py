"""Make the paper's tables, set them beside the published ones, and judge its claims."""

from pathlib import Path

from skewcast.imbalance.analysis import paper_tables, trends
from skewcast.imbalance.captions import table_captions
from skewcast.imbalance.claims import verdicts
from skewcast.imbalance.replication import compare
from skewcast.imbalance.results import Results
from skewcast.pipeline.job import job
from skewcast.reporting.tables import write_csv, write_table

with job(snakemake):
    results, output = Results.load(snakemake.input[0]), snakemake.output
    tables, captions, curves = paper_tables(results), table_captions(results.roles), trends(results)
    for name, table in tables.items():
        write_table(Path(output.tables[0]).with_name(name), table, captions[name])
    write_csv(output.trends, curves)
    write_csv(output.replication, compare(tables, results.record))
    write_csv(output.claims, verdicts(tables, curves))
