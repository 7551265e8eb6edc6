# How well `skewcast forecast` holds: skewed samples → forecast, train and test → scores.


rule backtest_analysis:
    """Score the forecasts beside a constant, the balance curve and plain cross-validation."""
    input:
        **stored("backtest"),
    output:
        **table_files(
            "backtest",
            "The forecast's error, coverage and skill",
            *("errors", "skill", "datasets", "transfer", "more_rows"),
        ),
        **figure_files("backtest", "Forecast gaps against measured ones", "forecasts"),
    log:
        "logs/backtest_analysis.log",
    conda:
        ENVIRONMENT
    params:
        **analysed_by("skewcast.studies.backtest.analysis"),
    script:
        "../../scripts/analyse.py"


RESULTS["backtest"] = [rules.backtest_analysis]
