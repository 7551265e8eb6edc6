"""A script that writes, as JSON, the files that each target needs and would make anew.

It plans them all in one process, since starting Snakemake for each would take minutes.
"""

import json
import sys
from pathlib import Path

from snakemake.api import SnakemakeApi
from snakemake.settings.types import DAGSettings, OutputSettings, Quietness, ResourceSettings

from skewcast._utils.bundled import workflow_root


def loaded(api, *targets):
    workflow = api.workflow(ResourceSettings(cores=1), snakefile=workflow_root() / "Snakefile")
    workflow.dag(DAGSettings(targets=set(targets)))
    return workflow._workflow


def jobs_of(target):
    with SnakemakeApi(OutputSettings(quiet={Quietness.ALL})) as api:
        workflow = loaded(api, target)
        workflow._prepare_dag(forceall=False, ignore_incomplete=False, lock_warn_only=True)
        workflow._build_dag()
        return {
            "makes": sorted({str(file) for job in workflow.dag.jobs for file in job.output}),
            "remakes": sorted({str(f) for job in workflow.dag.needrun_jobs() for f in job.output}),
        }


if __name__ == "__main__":
    output, *files = sys.argv[1:]
    with SnakemakeApi(OutputSettings(quiet={Quietness.ALL})) as api:
        rules = [rule.name for rule in loaded(api).rules if not rule.has_wildcards()]
    Path(output).write_text(json.dumps({target: jobs_of(target) for target in rules + files}))
