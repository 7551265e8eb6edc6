# The imbalance study under other choices. Each variant's grid is made by the rule `grid`.


rule collect_variants:
    """Store the counts of all variants in one file."""
    input:
        parts=parts_of("robustness"),
        stamp=stamp("robustness"),
    output:
        counts=STORED["robustness"],
    log:
        "logs/collect_variants.log",
    conda:
        ENVIRONMENT
    params:
        **gatherings["robustness"].params,
        config=gatherings["robustness"].config,
    message:
        "Collecting {output.counts}"
    script:
        "../../scripts/collect_variants.py"


rule robustness_tables:
    """Analyse every variant, and try the forecast on the other datasets."""
    input:
        STORED["robustness"],
    output:
        tables=table_files(
            "robustness", {n: n for n in ("variants", "claims", "unexplained", "transfer")}
        ),
        verdicts="results/robustness/verdicts.csv",
    log:
        "logs/robustness_tables.log",
    conda:
        ENVIRONMENT
    params:
        code=code("robustness_tables", "data/published/mecati_2023.csv"),
    message:
        "Analysing the variants"
    script:
        "../../scripts/robustness_tables.py"


rule robustness_figures:
    """Draw the specification curve."""
    input:
        counts=STORED["robustness"],
        variants=rules.robustness_tables.output.tables[0],
    output:
        figure_files("robustness", ["specification_curve"]),
    log:
        "logs/robustness_figures.log",
    conda:
        ENVIRONMENT
    params:
        code=code("robustness_figures"),
    script:
        "../../scripts/robustness_figures.py"


drawn["robustness"] = [*rules.robustness_tables.output, *rules.robustness_figures.output]


rule robustness:
    input:
        study_files("robustness"),
    localrule: True
    message:
        "Done. Open results/robustness/report.html"
