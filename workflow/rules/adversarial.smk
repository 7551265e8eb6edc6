# Regunath and Vandenbussche 2021: training runs → counts → metrics, tables and figures.


rule adversarial_run:
    """Train one repeat of one experiment, with or without the Feeder."""
    input:
        dataset=upstream("dataset"),
    output:
        counts="results/cache/adversarial/{key}/repeat_{repeat}.parquet",
    log:
        "logs/adversarial_run/{key}/repeat_{repeat}.log",
    conda:
        ENVIRONMENT
    params:
        **planned("preset", "risk_score", "optimize", "adversary_weight", "seed"),
        **planned("schedule", "iterations", "feeder", "tune_surrogate"),
    message:
        "Training ethical adversaries, repeat {wildcards.repeat}"
    script:
        "../../scripts/adversarial_run.py"


rule adversarial_tables:
    """Derive the metrics and Table 1, and judge the paper's claims."""
    input:
        counts=stored("adversarial"),
        trigger=redrawn,
    output:
        **table_files("adversarial", "table_1", "summary"),
        trajectories="results/adversarial/trajectories.parquet",
        ratios="results/adversarial/ratios.parquet",
        replication=captioned("adversarial", "replication.csv", "replication"),
        claims=captioned("adversarial", "claims.csv", "claims"),
    log:
        "logs/adversarial_tables.log",
    conda:
        ENVIRONMENT
    params:
        code=code("adversarial_tables", files=("data/published/regunath_2021.csv",)),
    script:
        "../../scripts/adversarial_tables.py"


rule adversarial_figures:
    """Draw Figures 2 and 4 to 8, and the Feeder's effect."""
    input:
        counts=stored("adversarial"),
        trigger=restyled("adversarial", "feeder"),
    output:
        **figure_files("adversarial", *expand("figure_{n}", n=[2, 4, 5, 6, 7, 8]), "feeder"),
    log:
        "logs/adversarial_figures.log",
    conda:
        ENVIRONMENT
    params:
        figures=FIGURES,
        code=code("adversarial_figures"),
    script:
        "../../scripts/adversarial_figures.py"


rule adversarial:
    input:
        stored=STUDIES["adversarial"].stored,
        results=[rules.adversarial_tables.output, rules.adversarial_figures.output],
        report="results/adversarial/report.html",
    localrule: True
    message:
        "Done. Open {input.report}"
