# skewcast's ways to mitigate beside Fairlearn's, on four datasets.


rule mitigation_analysis:
    """Choose each method's setting on validation rows, and compare them on test rows."""
    input:
        **stored("mitigation"),
    output:
        **table_files(
            "mitigation",
            "Each method's fairness and accuracy",
            *("sweep", "comparison", "winners", "differences", "holding"),
        ),
        **figure_files("mitigation", "Accuracy against fairness", "tradeoff", "paper_text"),
        runs=expand("results/mitigation/{n}.csv", n=["runs", "paper_text"]),
    log:
        "logs/mitigation_analysis.log",
    conda:
        ENVIRONMENT
    params:
        **analysed_by("skewcast.studies.mitigation_contest.analysis"),
    script:
        "../../scripts/analyse.py"


RESULTS["mitigation"] = [rules.mitigation_analysis]
