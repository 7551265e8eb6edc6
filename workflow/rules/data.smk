rule compas:
    """Download COMPAS, or read the user's copy. A cluster's nodes may have no network."""
    input:
        unpack(user_file),
    output:
        plans.COMPAS,
    log:
        "logs/compas/{key}.log",
    localrule: True
    conda:
        ENVIRONMENT
    script:
        "../../scripts/compas.py"


rule prepare:
    """Read a dataset and code its columns."""
    input:
        unpack(user_file),
    output:
        plans.DATASET,
    log:
        "logs/prepare/{key}.log",
    conda:
        ENVIRONMENT
    params:
        settings=task_settings,
    script:
        "../../scripts/prepare.py"


rule stamp_study:
    """Mark which settings a study is now for."""
    output:
        plans.STAMP,
    log:
        "logs/stamp_study/{study}/{key}.log",
    localrule: True
    conda:
        ENVIRONMENT
    script:
        "../../scripts/stamp_study.py"
