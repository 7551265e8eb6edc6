# The representation study. It trains with a group at several shares of the training rows, measures
# the harm to the group, and tests the forecasts and the remedies.


use rule analyse as representation_analysis with:
    output:
        **table_files(
            "The harm, what forecasts it, and what each remedy does",
            *("harm", "decisions", "groups", "changes"),
            *("forecasts", "indexes", "intervals", "remedies"),
        ),
        **figure_files(
            "The harm, its forecast and its remedies", "decisions", "harm", "indexes", "remedies"
        ),
        methods=METHODS,
    wildcard_constraints:
        study="representation",
