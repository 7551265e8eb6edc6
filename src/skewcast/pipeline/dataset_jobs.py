"""From the path of a `per_dataset` job to the files that it works on."""

from pathlib import Path
from typing import Any

from skewcast.errors import SkewcastError
from skewcast.imbalance.dataset_files import DatasetFiles
from skewcast.imbalance.grid import Identity, Mix, mixes
from skewcast.pipeline.grid_jobs import load_source


def dataset_files(snakemake: Any) -> DatasetFiles:
    source, design = load_source(snakemake)
    path = snakemake.wildcards
    mix = Mix(path.distribution, int(path.permutation))
    if mix not in (known := mixes([mix.distribution], len(source.sides[0].classes))):
        raise SkewcastError(f"{mix.distribution} has the permutations 0 to {len(known) - 1}.")
    fingerprints = {
        **snakemake.params.settings["fingerprints"],
        snakemake.rule: snakemake.params.key,
    }
    identity = Identity(int(path.seed), *mix, float(path.p))
    return DatasetFiles(Path(snakemake.output[0]).parent, identity, source, design, fingerprints)
