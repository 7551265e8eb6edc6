# skewcast's ways to mitigate beside Fairlearn's, on four datasets.


# Choose each method's setting on validation rows, and compare them on test rows.
use rule analyse as mitigation_analysis with:
    output:
        **table_files(
            "Each method's fairness and accuracy",
            *("sweep", "comparison", "winners", "differences", "holding"),
            "opportunity",
        ),
        **figure_files("Accuracy against fairness", "tradeoff", "paper_text"),
        runs=["results/{study}/runs.csv", "results/{study}/paper_text.csv"],
    wildcard_constraints:
        study="mitigation",
