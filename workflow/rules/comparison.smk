# Run the first paper's study on several cases. Each case is the study comparison/<name>, and uses
# the rules in imbalance.smk.


# Show the cases' correlations and findings side by side.
use rule analyse as comparison_analysis with:
    input:
        **STORED,
        cases=lambda wildcards: results_of(*cases()),
    output:
        **table_files("The cases side by side", "cases", "correlations", "differences", "findings"),
        **figure_files("Each case's correlations", "correlations"),
        methods=METHODS,
    wildcard_constraints:
        study="comparison",


# Show how the gaps and the correlations change over the values of `comparison.sweep`.
use rule comparison_analysis as comparison_sweep with:
    output:
        **table_files("Gaps and correlations at each swept value", "sweep"),
        **figure_files("Gaps and correlations against the swept value", "sweep"),
    log:
        "logs/{study}/sweep.log",
    params:
        figures=FIGURES,
        code=analysis_code,
        function="sweep",
