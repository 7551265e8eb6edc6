"""Find each row's nearest neighbours within its category, once for all of a grid's SMOTE runs."""

from skewcast.data.datasets.dataset import load_dataset
from skewcast.pipeline.job import job
from skewcast.storage.results import write_arrays
from skewcast.studies.imbalance.mutation.source import class_neighbors

with job(snakemake):
    data, _ = load_dataset(snakemake.input.dataset)
    neighbors = class_neighbors(data, **snakemake.params.settings)
    by_class = {f"class_{code}": rows for code, rows in enumerate(neighbors)}
    write_arrays(snakemake.output.neighbors, by_class)
