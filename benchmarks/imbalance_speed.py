"""CPU time for each dataset of the imbalance grid, beside the usual libraries'. About 3 minutes."""

from timing import cpu_seconds, in_turns  # isort: skip

import imbalance_baseline

from skewcast.data.datasets.preparation import prepare_file
from skewcast.pipeline.config import validate
from skewcast.studies.imbalance.experiment import run_seed
from skewcast.studies.imbalance.grid import mixes
from skewcast.studies.imbalance.mutation.source import build_source, class_neighbors


def main() -> None:
    config = validate()
    settings = config.imbalance.resolved(config.dataset(config.imbalance.dataset))
    design = settings.model_dump()
    credit, _ = prepare_file(config.datasets["credit"])
    frame = credit.to_frame().assign(**{c: credit.column(c) for c in credit.schema.nominal})
    grid = settings.distributions, settings.shares
    datasets = len(mixes(settings.distributions, 4)) * len(settings.shares)

    neighbors = []
    search = cpu_seconds(lambda: neighbors.extend(class_neighbors(credit, "education", 5, "heom")))
    repeats = 10  # skewcast's turn would otherwise be too short to average out the noise.

    def skewcast() -> None:
        for seed in range(repeats):
            run_seed(build_source(credit, design, seed, neighbors), design, seed)

    seconds = in_turns(
        3, skewcast=skewcast, baseline=lambda: imbalance_baseline.run_seed(frame, 0, *grid)
    )
    ours = (seconds["skewcast"] / repeats + search / settings.seeds) / datasets
    theirs = seconds["baseline"] / datasets
    print(f"baseline  {1000 * theirs:6.1f} ms a dataset")
    print(f"skewcast  {1000 * ours:6.1f} ms a dataset, with its share of the neighbour search")
    print(f"ratio     {theirs / ours:6.1f}")


if __name__ == "__main__":
    main()
