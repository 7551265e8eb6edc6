# The first paper, under the reading that was fitted to its published tables.


# Set both readings beside the published numbers, and try each of the two choices alone.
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
