# Mecati et al. 2023: grid → counts → measures → tables and figures.

IMBALANCE_TABLES = {
    **{f"table_{n:02}": "regression" for n in (4, 5)},
    **{f"anova_{n:02}": "anova" for n in (4, 5)},
    **{f"table_{n:02}": "correlations" for n in (6, 7, 8, 10, 11, 13)},
    **{f"p_values_{n:02}": "p_values" for n in (6, 7, 8, 10, 11, 13)},
    **{f"table_{n:02}": "differences" for n in (9, 12, 14)},
}


rule neighbors:
    """Find SMOTE's neighbours once for the whole grid."""
    input:
        unpack(task_inputs),
    output:
        plans.NEIGHBORS,
    log:
        "logs/neighbors/{key}.log",
    conda:
        ENVIRONMENT
    params:
        settings=task_settings,
    script:
        "../../scripts/neighbors.py"


rule grid:
    """Mutate, split, fit and score all datasets of one seed."""
    input:
        unpack(task_inputs),
    output:
        plans.SEED_COUNTS,
    log:
        "logs/grid/{key}/seed_{seed}.log",
    conda:
        ENVIRONMENT
    params:
        settings=task_settings,
    message:
        "Fitting the datasets of seed {wildcards.seed}"
    script:
        "../../scripts/grid.py"


rule collect:
    """Store the counts of the whole grid in one file."""
    input:
        parts=parts_of("imbalance"),
        stamp=stamp("imbalance"),
    output:
        counts=STORED["imbalance"],
    log:
        "logs/collect.log",
    conda:
        ENVIRONMENT
    params:
        **gatherings["imbalance"].params,
        config=gatherings["imbalance"].config,
    message:
        "Collecting {output.counts}"
    script:
        "../../scripts/collect.py"


rule measure:
    """Derive balance and unfairness from the counts."""
    input:
        STORED["imbalance"],
    output:
        "results/imbalance/measures.parquet",
    log:
        "logs/measure.log",
    conda:
        ENVIRONMENT
    params:
        code=code("measure"),
    script:
        "../../scripts/measure.py"


rule imbalance_tables:
    """Make Tables 4 to 14, compare them with the paper's, and judge its claims."""
    input:
        rules.measure.output,
    output:
        tables=table_files("imbalance", IMBALANCE_TABLES),
        trends="results/imbalance/trends.csv",
        replication=captioned("results/imbalance/replication.csv", "replication", "imbalance"),
        claims=captioned("results/imbalance/claims.csv", "claims", "imbalance"),
    log:
        "logs/imbalance_tables.log",
    conda:
        ENVIRONMENT
    params:
        code=code("imbalance_tables", "data/published/mecati_2023.csv"),
    message:
        "Making the imbalance study's tables"
    script:
        "../../scripts/imbalance_tables.py"


rule controls:
    """Repeat the correlations under the fair null and on the fixed population."""
    input:
        rules.measure.output,
    output:
        captioned("results/imbalance/controls.csv", "imbalance/controls", "imbalance"),
    log:
        "logs/controls.log",
    conda:
        ENVIRONMENT
    params:
        code=code("controls"),
    script:
        "../../scripts/controls.py"


rule forecast:
    """Learn unfairness from balance, and measure that forecast's skill."""
    input:
        rules.measure.output,
    output:
        curves="results/imbalance/forecast.csv",
        skill=captioned(
            "results/imbalance/forecast_skill.csv", "imbalance/forecast_skill", "imbalance"
        ),
    log:
        "logs/forecast.log",
    conda:
        ENVIRONMENT
    params:
        code=code("forecast"),
    script:
        "../../scripts/forecast.py"


rule imbalance_figures:
    """Draw Figures 1 to 3 and the controls."""
    input:
        measures=rules.measure.output[0],
        trends=rules.imbalance_tables.output.trends,
        controls=rules.controls.output[0],
    output:
        figure_files("imbalance", ["figure_1", "figure_2", "figure_3", "controls"]),
    log:
        "logs/imbalance_figures.log",
    conda:
        ENVIRONMENT
    params:
        code=code("imbalance_figures"),
    message:
        "Drawing the imbalance study's figures"
    script:
        "../../scripts/imbalance_figures.py"


drawn["imbalance"] = [
    *rules.measure.output,
    *rules.imbalance_tables.output,
    *rules.controls.output,
    *rules.forecast.output,
    *rules.imbalance_figures.output,
]


rule imbalance:
    input:
        study_files("imbalance"),
    localrule: True
    message:
        "Done. Open results/imbalance/report.html"
