# From a grid's counts to the first paper's three research questions, and our controls. These rules
# also serve `replication` and the cases of `comparison`, through their wildcard {study}.


rule derive_measures:
    """Derive each dataset's balance and unfairness from its counts."""
    input:
        **stored("{study}"),
    output:
        measures="results/{study}/measures.parquet",
    log:
        "logs/{study}/derive_measures.log",
    conda:
        ENVIRONMENT
    params:
        code=code("derive_measures"),
    script:
        "../../scripts/derive_measures.py"


rule design_tables:
    """Tables 1 to 3: what is measured, on which data, and by which formulas."""
    input:
        measures=rules.derive_measures.output.measures,
    output:
        **table_files("{study}", "The study's design", "table_01", "table_02", "table_03"),
    log:
        "logs/{study}/design_tables.log",
    conda:
        ENVIRONMENT
    params:
        code=code("design_tables"),
    script:
        "../../scripts/design_tables.py"


rule rq1:
    """RQ1: regress the intersection's balance and unfairness on its attributes'."""
    input:
        measures=rules.derive_measures.output.measures,
    output:
        **table_files(
            "{study}", "RQ1: regressions", *expand("{t}_0{n}", t=["table", "anova"], n=[4, 5])
        ),
    log:
        "logs/{study}/rq1.log",
    conda:
        ENVIRONMENT
    params:
        code=code("rq1"),
    script:
        "../../scripts/rq1.py"


rule rq2:
    """RQ2: correlate the intersection's balance with unfairness, and draw the LOESS curves."""
    input:
        measures=rules.derive_measures.output.measures,
    output:
        **table_files("{study}", "RQ2: Spearman correlations", "table_06", "p_values_06"),
        **figure_files("{study}", "Unfairness against balance, smoothed by LOESS", "figure_1"),
        trends="results/{study}/trends.csv",
    log:
        "logs/{study}/rq2.log",
    conda:
        ENVIRONMENT
    params:
        figures=FIGURES,
        code=code("rq2"),
    script:
        "../../scripts/rq2.py"


rule rq3:
    """RQ3: compare the correlations without the target and with it."""
    input:
        measures=rules.derive_measures.output.measures,
    output:
        **table_files(
            "{study}",
            "RQ3: correlations without the target and with it",
            *expand("{t}_{n}", t=["table", "p_values"], n=["07", "08", "10", "11", "13"]),
            *("table_09", "table_12", "table_14", "all_attributes"),
        ),
        **figure_files("{study}", "Balance without the target and with it", "figure_2", "figure_3"),
    log:
        "logs/{study}/rq3.log",
    conda:
        ENVIRONMENT
    params:
        figures=FIGURES,
        code=code("rq3"),
    script:
        "../../scripts/rq3.py"


rule judge_claims:
    """Set the tables beside the published ones, and judge the paper's claims."""
    input:
        measures=rules.derive_measures.output.measures,
        tables=[*rules.rq1.output.tables, *rules.rq2.output.tables, *rules.rq3.output.tables],
        trends=rules.rq2.output.trends,
    output:
        **verdict_files("{study}"),
    log:
        "logs/{study}/judge_claims.log",
    conda:
        ENVIRONMENT
    params:
        code=code("judge_claims", files=("data/published/mecati_2023.csv",)),
    script:
        "../../scripts/judge_claims.py"


rule control_correlations:
    """Repeat the correlations under the fair null and on the fixed population."""
    input:
        measures=rules.derive_measures.output.measures,
    output:
        **figure_files("{study}", "Correlations beside their two controls", "controls"),
        table=captioned("{study}", "controls.csv", "Correlations beside their two controls"),
    log:
        "logs/{study}/control_correlations.log",
    conda:
        ENVIRONMENT
    params:
        figures=FIGURES,
        code=code("control_correlations"),
    script:
        "../../scripts/control_correlations.py"


rule learn_curves:
    """Learn unfairness from balance, and measure that forecast's skill."""
    input:
        measures=rules.derive_measures.output.measures,
    output:
        curves="results/{study}/forecast.csv",
        skill=captioned("{study}", "forecast_skill.csv", "The balance curves' skill and coverage"),
    log:
        "logs/{study}/learn_curves.log",
    conda:
        ENVIRONMENT
    params:
        code=code("learn_curves"),
    script:
        "../../scripts/learn_curves.py"


RESULTS["imbalance"] = [
    rules.derive_measures,
    rules.design_tables,
    rules.rq1,
    rules.rq2,
    rules.rq3,
    rules.judge_claims,
    rules.control_correlations,
    rules.learn_curves,
]

# Targets for one question, such as rq1_anova. A rule with wildcards cannot be a target.
QUESTIONS = {"rq1_anova": rules.rq1, "rq2_spearman": rules.rq2, "rq3_differences": rules.rq3}
for study, question in product(["imbalance", "replication"], QUESTIONS):

    rule:
        name:
            f"{study}_{question}".removeprefix("imbalance_")
        input:
            outputs_for(study, QUESTIONS[question]),
        localrule: True
