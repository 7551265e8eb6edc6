# Answer the first paper's three research questions (RQ1 to RQ3) from a grid's counts, and run the
# two controls. Through the wildcard {study}, these rules also serve `replication` and the cases of
# `comparison`.


rule derive_measures:
    """Derive each dataset's balance and unfairness from its counts, and describe the design."""
    input:
        **STORED,
    output:
        **table_files("The study's design", "table_01", "table_02", "table_03"),
        measures="results/{study}/measures.parquet",
        methods=METHODS,
    log:
        "logs/{study}/derive_measures.log",
    conda:
        ENVIRONMENT
    params:
        code=code("derive_measures"),
    script:
        "../../scripts/derive_measures.py"


rule rq1:
    """RQ1: regress the intersection's balance and unfairness on those of its attributes."""
    input:
        measures=rules.derive_measures.output.measures,
    output:
        **table_files("RQ1: regressions", *expand("{t}_0{n}", t=["table", "anova"], n=[4, 5])),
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
        **table_files("RQ2: Spearman correlations", "table_06", "p_values_06"),
        **figure_files("Unfairness against balance, smoothed by LOESS", "figure_1"),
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
    """RQ3: compare the correlations when balance is measured without the target and with it."""
    input:
        measures=rules.derive_measures.output.measures,
    output:
        **table_files(
            "RQ3: correlations without the target and with it",
            *expand("{t}_{n}", t=["table", "p_values"], n=["07", "08", "10", "11", "13"]),
            *("table_09", "table_12", "table_14", "all_attributes"),
        ),
        **figure_files("Balance without the target and with it", "figure_2", "figure_3"),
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
    """Compare the tables with the published ones, and check each of the paper's claims."""
    input:
        measures=rules.derive_measures.output.measures,
        tables=[*rules.rq1.output.tables, *rules.rq2.output.tables, *rules.rq3.output.tables],
        trends=rules.rq2.output.trends,
    output:
        **VERDICTS,
    log:
        "logs/{study}/judge_claims.log",
    conda:
        ENVIRONMENT
    params:
        code=code("judge_claims", files=("data/published/mecati_2023.csv",)),
    script:
        "../../scripts/judge_claims.py"


rule control_correlations:
    """Repeat the correlations under two controls, and measure the skill of the balance curves."""
    input:
        measures=rules.derive_measures.output.measures,
    output:
        **figure_files("Correlations beside their two controls", "controls"),
        table=captioned("controls.csv", "Correlations beside their two controls"),
        curves="results/{study}/forecast.csv",
        skill=captioned("forecast_skill.csv", "The balance curves' skill and coverage"),
    log:
        "logs/{study}/control_correlations.log",
    conda:
        ENVIRONMENT
    params:
        figures=FIGURES,
        code=code("control_correlations"),
    script:
        "../../scripts/control_correlations.py"


FIRST_PAPER = ["derive_measures", "rq1", "rq2", "rq3", "judge_claims", "control_correlations"]

# Define a target for each question, such as rq1_anova, since a rule with wildcards cannot be one.
QUESTIONS = {"rq1_anova": "rq1", "rq2_spearman": "rq2", "rq3_differences": "rq3"}
for study, question in product(["imbalance", "replication"], QUESTIONS):

    rule:
        name:
            f"{study}_{question}".removeprefix("imbalance_")
        input:
            outputs_for(study, QUESTIONS[question]),
        localrule: True
