# Test `skewcast forecast` on skewed samples: forecast the gaps, train a model, and measure them.


# Compare the forecasts' errors with those of a constant, the balance curve and cross-validation.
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
