# The validated config, and the functions that the rules share.

import gc
import re
import sys
from functools import cache
from pathlib import Path
from pkgutil import resolve_name

ROOT = Path(workflow.current_basedir.get_path_or_uri(secret_free=True)).resolve().parents[1]
ENVIRONMENT = str(ROOT / "envs" / "environment.yaml")

if (ROOT / "src" / "skewcast").is_dir():
    sys.path.insert(0, str(ROOT / "src"))  # A checkout runs its own library.

from skewcast import SkewcastError
from skewcast.pipeline import staleness
from skewcast.pipeline.launcher import drop_default_rate_limit, share_library_with_jobs
from skewcast.pipeline.locks import claim_folder
from skewcast.pipeline.progress import announce_jobs
from skewcast.studies.config import load_config
from skewcast.studies.fingerprints import code, fingerprint
from skewcast.studies.imbalance import grid
from skewcast.studies.planning import Job, Planner
from skewcast.studies.registry import STUDIES, case_key, stored_cases, study_named
from skewcast.yaml_files import load_yaml


def exit_on_bad_input(function, *arguments):
    """Call a function. If it refuses its input, stop with its message and no traceback."""
    try:
        return function(*arguments)
    except SkewcastError as error:
        sys.exit(f"skewcast: {error}")


gc.freeze()  # Walking the libraries' objects for garbage takes a sixth of a dry run.
share_library_with_jobs()
for path in workflow.overwrite_configfiles:  # Snakemake has passed over a key that stands twice.
    exit_on_bad_input(load_yaml, path)
settings = exit_on_bad_input(load_config, ROOT / "config.yaml", Path("config.yaml"), config)
planner = Planner(settings)
PLANS = {key: exit_on_bad_input(resolve_name(each.plan), planner) for key, each in STUDIES.items()}
FIGURES = settings.figures.model_dump()
PLANS |= PLANS["comparison"].cases
FIRST_PAPER = [study for study, plan in PLANS.items() if plan.dataset_steps]
ANY_CASE = case_key("[^/]+")  # `figures` also redraws one that the config no longer lists.


wildcard_constraints:
    key="[0-9a-f]{12}",
    repeat=r"\d+",
    seed=r"\d+",
    study="|".join([*(study for study in FIRST_PAPER if study in STUDIES), ANY_CASE]),


def home():
    """The folder that holds results/: this one, or the `prefix` of a module."""
    return Path(str(rules.prepare.output.dataset).rpartition("results/")[0])


def from_home(output):
    """A rule's output without that prefix, which Snakemake adds to any plain path."""
    return str(Path(output).relative_to(home()))


def stored_file(study):
    return home() / study_named(study).stored


def plan_of(study):
    if study not in PLANS:
        sys.exit(f"skewcast: {study} is not among the config's comparison.cases.")
    return PLANS[study]


# A costly file has a fingerprint, {key}, in its path. These find what the planner has under it.


def planned(*names):
    """Params with these names."""
    return {name: lambda wildcards, n=name: planner[wildcards.key].settings[n] for name in names}


def output_of(job):
    maker = getattr(rules, planner[job.key].rule)
    return from_home(maker.output[0]).format(key=job.key, **job.wildcards)


def needed(task, name):
    """The file that a task reads as its input `name`, if it needs one."""
    return output_of(Job(task.needs[name], {})) if name in task.needs else []


def upstream(name):
    return lambda wildcards: needed(planner[wildcards.key], name)


def user_file(wildcards, output):
    """A param, since Snakemake reads braces in an input's path as wildcards.

    The file's content is in the fingerprint, so its age and its place are of no account. Snakemake
    does not track a param whose function takes `output`.
    """
    return planner[wildcards.key].file


# A file with a fixed path records what it was made with. The input `trigger` has it made anew if
# that has changed, even without Snakemake's records.


def trigger(outdated):
    if workflow.is_main_process:
        staleness.make_trigger_newer_than(outdated)
    path = local(str(staleness.TRIGGER))
    return path if outdated else ancient(path)


def redrawn(_):
    """The trigger of a rule that reads a stored result. `figures` always fires it."""
    if not only_redrawing():
        return trigger(None)
    fire_once()
    return local(str(staleness.TRIGGER))


@cache
def fire_once():
    staleness.rewrite_trigger()


def restyled(study, figure):
    """The same for a rule that draws. It also fires if `figure` was drawn with other settings."""

    def input_file(wildcards):
        if only_redrawing():
            return redrawn(wildcards)
        png = stored_file(study.format(**wildcards)).parent / "figures" / f"{figure}.png"
        return trigger(staleness.outdated_figure(png, fingerprint(FIGURES)))

    return input_file


def study_inputs(wildcards):
    plan = PLANS[wildcards.study]
    result = stored_file(wildcards.study)
    outdated = staleness.outdated_study(result, plan)
    if not only_redrawing():
        check_imports()
        if plan.refusal and (outdated or not result.exists()):
            sys.exit(f"skewcast: {plan.refusal}")
        if wildcards.study not in STUDIES and workflow.is_main_process:
            exit_on_bad_input(staleness.check_case_has_data, wildcards.study, result, plan)
        if not plan.cases:
            name_changes(wildcards.study, "It is computed anew, which needs the study's data.")
    files = {name: list(map(output_of, jobs)) for name, jobs in plan.inputs.items()}
    files["cases"] = [study_named(case).stored for case in plan.cases]
    return {**files, "trigger": trigger(outdated)}


def step_inputs(step, output):
    """The real rows, and the trigger of the file that a step makes for one dataset."""

    def inputs(wildcards):
        check_imports()
        task = plan_of(wildcards.study).dataset_steps[step]
        path = Path("results/{study}/datasets/seed_{seed}/{mix}/p_{p}".format(**wildcards), output)
        real_rows = {name: needed(task, name) for name in ("dataset", "neighbors")}
        return {**real_rows, "trigger": trigger(staleness.outdated_file(home() / path, task.key))}

    return unpack(inputs)


def step_params(step, *names):
    def fingerprints(wildcards):
        task = PLANS[wildcards.study].dataset_steps[step]
        return {**task.settings["earlier"], step: task.key}

    def setting(name):
        return lambda wildcards: PLANS[wildcards.study].dataset_steps[step].settings[name]

    return {"fingerprints": fingerprints, **{name: setting(name) for name in names}}


@cache
def check_imports():
    if workflow.is_main_process:
        exit_on_bad_input(settings.check_imports)


@cache
def name_changes(study, consequence):
    if changes := staleness.changed_settings(stored_file(study), PLANS[study]):
        misfit = f"{study_named(study).stored} does not fit the config: {'; '.join(changes)}."
        logger.warning(f"skewcast: {misfit} {consequence}")


# The target `figures` redraws the stored studies as they are, whatever has changed since.


def stored_studies():
    return [study for study in STUDIES if stored_file(study).exists()]


def only_redrawing():
    return set(workflow.dag_settings.targets) == {"figures"} and bool(stored_studies())


def stored(study="{study}"):
    """A study's counts, as an input. `before_update` keeps Snakemake from making them anew."""

    def input_file(wildcards):
        key = study.format(**wildcards)
        if only_redrawing():
            return before_update(study_named(key).stored)
        if workflow.is_main_process:
            plan_of(key)
        return study_named(key).stored

    return input_file


def cases():
    if only_redrawing():
        return exit_on_bad_input(stored_cases, home())
    return list(PLANS["comparison"].cases)


def reported_studies(_):
    if not only_redrawing():
        return settings.default_studies()
    return [
        study for study in settings.default_studies() if study in stored_studies()
    ] or stored_studies()


def results_of(*studies):
    """The tables and figures that each study's target lists."""
    files = []
    for study in studies:
        is_case = study not in STUDIES
        files += outputs_for(study, *ANALYSIS) if is_case else getattr(rules, study).input.results
    return files


def files_of(*studies):
    return [*results_of(*studies), *(f"results/{study}/report.html" for study in studies)]


def redrawn_files(_):
    """With nothing stored yet, `figures` runs the default studies first."""
    studies = stored_studies() or settings.default_studies()
    studies += cases() if "comparison" in studies else []
    for study in filter(PLANS.get, studies) if only_redrawing() else ():
        name_changes(study, "`figures` refits nothing, so it redraws the study as it was made.")
    return [*files_of(*studies), "results/report.html"]


def report_code(*studies):
    return code("report", modules=tuple(study_named(study).report for study in studies))


# Outputs.


def captioned(study, name, caption):
    """An output in a study's folder, marked for `snakemake --report`."""
    path = f"results/{study}/{name}"
    return report(
        path,
        caption=str(ROOT / "workflow" / "report" / f"{caption}.rst"),
        category=lambda wildcards: study_named(study.format(**wildcards)).title,
        labels={"result": Path(path).name},
    )


def figure_files(study, *names):
    """Outputs for figures: each as PNG under its own name, and all in the other formats."""
    images = {
        name: captioned(study, f"figures/{name}.png", f"{captions_of(study)}/{name}")
        for name in names
    }
    others = [suffix for suffix in FIGURES["formats"] if suffix != "png"]
    files = [f"results/{study}/figures/{name}.{suffix}" for name in names for suffix in others]
    return {**images, "other_formats": files}


def table_files(study, *names, **names_by_caption):
    """Outputs for tables: `tables` as CSV, and `latex`. A caption may serve several."""
    captions = {name: name for name in names}
    captions |= {name: text for text, several in names_by_caption.items() for name in several}
    tables = [
        captioned(study, f"tables/{name}.csv", f"{captions_of(study)}/{caption}")
        for name, caption in captions.items()
    ]
    return {"tables": tables, "latex": [f"results/{study}/tables/{name}.tex" for name in captions]}


def captions_of(study):
    """The folder under workflow/report/."""
    return "imbalance" if study == "{study}" else study


def outputs_for(study, *some_rules):
    """Of rules that have the study as their wildcard."""
    return [from_home(path).format(study=study) for each in some_rules for path in each.output]
