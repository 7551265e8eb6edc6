"""Repeat the correlations under the two controls, and score the balance curves as forecasts."""

from skewcast.pipeline.drawing import drawing
from skewcast.pipeline.job import job
from skewcast.reporting.tables import write_csv
from skewcast.studies.imbalance.analysis.balance_curves import curves_table, skill_table
from skewcast.studies.imbalance.analysis.controls import controls
from skewcast.studies.imbalance.analysis.figures import control_correlations
from skewcast.studies.imbalance.analysis.results import Results

with job(snakemake), drawing(snakemake.params.figures) as save:
    results = Results.load(snakemake.input.measures)
    output = snakemake.output
    table = controls(results)
    write_csv(output.table, table)
    seen = "This fixed population overlaps the training rows." * results.population_was_seen
    save(control_correlations(table, results), output.controls, seen or results.caveat)
    write_csv(output.curves, curves_table(results))
    write_csv(output.skill, skill_table(results))
