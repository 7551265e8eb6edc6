# skewcast's search for a less discriminatory model, beside Fairlearn's reductions and reweighing.


rule alternatives_analysis:
    """Set each method's gain beside its loss of AUC, and skewcast's beside each rival's."""
    input:
        **stored("alternatives"),
    output:
        **table_files("alternatives", "Gains in the lowest impact ratio", "gains", "differences"),
        **figure_files("alternatives", "Each method's gain, case by case", "gains"),
    log:
        "logs/alternatives_analysis.log",
    conda:
        ENVIRONMENT
    params:
        **analysed_by("skewcast.studies.alternatives_contest.analysis"),
    script:
        "../../scripts/analyse.py"


RESULTS["alternatives"] = [rules.alternatives_analysis]
