# What every study has: one stored result, and a page.


rule collect_study:
    """Store the results of all of a study's jobs in one file."""
    input:
        unpack(study_inputs),
    output:
        stored="results/{study}/{file}",
    log:
        "logs/{study}/collect_{file}.log",
    wildcard_constraints:
        study="|".join(map(re.escape, PLANS)),
        file="|".join(sorted({Path(study.stored).name for study in STUDIES.values()})),
    conda:
        ENVIRONMENT
    params:
        collector=lambda wildcards: PLANS[wildcards.study].collector,
        study=lambda wildcards: PLANS[wildcards.study].params,
        plan=lambda wildcards: PLANS[wildcards.study].key,
    message:
        "Collecting {output.stored}"
    script:
        "../../scripts/collect.py"


rule study_report:
    """A page about one study, which is there even if another study fails."""
    input:
        lambda wildcards: results_of(wildcards.study),
    output:
        page="results/{study}/report.html",
        findings="results/{study}/findings.txt",
        style="results/{study}/figures.json",  # For `pack`.
    log:
        "logs/{study}/report.log",
    wildcard_constraints:
        study="|".join([*STUDIES, ANY_CASE]),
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


rule report:
    """One page about all the studies that the config lists."""
    input:
        lambda wildcards: results_of(*reported_studies(wildcards)),
        trigger=lambda wildcards: trigger(
            staleness.outdated_page(home() / "results/report.html", reported_studies(wildcards))
        ),
    output:
        page="results/report.html",
    log:
        "logs/report.log",
    localrule: True
    conda:
        ENVIRONMENT
    params:
        studies=reported_studies,
        home=str(home()),
        code=lambda wildcards: report_code(*reported_studies(wildcards)),
    message:
        "Writing {output.page}"
    script:
        "../../scripts/report.py"
