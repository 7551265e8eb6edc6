# Repeat the imbalance study with other settings. The rule `grid` makes each variant's counts.


# Analyse every variant, and try the balance curves on the other datasets.
use rule analyse as robustness_analysis with:
    output:
        **table_files(
            "The study under other choices", "variants", "claims", "unexplained", "transfer"
        ),
        **figure_files("Each variant's correlation", "specification_curve"),
        verdicts="results/{study}/verdicts.csv",
        methods=METHODS,
    wildcard_constraints:
        study="robustness",
