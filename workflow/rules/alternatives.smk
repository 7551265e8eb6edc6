# skewcast's search for a less discriminatory model, beside Fairlearn's reductions and reweighing.


rule alternatives_run:
    """Let every method search one draw of one case, and score its choice on the other rows."""
    input:
        dataset=upstream("dataset"),
    output:
        draws="results/cache/alternatives/{key}/repeat_{repeat}.parquet",
    log:
        "logs/alternatives_run/{key}/repeat_{repeat}.log",
    conda:
        str(ROOT / "envs" / "mitigation.yaml")
    params:
        **planned("attributes", "classifier", "share", "favourable"),
        **planned("max_loss", "training_rows", "seed"),
    message:
        "Searching for alternatives by {params.attributes}, repeat {wildcards.repeat}"
    script:
        "../../scripts/alternatives_run.py"


rule alternatives_tables:
    """Set each method's gain beside its loss of AUC, and skewcast's beside each rival's."""
    input:
        draws=stored("alternatives"),
        trigger=restyled("alternatives", "gains"),
    output:
        **table_files("alternatives", "gains", "differences"),
        **figure_files("alternatives", "gains"),
    log:
        "logs/alternatives_tables.log",
    conda:
        ENVIRONMENT
    params:
        figures=FIGURES,
        code=code("alternatives_tables"),
    script:
        "../../scripts/alternatives_tables.py"


rule alternatives:
    input:
        stored=STUDIES["alternatives"].stored,
        results=[rules.alternatives_tables.output],
        report="results/alternatives/report.html",
    localrule: True
    message:
        "Done. Open {input.report}"
