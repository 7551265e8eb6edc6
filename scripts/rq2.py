"""RQ2: correlate the intersection's balance with its unfairness, and draw the LOESS curves."""

from skewcast.pipeline.drawing import drawing
from skewcast.pipeline.job import job
from skewcast.reporting.tables import write_csv, write_tables
from skewcast.studies.imbalance.analysis import figures, rq2
from skewcast.studies.imbalance.analysis.results import Results

with job(snakemake), drawing(snakemake.params.figures) as save:
    results = Results.load(snakemake.input.measures)
    output = snakemake.output
    write_tables(output.tables, rq2.tables(results), results.captions, scope=results.scope)
    trends = rq2.trends(results)
    write_csv(output.trends, trends)
    save(figures.unfairness_trends(trends, results), output.figure_1, results.caveat)
