# The first paper for each of several cases. Its rules serve a case as the study comparison/<name>.


# Set the cases' correlations and findings side by side.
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


# Follow the gaps and the correlations along the values of `comparison.sweep`.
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
