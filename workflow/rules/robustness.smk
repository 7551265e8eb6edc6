# The imbalance study under other choices. Each variant's grid is made by the rule `grid`.


rule robustness_analysis:
    """Analyse every variant, and try the balance curves on the other datasets."""
    input:
        **stored("robustness"),
    output:
        **table_files(
            "robustness",
            "The study under other choices",
            *("variants", "claims", "unexplained", "transfer"),
        ),
        **figure_files("robustness", "Each variant's correlation", "specification_curve"),
        verdicts="results/robustness/verdicts.csv",
    log:
        "logs/robustness_analysis.log",
    conda:
        ENVIRONMENT
    params:
        **analysed_by("skewcast.studies.robustness.analysis", "mecati_2023.csv"),
    script:
        "../../scripts/analyse.py"


RESULTS["robustness"] = [rules.robustness_analysis]
