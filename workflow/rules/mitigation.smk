# skewcast's ways to mitigate beside Fairlearn's, on four datasets.


rule mitigation_run:
    """Train every method on one draw of one case, and the quick ones on some more."""
    input:
        dataset=upstream("dataset"),
    output:
        counts="results/cache/mitigation/{key}/repeat_{repeat}.parquet",
    log:
        "logs/mitigation_run/{key}/repeat_{repeat}.log",
    conda:
        str(ROOT / "envs" / "mitigation.yaml")
    params:
        **planned(
            "attributes", "parity_bounds", "min_ratios", "training_rows", "quick_draws", "seed"
        ),
        **planned("adversary_weights", "learning_rate", "schedule", "iterations"),
    message:
        "Comparing mitigations for {params.attributes}, repeat {wildcards.repeat}"
    script:
        "../../scripts/mitigation_run.py"


rule mitigation_tables:
    """Choose each method's setting on validation rows, and compare them on test rows."""
    input:
        counts=stored("mitigation"),
        trigger=redrawn,
    output:
        **table_files("mitigation", "sweep", "comparison", "winners", "differences", "holding"),
        runs="results/mitigation/runs.csv",
        paper_text="results/mitigation/paper_text.csv",
    log:
        "logs/mitigation_tables.log",
    conda:
        ENVIRONMENT
    params:
        code=code("mitigation_tables"),
    script:
        "../../scripts/mitigation_tables.py"


rule mitigation_figures:
    """Draw accuracy against fairness, and the run of the printed settings."""
    input:
        sweep="results/mitigation/tables/sweep.csv",
        paper_text=rules.mitigation_tables.output.paper_text,
        trigger=restyled("mitigation", "tradeoff"),
    output:
        **figure_files("mitigation", "tradeoff", "paper_text"),
    log:
        "logs/mitigation_figures.log",
    conda:
        ENVIRONMENT
    params:
        figures=FIGURES,
        code=code("mitigation_figures"),
    script:
        "../../scripts/mitigation_figures.py"


rule mitigation:
    input:
        stored=STUDIES["mitigation"].stored,
        results=[rules.mitigation_tables.output, rules.mitigation_figures.output],
        report="results/mitigation/report.html",
    localrule: True
    message:
        "Done. Open {input.report}"
