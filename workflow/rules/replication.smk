# The first paper's study, with the settings that were fitted to its published tables.


# Compare the plain and the fitted settings with the published numbers, and try each of the two
# fitted choices on its own.
use rule analyse as replication_analysis with:
    output:
        **table_files(
            "The plain reading, and the one fitted to the paper",
            "readings",
            "side_by_side",
            "unexplained",
        ),
        **figure_files("The right panel was fitted to the paper", "agreement"),
        numbers="results/{study}/readings.csv",
    wildcard_constraints:
        study="replication",
