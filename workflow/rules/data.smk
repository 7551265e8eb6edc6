rule fetch:
    """Download a dataset and check its hash. This runs locally, as cluster nodes may be offline."""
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
    """Read a dataset, and encode its columns as numbers."""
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
