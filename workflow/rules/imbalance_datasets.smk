# The grid one dataset at a time: for `imbalance.jobs: per_dataset`, or any dataset by its path.

FOLDER = plans.DATASET_FOLDER
LOGS = FOLDER.replace("results/imbalance/", "logs/")
steps = {
    name: imbalance_plans.dataset_step(planner, IMBALANCE, name)
    for name in imbalance_plans.DATASET_STEPS
}


wildcard_constraints:
    distribution="balance|quasi_balance|one_off|half_high|power_2",
    permutation=r"\d+",
    p=r"0\.\d*[1-9]\d*|[\d.]+e-\d+",


rule mutate:
    """Make one mutated dataset."""
    input:
        **steps["mutate"].inputs,
    output:
        f"{FOLDER}/mutated.parquet",
    log:
        f"{LOGS}/mutate.log",
    conda:
        ENVIRONMENT
    params:
        settings=steps["mutate"].settings,
        key=steps["mutate"].key,
    script:
        "../../scripts/mutate.py"


rule split:
    """Split it into training and test rows."""
    input:
        rules.mutate.output,
        **steps["split"].inputs,
    output:
        f"{FOLDER}/training.parquet",
        f"{FOLDER}/test.parquet",
    log:
        f"{LOGS}/split.log",
    conda:
        ENVIRONMENT
    params:
        settings=steps["split"].settings,
        key=steps["split"].key,
    script:
        "../../scripts/split.py"


rule fit:
    """Train the classifier, and predict."""
    input:
        rules.split.output,
        **steps["fit"].inputs,
    output:
        f"{FOLDER}/model.json",
        f"{FOLDER}/predictions.parquet",
    log:
        f"{LOGS}/fit.log",
    conda:
        ENVIRONMENT
    params:
        settings=steps["fit"].settings,
        key=steps["fit"].key,
    script:
        "../../scripts/fit.py"


rule score:
    """Count its rows by group, target and prediction."""
    input:
        rules.split.output,
        rules.fit.output,
        **steps["score"].inputs,
    output:
        f"{FOLDER}/counts.npz",
        f"{FOLDER}/counts.csv",
    log:
        f"{LOGS}/score.log",
    conda:
        ENVIRONMENT
    params:
        settings=steps["score"].settings,
        key=steps["score"].key,
    script:
        "../../scripts/score.py"
