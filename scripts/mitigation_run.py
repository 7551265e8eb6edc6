"""Train every method on one split of one mitigation case."""

from skewcast.adversarial.collection import describe
from skewcast.adversarial.mitigation import run_case
from skewcast.data.dataset import load_dataset
from skewcast.pipeline.job import job
from skewcast.storage import write_frame

with job(snakemake):
    data, origin = load_dataset(snakemake.input.dataset)
    counts = run_case(data, snakemake.params.settings, int(snakemake.wildcards.repeat))
    write_frame(snakemake.output[0], counts, describe(data, origin, score_column=None))
