# The first paper for each of several cases. Its rules serve a case as the study comparison/<name>.


# Set the cases' correlations and findings side by side.
use rule analyse as comparison_analysis with:
    input:
        **STORED,
        cases=lambda wildcards: results_of(*cases()),
    output:
        **table_files("The cases side by side", "cases", "correlations", "differences", "findings"),
        **figure_files("Each case's correlations", "correlations"),
        methods="results/{study}/methods.tex",
    wildcard_constraints:
        study="comparison",
