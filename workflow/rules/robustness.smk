# The imbalance study under other choices. Each variant's grid is made by the rule `grid`.


rule robustness_tables:
    """Analyse every variant, and try the balance curves on the other datasets."""
    input:
        counts=stored("robustness"),
        trigger=redrawn,
    output:
        **table_files("robustness", "variants", "claims", "unexplained", "transfer"),
        verdicts="results/robustness/verdicts.csv",
    log:
        "logs/robustness_tables.log",
    conda:
        ENVIRONMENT
    params:
        code=code("robustness_tables", files=("data/published/mecati_2023.csv",)),
    script:
        "../../scripts/robustness_tables.py"


rule robustness_figures:
    """Draw the specification curve."""
    input:
        counts=stored("robustness"),
        variants="results/robustness/tables/variants.csv",
        trigger=restyled("robustness", "specification_curve"),
    output:
        **figure_files("robustness", "specification_curve"),
    log:
        "logs/robustness_figures.log",
    conda:
        ENVIRONMENT
    params:
        figures=FIGURES,
        code=code("robustness_figures"),
    script:
        "../../scripts/robustness_figures.py"


rule robustness:
    input:
        stored=STUDIES["robustness"].stored,
        results=[rules.robustness_tables.output, rules.robustness_figures.output],
        report="results/robustness/report.html",
    localrule: True
    message:
        "Done. Open {input.report}"
