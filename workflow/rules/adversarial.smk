# Regunath and Vandenbussche 2021: training runs → counts → metrics, tables and figures.


rule adversarial_run:
    """Train one repeat of one experiment, with or without the Feeder."""
    input:
        unpack(task_inputs),
    output:
        plans.ADVERSARIAL_RUN,
    log:
        "logs/adversarial_run/{key}/repeat_{repeat}.log",
    conda:
        ENVIRONMENT
    params:
        settings=task_settings,
    message:
        "Training ethical adversaries, repeat {wildcards.repeat}"
    script:
        "../../scripts/adversarial_run.py"


rule collect_runs:
    """Store the counts of all runs in one file."""
    input:
        parts=parts_of("adversarial"),
        stamp=stamp("adversarial"),
    output:
        counts=STORED["adversarial"],
    log:
        "logs/collect_runs.log",
    conda:
        ENVIRONMENT
    params:
        **gatherings["adversarial"].params,
        config=gatherings["adversarial"].config,
    message:
        "Collecting {output.counts}"
    script:
        "../../scripts/collect_runs.py"


rule adversarial_tables:
    """Derive the metrics and Table 1, and judge the paper's claims."""
    input:
        STORED["adversarial"],
    output:
        tables=table_files("adversarial", {"table_1": "table_1", "summary": "summary"}),
        trajectories="results/adversarial/trajectories.parquet",
        ratios="results/adversarial/ratios.parquet",
        replication=captioned("results/adversarial/replication.csv", "replication", "adversarial"),
        claims=captioned("results/adversarial/claims.csv", "claims", "adversarial"),
    log:
        "logs/adversarial_tables.log",
    conda:
        ENVIRONMENT
    params:
        code=code("adversarial_tables", "data/published/regunath_2021.csv"),
    message:
        "Making the adversarial study's tables"
    script:
        "../../scripts/adversarial_tables.py"


rule adversarial_figures:
    """Draw Figures 2 and 4 to 8, and the Feeder's effect."""
    input:
        STORED["adversarial"],
    output:
        figure_files("adversarial", [*(f"figure_{n}" for n in (2, 4, 5, 6, 7, 8)), "feeder"]),
    log:
        "logs/adversarial_figures.log",
    conda:
        ENVIRONMENT
    params:
        code=code("adversarial_figures"),
    message:
        "Drawing the adversarial study's figures"
    script:
        "../../scripts/adversarial_figures.py"


drawn["adversarial"] = [*rules.adversarial_tables.output, *rules.adversarial_figures.output]


rule adversarial:
    input:
        study_files("adversarial"),
    localrule: True
    message:
        "Done. Open results/adversarial/report.html"
