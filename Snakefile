# skewcast: does imbalance forecast unfairness, and what does mitigation buy? See README.md.

from snakemake.utils import min_version

min_version("9.19")


include: "workflow/rules/common.smk"
include: "workflow/rules/data.smk"
# The first paper (Mecati et al. 2023). Every dataset of a grid goes through mutate → split → fit →
# score. The rules in imbalance.smk then answer its research questions from the counts.
include: "workflow/rules/grid.smk"
include: "workflow/rules/studies.smk"


for study in STUDIES:

    include: f"workflow/rules/{study}.smk"


report: "workflow/report/workflow.rst"


onstart:
    drop_default_rate_limit(workflow)


rule all:
    default_target: True
    input:
        [partial(target_files, study) for study in settings.default_studies()],
        "results/report.html",
    localrule: True
    message:
        "Done. Open results/report.html"


rule figures:
    """Redraw every table, figure and page from the stored results, without refitting any model."""
    input:
        redrawn_files,
        "results/report.html",
    localrule: True
    message:
        "Done. Open results/report.html"
