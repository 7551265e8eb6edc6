# The experiment of Mecati et al. 2023. A grid has a dataset for each seed, distribution of
# categories and share, and each dataset goes through mutate → split → fit → score. The four rules
# of those names handle one dataset at a time, and write files that you can inspect. The rule
# `grid`, which is the default, runs the same code on a whole seed without those files.

# With `keep_files: false`, a file is deleted once it has been used. Later steps have a higher
# priority, so that only a few datasets are on the disk at a time.
passing = str if settings.imbalance.keep_files else temp


wildcard_constraints:
    mix=r"[\w-]+_[0-9]+",
    p=r"0\.\d*[1-9]\d*|[\d.]+e-\d+",


rule mutate:
    """Resample the real rows into one mutated dataset."""
    input:
        step_inputs("mutate", "mutated.parquet"),
    output:
        mutated=passing("results/{study}/datasets/seed_{seed}/{mix}/p_{p}/mutated.parquet"),
    log:
        "logs/{study}/datasets/seed_{seed}/{mix}/p_{p}/mutate.log",
    conda:
        ENVIRONMENT
    params:
        **step_params("mutate"),
    script:
        "../../scripts/mutate.py"


rule split:
    """Split a mutated dataset into training and test rows."""
    input:
        rules.mutate.output,
        step_inputs("split", "test.parquet"),
    output:
        training=passing("results/{study}/datasets/seed_{seed}/{mix}/p_{p}/training.parquet"),
        test=passing("results/{study}/datasets/seed_{seed}/{mix}/p_{p}/test.parquet"),
    log:
        "logs/{study}/datasets/seed_{seed}/{mix}/p_{p}/split.log",
    priority: 1
    conda:
        ENVIRONMENT
    params:
        **step_params("split"),
    script:
        "../../scripts/split.py"


rule fit:
    """Train the classifier on one mutated dataset, and save its predictions."""
    input:
        rules.split.output,
        step_inputs("fit", "predictions.parquet"),
    output:
        model=passing("results/{study}/datasets/seed_{seed}/{mix}/p_{p}/model.json"),
        predictions=passing("results/{study}/datasets/seed_{seed}/{mix}/p_{p}/predictions.parquet"),
    log:
        "logs/{study}/datasets/seed_{seed}/{mix}/p_{p}/fit.log",
    priority: 2
    conda:
        ENVIRONMENT
    params:
        **step_params("fit"),
    script:
        "../../scripts/fit.py"


rule score:
    """Count one dataset's rows by group, target and prediction."""
    input:
        rules.split.output,
        rules.fit.output,
        step_inputs("score", "counts.npz"),
    output:
        counts="results/{study}/datasets/seed_{seed}/{mix}/p_{p}/counts.npz",
        table="results/{study}/datasets/seed_{seed}/{mix}/p_{p}/counts.csv",
    log:
        "logs/{study}/datasets/seed_{seed}/{mix}/p_{p}/score.log",
    priority: 3
    conda:
        ENVIRONMENT
    params:
        **step_params("score"),
    script:
        "../../scripts/score.py"


rule grid:
    """Mutate, split, fit and score all datasets of one seed."""
    input:
        dataset=upstream("dataset"),
        neighbors=upstream("neighbors"),
    output:
        counts="results/cache/counts/{key}/seed_{seed}.npz",
    log:
        "logs/grid/{key}/seed_{seed}.log",
    conda:
        ENVIRONMENT
    params:
        settings=planned,
    message:
        "Fitting the datasets of seed {wildcards.seed}"
    script:
        "../../scripts/grid.py"


rule neighbors:
    """Find SMOTE's neighbours once for the whole grid."""
    input:
        dataset=upstream("dataset"),
    output:
        neighbors="results/cache/neighbors/{key}.npz",
    log:
        "logs/neighbors/{key}.log",
    conda:
        ENVIRONMENT
    params:
        settings=planned,
    script:
        "../../scripts/neighbors.py"
