# Regunath and Vandenbussche 2021. The rule `run_repeat` trains the networks.


rule adversarial_analysis:
    """Derive the metrics, make Table 1 and Figures 2 and 4 to 8, and judge the paper's claims."""
    input:
        **stored("adversarial"),
    output:
        **table_files("adversarial", "Subgroups' ratios, and all runs", "table_1", "summary"),
        **figure_files(
            "adversarial",
            "Fairness and accuracy in training",
            *expand("figure_{n}", n=[2, 4, 5, 6, 7, 8]),
            "feeder",
        ),
        **verdict_files("adversarial"),
        metrics=expand("results/adversarial/{n}.parquet", n=["trajectories", "ratios"]),
    log:
        "logs/adversarial_analysis.log",
    conda:
        ENVIRONMENT
    params:
        **analysed_by("skewcast.studies.ethical_adversaries.analysis", "regunath_2021.csv"),
    script:
        "../../scripts/analyse.py"


RESULTS["adversarial"] = [rules.adversarial_analysis]
