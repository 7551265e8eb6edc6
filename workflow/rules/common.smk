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


gc.freeze()  # Walking the libraries' objects for garbage takes a sixth of a dry run.
share_library_with_jobs()
if workflow.is_main_process:
    mark_run()
for path in workflow.overwrite_configfiles:  # Snakemake has passed over a key that stands twice.
    exit_on_bad_input(load_yaml, path)
if Path("config.yaml").is_file():
    exit_on_bad_input(read_yaml, "config.yaml")

    configfile: "config.yaml"  # A module that is given a config skips this.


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
    """The folder that holds results/: this one, or the `prefix` of a module."""
    return Path(str(rules.prepare.output.dataset).rpartition("results/")[0])


def from_home(output):
    """A rule's output without that prefix, which Snakemake adds to any plain path."""
    return str(Path(output).relative_to(home()))


def stored_file(study):
    return home() / study_named(study).stored


# A costly file has a fingerprint, {key}, in its path. These find what the planner has under it.


def planned(wildcards):
    return planner[wildcards.key].settings


def output_of(job):
    maker = getattr(rules, planner[job.key].rule)
    return from_home(maker.output[0]).format(key=job.key, **job.wildcards)


def needed(task, name):
    """The file that a task reads as its input `name`, if it needs one."""
    return output_of(Job(task.needs[name], {})) if name in task.needs else []


def upstream(name):
    return lambda wildcards: needed(planner[wildcards.key], name)


# A dataset's key follows the hash of its file, so that file's age and place are of no account.
# Snakemake does not track a param whose function takes `output`.


def user_file(wildcards, output):
    """A param, since Snakemake reads braces in an input's path as wildcards."""
    return planner[wildcards.key].file


def download(wildcards):
    source = planned(wildcards)["source"]
    if planner[wildcards.key].file or source["path"]:
        return []
    return ancient(f"results/cache/downloads/{source['sha256'][:12]}")


def sources_with_hash(wildcards, output):
    sources = {name: each.source for name, each in settings.datasets.items() if each.source}
    return {name: s.model_dump() for name, s in sources.items() if s.sha256[:12] == wildcards.key}


# A file with a fixed path records what it was made with. The input `trigger` has it made anew if
# that has changed, even without Snakemake's records.


def trigger(outdated):
    if workflow.is_main_process:
        staleness.make_trigger_newer_than(outdated)
    path = local(str(staleness.TRIGGER))
    return path if outdated else ancient(path)


def study_inputs(wildcards):
    plan, result = plan_of(wildcards.study), stored_file(wildcards.study)
    outdated = staleness.outdated_study(result, plan)
    if outdated or not result.exists():
        check(wildcards.study)
        name_changes(wildcards.study, "It is computed anew, which needs the study's data.")
    files = {name: list(map(output_of, jobs)) for name, jobs in plan.inputs.items()}
    files["cases"] = [study_named(case).stored for case in plan.cases]
    return {**files, "trigger": trigger(outdated)}


def step_inputs(step, output):
    """The real rows, and the trigger of the file that a step makes for one dataset."""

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
    if changes := staleness.changed_settings(stored_file(study), plan_of(study)):
        misfit = f"{study_named(study).stored} does not fit the config: {'; '.join(changes)}."
        logger.warning(f"skewcast: {misfit} {consequence}")


# The target `figures` redraws the stored studies as they are, whatever has changed since.


def stored_studies():
    return [study for study in STUDIES if stored_file(study).exists()]


def only_redrawing():
    return set(workflow.dag_settings.targets) == {"figures"} and bool(stored_studies())


def stored_result(wildcards):
    path = study_named(wildcards.study).stored
    return before_update(path) if only_redrawing() else path


@cache
def fired():
    staleness.rewrite_trigger()
    return local(str(staleness.TRIGGER))


# The inputs of a rule that reads a study's result. `figures` keeps that, and fires the rule.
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
    """With nothing stored yet, `figures` runs the default studies first."""
    for study in stored_studies() if only_redrawing() else ():
        name_changes(study, "`figures` refits nothing, so it redraws the study as it was made.")
    studies = stored_studies() or settings.default_studies()
    return [file for study in studies for file in target_files(study, wildcards)]


# What a study makes.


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
    """Their tables and figures."""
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
    """An output in a study's folder, marked for `snakemake --report`."""
    return report(
        f"results/{{study}}/{name}",
        category=lambda wildcards: study_named(wildcards.study).title,
        labels={"result": Path(name).name, "shows": caption},
    )


def figure_files(caption, *names):
    """Each as PNG under its own name, and all in the other formats."""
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
