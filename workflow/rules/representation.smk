# What a small share costs a group: real rows at each share → harm, forecasts and remedies.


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
