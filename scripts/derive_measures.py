"""Compute balance and unfairness from the stored counts, and tabulate the study's design."""

from skewcast.pipeline.job import job
from skewcast.reporting.tables import write_tables
from skewcast.storage.files import write_text
from skewcast.storage.results import read_arrays, write_frame
from skewcast.studies.imbalance.analysis.design_tables import tables
from skewcast.studies.imbalance.analysis.methods_section import methods_of_cases
from skewcast.studies.imbalance.analysis.results import Results, balance_and_unfairness
from skewcast.studies.imbalance.counts import counts_in

with job(snakemake):
    stored, record = read_arrays(snakemake.input.stored)
    results = Results(balance_and_unfairness(counts_in(stored), record, stored), record)
    write_frame(snakemake.output.measures, results.measures, record)
    write_tables(snakemake.output.tables, tables(results), results.captions, scope=results.scope)
    write_text(snakemake.output.methods, methods_of_cases({"": results}))
