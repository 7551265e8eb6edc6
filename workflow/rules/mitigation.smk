# The corrected method beside other ways to mitigate, on three datasets.


rule mitigation_run:
    """Train every method on one split of one case."""
    input:
        unpack(task_inputs),
    output:
        plans.MITIGATION_RUN,
    log:
        "logs/mitigation_run/{key}/repeat_{repeat}.log",
    conda:
        str(ROOT / "envs" / "mitigation.yaml")
    params:
        settings=task_settings,
    message:
        "Comparing mitigations for {params.settings[attributes]}, repeat {wildcards.repeat}"
    script:
        "../../scripts/mitigation_run.py"


rule collect_mitigation:
    """Store the counts of all cases in one file."""
    input:
        parts=parts_of("mitigation"),
        stamp=stamp("mitigation"),
    output:
        counts=STORED["mitigation"],
    log:
        "logs/collect_mitigation.log",
    conda:
        ENVIRONMENT
    params:
        **gatherings["mitigation"].params,
        config=gatherings["mitigation"].config,
    message:
        "Collecting {output.counts}"
    script:
        "../../scripts/collect_runs.py"


rule mitigation_tables:
    """Choose each method's setting on validation rows, and compare them on test rows."""
    input:
        STORED["mitigation"],
    output:
        tables=table_files("mitigation", {n: n for n in ("sweep", "comparison", "winners")}),
        runs="results/mitigation/runs.csv",
        paper_text="results/mitigation/paper_text.csv",
    log:
        "logs/mitigation_tables.log",
    conda:
        ENVIRONMENT
    params:
        code=code("mitigation_tables"),
    message:
        "Making the mitigation study's tables"
    script:
        "../../scripts/mitigation_tables.py"


rule mitigation_figures:
    """Draw accuracy against fairness, and the run of the printed settings."""
    input:
        sweep=rules.mitigation_tables.output.tables[0],
        paper_text=rules.mitigation_tables.output.paper_text,
    output:
        figure_files("mitigation", ["tradeoff", "paper_text"]),
    log:
        "logs/mitigation_figures.log",
    conda:
        ENVIRONMENT
    params:
        code=code("mitigation_figures"),
    message:
        "Drawing the mitigation study's figures"
    script:
        "../../scripts/mitigation_figures.py"


drawn["mitigation"] = [*rules.mitigation_tables.output, *rules.mitigation_figures.output]


rule mitigation:
    input:
        study_files("mitigation"),
    localrule: True
    message:
        "Done. Open results/mitigation/report.html"
