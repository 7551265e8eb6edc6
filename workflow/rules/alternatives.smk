# Compare the search for a less discriminatory model with Fairlearn's reductions and reweighing.


# Tabulate each method's gain in fairness and loss of AUC, and skewcast's lead over each rival.
use rule analyse as alternatives_analysis with:
    output:
        **table_files("Gains in the lowest impact ratio", "gains", "differences"),
        **figure_files("Each method's gain, case by case", "gains"),
        methods=METHODS,
    wildcard_constraints:
        study="alternatives",
