"""Find each row's nearest neighbours in its class, once for the whole grid."""

from skewcast.data.dataset import load_dataset
from skewcast.imbalance.source import class_neighbors
from skewcast.pipeline.job import job
from skewcast.storage import write_arrays

with job(snakemake):
    data, _ = load_dataset(snakemake.input.dataset)
    neighbors = class_neighbors(data, **snakemake.params.settings)
    write_arrays(snakemake.output[0], {f"class_{i}": rows for i, rows in enumerate(neighbors)})
