"""RQ3: compare the correlations when balance is measured without the target and with it."""

from skewcast.pipeline.drawing import drawing
from skewcast.pipeline.job import job
from skewcast.reporting.tables import write_tables
from skewcast.studies.imbalance.analysis import figures, rq3
from skewcast.studies.imbalance.analysis.results import Results

with job(snakemake), drawing(snakemake.params.figures) as save:
    results = Results.load(snakemake.input.measures)
    output = snakemake.output
    tables = rq3.tables(results)
    write_tables(output.tables, tables, results.captions, scope=results.scope)
    save(figures.balance_with_target(results), output.figure_2, results.caveat)
    correlations = figures.correlations_with_target(tables["all_attributes"], results)
    save(correlations, output.figure_3, results.caveat)
