# The first paper, under the reading that was fitted to its published tables.


rule readings:
    """Set both readings beside the published numbers, and try each of the two choices alone."""
    input:
        **stored("replication"),
    output:
        **table_files(
            "replication",
            "The plain reading, and the one fitted to the paper",
            *("readings", "side_by_side", "unexplained"),
        ),
        **figure_files("replication", "The right panel was fitted to the paper", "agreement"),
        numbers="results/replication/readings.csv",
    log:
        "logs/readings.log",
    conda:
        ENVIRONMENT
    params:
        **analysed_by("skewcast.studies.replication.analysis", "mecati_2023.csv"),
    script:
        "../../scripts/analyse.py"


RESULTS["replication"] = [rules.readings, *RESULTS["imbalance"]]
