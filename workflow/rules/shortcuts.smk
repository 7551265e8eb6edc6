# Further names for parts of the imbalance study. Users' scripts may ask for them.


rule measure:
    input:
        rules.balance_and_unfairness.output,
    localrule: True


rule forecast:
    input:
        rules.balance_curves.output,
    localrule: True


rule imbalance_tables:
    input:
        rules.imbalance_claims.output,
    localrule: True


rule imbalance_figures:
    input:
        rules.rq2_spearman.output,
        rules.rq3_differences.output,
        rules.controls.output,
    localrule: True
