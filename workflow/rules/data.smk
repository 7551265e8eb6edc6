rule fetch:
    """Download a published dataset, and check its hash. A cluster's nodes may have no network."""
    output:
        download="results/cache/downloads/{key}",
    log:
        "logs/fetch/{key}.log",
    localrule: True
    conda:
        ENVIRONMENT
    params:
        sources=sources_with_hash,
    message:
        "Downloading a dataset"
    script:
        "../../scripts/fetch.py"


rule prepare:
    """Read a dataset and code its columns."""
    input:
        download=download,
    output:
        dataset="results/cache/datasets/{key}.npz",
    log:
        "logs/prepare/{key}.log",
    conda:
        ENVIRONMENT
    params:
        definition=planned,
        file=user_file,
    script:
        "../../scripts/prepare.py"
