# The first paper for each of several cases. Its rules serve a case as the study comparison/<name>.


rule comparison_analysis:
    """Set the cases' correlations and findings side by side."""
    input:
        **stored("comparison"),
        cases=lambda wildcards: results_of(*cases()),
    output:
        **table_files("comparison", "The cases side by side", "cases", "correlations", "findings"),
        **figure_files("comparison", "Each case's correlations", "correlations"),
    log:
        "logs/comparison_analysis.log",
    conda:
        ENVIRONMENT
    params:
        **analysed_by("skewcast.studies.comparison.analysis"),
    script:
        "../../scripts/analyse.py"


RESULTS["comparison"] = [rules.comparison_analysis]
