# skewcast's search for a less discriminatory model, beside Fairlearn's reductions and reweighing.


# Set each method's gain beside its loss of AUC, and skewcast's beside each rival's.
use rule analyse as alternatives_analysis with:
    output:
        **table_files("Gains in the lowest impact ratio", "gains", "differences"),
        **figure_files("Each method's gain, case by case", "gains"),
        methods=METHODS,
    wildcard_constraints:
        study="alternatives",
