# From the grid's counts to the paper's three research questions, and our controls.


rule balance_and_unfairness:
    """Derive each dataset's balance and unfairness from its counts."""
    input:
        counts=stored("imbalance"),
    output:
        measures="results/imbalance/measures.parquet",
    log:
        "logs/balance_and_unfairness.log",
    conda:
        ENVIRONMENT
    params:
        code=code("balance_and_unfairness"),
    script:
        "../../scripts/balance_and_unfairness.py"


rule rq1_anova:
    """RQ1: regress the intersection's balance and unfairness on its attributes'."""
    input:
        measures=rules.balance_and_unfairness.output.measures,
    output:
        **table_files(
            "imbalance", regression=["table_04", "table_05"], anova=["anova_04", "anova_05"]
        ),
    log:
        "logs/rq1_anova.log",
    conda:
        ENVIRONMENT
    params:
        code=code("rq1_anova"),
    script:
        "../../scripts/rq1_anova.py"


rule rq2_spearman:
    """RQ2: correlate the intersection's balance with unfairness, and draw the LOESS curves."""
    input:
        measures=rules.balance_and_unfairness.output.measures,
    output:
        **table_files("imbalance", correlations=["table_06"], p_values=["p_values_06"]),
        **figure_files("imbalance", "figure_1"),
        trends="results/imbalance/trends.csv",
    log:
        "logs/rq2_spearman.log",
    conda:
        ENVIRONMENT
    params:
        code=code("rq2_spearman"),
    script:
        "../../scripts/rq2_spearman.py"


rule rq3_differences:
    """RQ3: compare the correlations without the target and with it."""
    input:
        measures=rules.balance_and_unfairness.output.measures,
    output:
        **table_files(
            "imbalance",
            correlations=expand("table_{n}", n=["07", "08", "10", "11", "13"]),
            p_values=expand("p_values_{n}", n=["07", "08", "10", "11", "13"]),
            differences=["table_09", "table_12", "table_14"],
        ),
        **figure_files("imbalance", "figure_2", "figure_3"),
    log:
        "logs/rq3_differences.log",
    conda:
        ENVIRONMENT
    params:
        code=code("rq3_differences"),
    script:
        "../../scripts/rq3_differences.py"


rule imbalance_claims:
    """Set the tables beside the published ones, and judge the paper's claims."""
    input:
        measures=rules.balance_and_unfairness.output.measures,
        tables=[
            *rules.rq1_anova.output.tables,
            *rules.rq2_spearman.output.tables,
            *rules.rq3_differences.output.tables,
        ],
        trends=rules.rq2_spearman.output.trends,
    output:
        replication=captioned("results/imbalance/replication.csv", "replication", "imbalance"),
        claims=captioned("results/imbalance/claims.csv", "claims", "imbalance"),
    log:
        "logs/imbalance_claims.log",
    conda:
        ENVIRONMENT
    params:
        code=code("imbalance_claims", files=("data/published/mecati_2023.csv",)),
    script:
        "../../scripts/imbalance_claims.py"


rule controls:
    """Repeat the correlations under the fair null and on the fixed population."""
    input:
        measures=rules.balance_and_unfairness.output.measures,
    output:
        **figure_files("imbalance", "controls"),
        table=captioned("results/imbalance/controls.csv", "imbalance/controls", "imbalance"),
    log:
        "logs/controls.log",
    conda:
        ENVIRONMENT
    params:
        code=code("controls"),
    script:
        "../../scripts/controls.py"


rule balance_curves:
    """Learn unfairness from balance, and measure that forecast's skill."""
    input:
        measures=rules.balance_and_unfairness.output.measures,
    output:
        curves="results/imbalance/forecast.csv",
        skill=captioned(
            "results/imbalance/forecast_skill.csv", "imbalance/forecast_skill", "imbalance"
        ),
    log:
        "logs/balance_curves.log",
    conda:
        ENVIRONMENT
    params:
        code=code("balance_curves"),
    script:
        "../../scripts/balance_curves.py"
