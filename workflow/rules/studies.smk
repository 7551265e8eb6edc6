# The rules that all studies share. They run the repeats, store one result, analyse it and write a
# page. Each study also gets a target with its name.


rule run_repeat:
    """Run one repeat of a study's experiment, on one case."""
    input:
        dataset=upstream("dataset"),
    output:
        rows="results/cache/repeats/{key}/repeat_{repeat}.parquet",
    log:
        "logs/run_repeat/{key}/repeat_{repeat}.log",
    conda:
        lambda wildcards: str(ROOT / "envs" / f"{planner[wildcards.key].environment}.yaml")
    params:
        task=planned,
    message:
        "Running repeat {wildcards.repeat} of {params.task[experiment]}"
    script:
        "../../scripts/run_repeat.py"


rule collect_study:
    """Store the results of all of a study's jobs in one file."""
    input:
        unpack(study_inputs),
    output:
        stored="results/{study}/{file}",
    log:
        "logs/{study}/collect_{file}.log",
    wildcard_constraints:
        study=ANY_STUDY,
        file="|".join(sorted({Path(study.stored).name for study in STUDIES.values()})),
    conda:
        ENVIRONMENT
    params:
        collector=lambda wildcards: plan_of(wildcards.study).collector,
        study=lambda wildcards: plan_of(wildcards.study).params,
        plan=lambda wildcards: plan_of(wildcards.study).key,
    message:
        "Collecting {output.stored}"
    script:
        "../../scripts/collect.py"


rule analyse:
    """Make a study's tables and figures. Each study inherits this rule and names the outputs."""
    input:
        **STORED,
    log:
        "logs/{study}/analyse.log",
    conda:
        ENVIRONMENT
    params:
        figures=FIGURES,
        code=analysis_code,
        function="analyse",
    script:
        "../../scripts/analyse.py"


rule study_report:
    """Write one study's own page, so that it exists even if another study fails."""
    input:
        lambda wildcards: results_of(wildcards.study),
    output:
        page=captioned("report.html", "The findings, with every caption in full"),
        findings="results/{study}/findings.txt",
        style="results/{study}/figures.json",  # `skewcast pack` reads this file.
    log:
        "logs/{study}/report.log",
    wildcard_constraints:
        study=ANY_STUDY,
    localrule: True
    conda:
        ENVIRONMENT
    params:
        studies=lambda wildcards: [wildcards.study],
        home=str(home()),
        figures=FIGURES,
        code=lambda wildcards: report_code(wildcards.study),
    message:
        "Writing {output.page}"
    script:
        "../../scripts/report.py"


# Write the combined page about all the studies that the config lists.
use rule study_report as report with:
    input:
        lambda wildcards: results_of(*reported_studies(wildcards)),
    output:
        page="results/report.html",
    log:
        "logs/report.log",
    params:
        studies=reported_studies,
        home=str(home()),
        code=lambda wildcards: report_code(*reported_studies(wildcards)),


for study in STUDIES:

    rule:
        name:
            study
        input:
            partial(target_files, study),
        localrule: True
        message:
            f"Done. Open results/{study}/report.html"
