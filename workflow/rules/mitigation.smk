# Compare skewcast's mitigation methods with Fairlearn's, by default on four datasets.


# Choose each method's setting on the validation rows, and compare the methods on the test rows.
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


# Plot the one run with the paper's printed settings, unless `mitigation.paper_text` is null.
use rule mitigation_analysis as mitigation_paper_text with:
    output:
        **figure_files("The settings as the paper prints them", "paper_text"),
    log:
        "logs/{study}/paper_text.log",
    params:
        figures=FIGURES,
        code=analysis_code,
        function="paper_text",
