# How well `skewcast forecast` holds: skewed samples → forecast, train and test → scores.


# Score the forecasts beside a constant, the balance curve and plain cross-validation.
use rule analyse as backtest_analysis with:
    output:
        **table_files(
            "The forecast's error, coverage and skill",
            *("errors", "skill", "datasets", "transfer"),
        ),
        **figure_files("Forecast gaps against measured ones", "forecasts"),
        methods=METHODS,
    wildcard_constraints:
        study="backtest",
