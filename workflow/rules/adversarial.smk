# The study of Regunath and Vandenbussche 2021. The rule `run_repeat` trains its networks.


# Compute the metrics, make Table 1 and Figures 2 and 4 to 8, and check the paper's claims.
use rule analyse as adversarial_analysis with:
    output:
        **table_files("Subgroups' ratios, and all runs", "table_1", "summary"),
        **figure_files(
            "Fairness and accuracy in training",
            *expand("figure_{n}", n=[2, 4, 5, 6, 7, 8]),
            "feeder",
        ),
        **VERDICTS,
        metrics=["results/{study}/trajectories.parquet", "results/{study}/ratios.parquet"],
        methods=METHODS,
    wildcard_constraints:
        study="adversarial",
