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
