"""Make the adversarial study's tables and figures, and check the paper's claims."""

from pathlib import Path

from skewcast.pipeline.pages import Analysis
from skewcast.storage.results import read_metadata
from skewcast.studies.ethical_adversaries import figures, tables
from skewcast.studies.ethical_adversaries.claims import verdicts
from skewcast.studies.ethical_adversaries.methods_section import methods
from skewcast.studies.ethical_adversaries.results import Results


def analyse(stored: Path) -> Analysis:
    results = Results.load(stored)
    return Analysis(
        {"table_1": tables.table_1(results), "summary": tables.summary(results)},
        tables.CAPTIONS,
        {
            "figure_2": figures.score_distributions(results),
            "figure_4": figures.utility(results),
            "figure_5": figures.equal_opportunity(results),
            "figure_6": figures.fairness_ratios(results),
            "figure_7": figures.subgroup_ratios(results),
            "figure_8": figures.parity_ratio(results),
            "feeder": figures.feeder_effect(results),
        },
        files={
            "trajectories.parquet": results.trajectories,
            "ratios.parquet": results.ratios(
                results.finest, tables.pairs_of(results, results.finest)
            ),
            "replication.csv": tables.replication(results),
            "claims.csv": verdicts(results),
            "methods.tex": methods(results.counts, read_metadata(stored)),
        },
    )
