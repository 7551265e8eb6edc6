"""Store the results of a study's jobs in one file, with a record of how they were made."""

from pkgutil import resolve_name

from skewcast.pipeline.job import job, software_of, tell
from skewcast.storage.results import write_stored
from skewcast.storage.sharing import shareable

with job(snakemake):
    params = snakemake.params.study
    contents, record, warnings = resolve_name(snakemake.params.collector)(snakemake.input, params)
    tell(warnings)
    record["config"] = params["config"]
    record["plan"] = snakemake.params.plan
    record["versions"] = record.get("versions") or software_of(snakemake.input.parts)
    write_stored(snakemake.output.stored, contents, shareable(record))
