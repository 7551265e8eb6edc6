rule study_report:
    """A page about one study, which is there even if another study fails."""
    input:
        lambda wildcards: drawn[wildcards.study],
    output:
        "results/{study}/report.html",
    log:
        "logs/report_{study}.log",
    localrule: True
    conda:
        ENVIRONMENT
    params:
        studies=lambda wildcards: [wildcards.study],
        code=code("report"),
    message:
        "Writing {output}"
    script:
        "../../scripts/report.py"


rule report:
    """One page about all the studies that the config lists."""
    input:
        lambda wildcards: [path for study in reported_studies(wildcards) for path in drawn[study]],
    output:
        "results/report.html",
    log:
        "logs/report.log",
    localrule: True
    conda:
        ENVIRONMENT
    params:
        studies=reported_studies,
        code=code("report"),
    message:
        "Writing {output}"
    script:
        "../../scripts/report.py"
