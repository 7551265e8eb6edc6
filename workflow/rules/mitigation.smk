# skewcast's ways to mitigate beside Fairlearn's, on four datasets.


# Choose each method's setting on validation rows, and compare them on test rows.
use rule analyse as mitigation_analysis with:
    output:
        **table_files(
            "Each method's fairness and accuracy",
            *("sweep", "comparison", "winners", "differences", "holding"),
            "opportunity",
        ),
        **figure_files("Accuracy against fairness", "tradeoff", "tradeoff_with_group"),
        runs=["results/{study}/runs.csv", "results/{study}/paper_text.csv"],
        methods=METHODS,
    wildcard_constraints:
        study="mitigation",


# Draw the one run of `mitigation.paper_text`, unless that is null.
use rule mitigation_analysis as mitigation_paper_text with:
    output:
        **figure_files("The settings as the paper prints them", "paper_text"),
    log:
        "logs/{study}/paper_text.log",
    params:
        figures=FIGURES,
        code=analysis_code,
        function="paper_text",
