# The validated config, and the functions that the rules share.

import gc
import sys
from functools import cache, partial
from itertools import product
from pathlib import Path

ROOT = Path(workflow.current_basedir.get_path_or_uri(secret_free=True)).resolve().parents[1]
ENVIRONMENT = str(ROOT / "envs" / "environment.yaml")

if (ROOT / "src" / "skewcast").is_dir():
    sys.path.insert(0, str(ROOT / "src"))  # A checkout runs its own library.

from skewcast import SkewcastError
from skewcast._utils.yaml_files import load_yaml, read_yaml
from skewcast.pipeline import staleness
from skewcast.pipeline.config import validate
from skewcast.pipeline.fingerprints import code
from skewcast.pipeline.launcher import drop_default_rate_limit, share_library_with_jobs
from skewcast.pipeline.locks import mark_run
from skewcast.pipeline.planning import Job, Planner
from skewcast.pipeline.registry import (
    STUDIES,
    case_key,
    stored_cases,
    stores_optional_part,
    study_named,
)


def exit_on_bad_input(function, *arguments):
    """Call a function. If it refuses its input, stop with its message and no traceback."""
    try:
        return function(*arguments)
    except SkewcastError as error:
        sys.exit(f"skewcast: {error}")


# Keep the garbage collector away from the libraries' objects, which takes a sixth of a dry run.
gc.freeze()
share_library_with_jobs()
if workflow.is_main_process:
    mark_run()
# Snakemake silently accepts a duplicate key, so read each config file again to refuse one.
for path in workflow.overwrite_configfiles:
    exit_on_bad_input(load_yaml, path)
if Path("config.yaml").is_file():
    exit_on_bad_input(read_yaml, "config.yaml")

    configfile: "config.yaml"  # Snakemake skips this in a module that is given a config.


settings = exit_on_bad_input(validate, config)
planner = Planner(settings)
plan_of = partial(exit_on_bad_input, planner.plan)
FIGURES = settings.figures.model_dump()
ANY_STUDY = "|".join([*STUDIES, case_key("[^/]+")])


wildcard_constraints:
    key="[0-9a-f]{12}",
    repeat=r"\d+",
    seed=r"\d+",
    study=f"imbalance|replication|{case_key('[^/]+')}",


def home():
    """Return the folder that holds results/: the working directory, or a module's `prefix`."""
    return Path(str(rules.prepare.output.dataset).rpartition("results/")[0])


def from_home(output):
    """Return a rule's output without the module's prefix, which Snakemake would add again."""
    return str(Path(output).relative_to(home()))


def stored_file(study):
    return home() / study_named(study).stored


# A costly file has a fingerprint, {key}, in its path. The next functions look up the task that the
# planner has registered under that key.


def planned(wildcards):
    return planner[wildcards.key].settings


def output_of(job):
    """Return the path of the file that a planned job makes."""
    maker = getattr(rules, planner[job.key].rule)
    return from_home(maker.output[0]).format(key=job.key, **job.wildcards)


def needed(task, name):
    """Return the file that a task reads as its input `name`, or no file if it needs none."""
    return output_of(Job(task.needs[name], {})) if name in task.needs else []


def upstream(name):
    """Return an input function for the input `name` of the task with the job's key."""
    return lambda wildcards: needed(planner[wildcards.key], name)


# A dataset's key depends on the hash of its file, so moving or touching the file must rerun
# nothing. The unused argument `output` ensures that: Snakemake does not track a param whose
# function takes it.


def user_file(wildcards, output):
    """Return the user's data file. It is a param, since braces in an input would be wildcards."""
    return planner[wildcards.key].file


def download(wildcards):
    source = planned(wildcards)["source"]
    if planner[wildcards.key].file or source["path"]:
        return []
    return ancient(f"results/cache/downloads/{source['sha256'][:12]}")


def sources_with_hash(wildcards, output):
    sources = {name: each.source for name, each in settings.datasets.items() if each.source}
    return {name: s.model_dump() for name, s in sources.items() if s.sha256[:12] == wildcards.key}


# A file with a fixed path records the settings that made it. If they have changed, the input
# `trigger` forces a rerun, even without Snakemake's records. See skewcast.pipeline.staleness.


def trigger(outdated):
    if workflow.is_main_process:
        staleness.make_trigger_newer_than(outdated)
    path = local(str(staleness.TRIGGER))
    return path if outdated else ancient(path)


def study_inputs(wildcards):
    """Return the inputs of `collect_study`, and warn if its stored result will be replaced."""
    plan, result = plan_of(wildcards.study), stored_file(wildcards.study)
    outdated = staleness.outdated_study(result, plan)
    if outdated or not result.exists():
        check(wildcards.study)
        name_changes(wildcards.study, "It is computed anew, which needs the study's data.")
    files = {name: list(map(output_of, jobs)) for name, jobs in plan.inputs.items()}
    files["cases"] = [study_named(case).stored for case in plan.cases]
    return {**files, "trigger": trigger(outdated)}


def step_inputs(step, output):
    """Return the input function of a per-dataset step: the real rows, and its output's trigger."""

    def inputs(wildcards):
        check(wildcards.study)
        task = plan_of(wildcards.study).dataset_steps[step]
        path = Path("results/{study}/datasets/seed_{seed}/{mix}/p_{p}".format(**wildcards), output)
        real_rows = {name: needed(task, name) for name in ("dataset", "neighbors")}
        return {**real_rows, "trigger": trigger(staleness.outdated_file(home() / path, task.key))}

    return unpack(inputs)


def step_params(step):
    def task(wildcards):
        return plan_of(wildcards.study).dataset_steps[step]

    return {
        "settings": lambda wildcards: task(wildcards).settings,
        "fingerprints": lambda w: {**task(w).settings["earlier"], step: task(w).key},
    }


@cache
def check(study):
    if workflow.is_main_process:
        exit_on_bad_input(plan_of(study).check)


@cache
def name_changes(study, consequence):
    """Warn, once, of the settings that have changed since the study's result was stored."""
    if changes := staleness.changed_settings(stored_file(study), plan_of(study)):
        misfit = f"{study_named(study).stored} does not fit the config: {'; '.join(changes)}."
        logger.warning(f"skewcast: {misfit} {consequence}")


# The target `figures` redraws the stored studies as they are, even if the config has changed.


def stored_studies():
    return [study for study in STUDIES if stored_file(study).exists()]


def only_redrawing():
    return set(workflow.dag_settings.targets) == {"figures"} and bool(stored_studies())


def stored_result(wildcards):
    path = study_named(wildcards.study).stored
    return before_update(path) if only_redrawing() else path


@cache
def fired():
    """Renew the trigger, once, so that every rule that takes it as an input runs again."""
    staleness.rewrite_trigger()
    return local(str(staleness.TRIGGER))


# The inputs of a rule that reads a study's stored result. Under the target `figures`, the stored
# result is kept as it is, and the trigger forces the rule to run.
STORED = {
    "stored": stored_result,
    "trigger": lambda _: fired() if only_redrawing() else trigger(None),
}


def cases():
    if only_redrawing():
        return exit_on_bad_input(stored_cases, home())
    return list(plan_of("comparison").cases)


def reported_studies(_):
    if not only_redrawing():
        return settings.default_studies()
    listed = [study for study in settings.default_studies() if study in stored_studies()]
    return listed or stored_studies()


def redrawn_files(wildcards):
    """Return the files that `figures` makes. With nothing stored, it runs the default studies."""
    for study in stored_studies() if only_redrawing() else ():
        name_changes(study, "`figures` refits nothing, so it redraws the study as it was made.")
    studies = stored_studies() or settings.default_studies()
    return [file for study in studies for file in target_files(study, wildcards)]


# The next functions list the files that a study makes.


def outputs_for(study, *names):
    paths = (path for name in names for path in getattr(rules, name).output)
    return [from_home(path).format(study=study) for path in paths]


def has_optional_part(study):
    if not (key := STUDIES[study].optional_part):
        return False
    if only_redrawing():
        return exit_on_bad_input(stores_optional_part, study, stored_file(study))
    return bool(getattr(getattr(settings, study), key))


def results_of(*studies):
    """Return the paths of the studies' tables and figures."""
    files = []
    for study in studies:
        if study in ("imbalance", "replication") or study not in STUDIES:
            files += outputs_for(study, *FIRST_PAPER)
        if study in STUDIES and study != "imbalance":
            files += outputs_for(study, f"{study}_analysis")
            if has_optional_part(study):
                files += outputs_for(study, f"{study}_{STUDIES[study].optional_part}")
    return files


def target_files(study, _):
    studies = [study, *(cases() if study == "comparison" else [])]
    pages = [f"results/{each}/report.html" for each in studies]
    return [*results_of(*studies), *pages, *([] if only_redrawing() else [STUDIES[study].stored])]


def report_code(*studies):
    return code("report", modules=tuple(f"{study_named(each).package}.report" for each in studies))


def analysis_code(wildcards):
    published = ("data/published/mecati_2023.csv", "data/published/regunath_2021.csv")
    return code("analyse", modules=(STUDIES[wildcards.study].analysis,), files=published)


def captioned(name, caption):
    """Return an output in a study's folder, marked for `snakemake --report`."""
    return report(
        f"results/{{study}}/{name}",
        category=lambda wildcards: study_named(wildcards.study).title,
        labels={"result": Path(name).name, "shows": caption},
    )


def figure_files(caption, *names):
    """Return a named PNG output for each figure, and one list of all the other formats' files."""
    images = {name: captioned(f"figures/{name}.png", caption) for name in names}
    others = [f"{name}.{kind}" for name in names for kind in FIGURES["formats"] if kind != "png"]
    return {**images, "other_formats": [f"results/{{study}}/figures/{file}" for file in others]}


def table_files(caption, *names):
    return {
        "tables": [captioned(f"tables/{name}.csv", caption) for name in names],
        "latex": [f"results/{{study}}/tables/{name}.tex" for name in names],
    }


METHODS = "results/{study}/methods.tex"
VERDICTS = {
    "replication": captioned("replication.csv", "Each published number beside ours"),
    "claims": captioned("claims.csv", "The paper's claims, with rules and verdicts"),
}
