"""Let every method search one draw of one case."""

from skewcast.data.dataset import load_dataset
from skewcast.pipeline.job import job
from skewcast.storage import write_frame
from skewcast.studies.alternatives.experiment import Settings, run_draw
from skewcast.studies.runs import source_of

with job(snakemake):
    data, origin = load_dataset(snakemake.input.dataset)
    rows = run_draw(data, Settings(**snakemake.params), int(snakemake.wildcards.repeat))
    write_frame(snakemake.output.draws, rows, source_of(data, origin))
