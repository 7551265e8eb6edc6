# The validated config, and the functions that the rules share.

import sys
from pathlib import Path

ROOT = Path(workflow.current_basedir.get_path_or_uri(secret_free=True)).resolve().parents[1]
ENVIRONMENT = str(ROOT / "envs" / "environment.yaml")

if (ROOT / "src" / "skewcast").is_dir():
    sys.path.insert(0, str(ROOT / "src"))  # A checkout runs its own library.

from skewcast import SkewcastError
from skewcast.config.schema import load_config
from skewcast.pipeline import adversarial_plans, imbalance_plans, plans
from skewcast.pipeline.fingerprints import code
from skewcast.pipeline.launcher import lock_folder, share_library_with_jobs
from skewcast.pipeline.plans import STORED


def refusing(function, *arguments):
    """Call a function. If it refuses its input, stop with its message and no traceback."""
    try:
        return function(*arguments)
    except SkewcastError as error:
        sys.exit(f"skewcast: {error}")


share_library_with_jobs()
settings = refusing(load_config, ROOT / "config.yaml", Path("config.yaml"), config)
planner = plans.Planner(settings)
IMBALANCE = settings.resolved_imbalance()
gatherings = {
    "imbalance": refusing(imbalance_plans.imbalance, planner, IMBALANCE),
    "robustness": refusing(imbalance_plans.robustness, planner),
    "adversarial": adversarial_plans.adversarial(planner),
    "mitigation": adversarial_plans.mitigation(planner),
}

drawn = {}
"""Each study's tables and figures, filled in by its rules."""


wildcard_constraints:
    key="[0-9a-f]{12}",
    repeat=r"\d+",
    seed=r"\d+",
    study="|".join(STORED),


def task_inputs(wildcards):
    return planner[wildcards.key].inputs


def task_settings(wildcards):
    return planner[wildcards.key].settings


def stamp(study):
    """Named by the study's settings, so that a change is seen even without Snakemake's records."""
    return plans.STAMP.format(study=study, key=gatherings[study].key)


def study_files(study):
    return [stamp(study), STORED[study], *drawn[study], f"results/{study}/report.html"]


def stored_studies():
    return [study for study, path in STORED.items() if Path(path).exists()]


def only_redrawing():
    return set(workflow.dag_settings.targets) == {"figures"} and bool(stored_studies())


def parts_of(study):
    """The inputs of the rule that stores a study.

    Snakemake takes an existing file as given if its rule has an input that nothing can make. That
    is how `figures` keeps stored results, whatever has happened to the settings or the code.
    """
    return lambda _: ["kept as stored"] if only_redrawing() else gatherings[study].parts


def reported_studies(_):
    if not only_redrawing():
        return settings.studies
    return [study for study in settings.studies if study in stored_studies()] or stored_studies()


def redrawn_files(_):
    """With nothing stored yet, `figures` runs the default studies first."""
    studies = stored_studies() or settings.studies
    pages = [f"results/{study}/report.html" for study in studies]
    return [*(path for study in studies for path in drawn[study]), *pages, "results/report.html"]


def user_file(wildcards):
    """A user's file has its content in the fingerprint, so its age is of no account."""
    inputs = task_inputs(wildcards)
    return {"file": ancient(inputs["file"])} if "file" in inputs else inputs


def captioned(path, caption, category):
    """Mark an output for `snakemake --report`."""
    return report(
        path,
        caption=str(ROOT / "workflow" / "report" / f"{caption}.rst"),
        category=category,
        labels={"result": Path(path).name},
    )


def figure_files(study, names):
    folder = f"results/{study}/figures"
    images = [captioned(f"{folder}/{name}.png", f"{study}/{name}", study) for name in names]
    return [*images, *(f"{folder}/{name}.pdf" for name in names)]


def table_files(study, names):
    """Tables as CSV, then as LaTeX. `names` gives each table's caption."""
    folder = f"results/{study}/tables"
    tables = [captioned(f"{folder}/{n}.csv", f"{study}/{text}", study) for n, text in names.items()]
    return [*tables, *(f"{folder}/{name}.tex" for name in names)]
