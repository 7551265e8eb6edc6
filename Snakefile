# skewcast: does imbalance forecast unfairness, and what does mitigation buy? See README.md.

from snakemake.utils import min_version

min_version("9.13")


include: "workflow/rules/common.smk"
include: "workflow/rules/data.smk"
include: "workflow/rules/imbalance.smk"
include: "workflow/rules/imbalance_datasets.smk"
include: "workflow/rules/robustness.smk"
include: "workflow/rules/adversarial.smk"
include: "workflow/rules/mitigation.smk"
include: "workflow/rules/reports.smk"


report: "workflow/report/workflow.rst"


onstart:
    refusing(lock_folder, Path.cwd())


rule all:
    default_target: True
    input:
        [study_files(study) for study in settings.studies],
        "results/report.html",
    localrule: True
    message:
        "Done. Open results/report.html"


rule figures:
    """Redraw every table, figure and page from the stored results. Refits nothing."""
    input:
        redrawn_files,
    localrule: True
    message:
        "Done. Open results/report.html"
