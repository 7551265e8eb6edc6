"""The outer loop of the method, which trains on each of the Feeder's training sets in turn."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from math import prod
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from skewcast._utils.randomness import stream
from skewcast.adversarial.examples import Array, Examples
from skewcast.adversarial.network import Network
from skewcast.adversarial.presets import Method
from skewcast.adversarial.training import dropout_for, heads_for, new_network, train
from skewcast.measures.counts import confusion_counts

_DIVERGED = 10
"""A model has diverged if its validation loss is over this many times that of a constant guess."""


class Checkpoint(NamedTuple):
    """The model as it is after one round of training."""

    network: Network
    method: Method
    training_rows: int
    diverged: bool

    def predict(self, features: Array, rng: np.random.Generator | None = None) -> NDArray[np.bool_]:
        """Return a mask of the positive predictions.

        `rng` draws the dropout masks, for the presets that leave dropout on when scoring.
        """
        dropout = None
        if rng and self.method.dropout_when_scoring:
            dropout = dropout_for(self.method, len(features), rng)
        with np.errstate(all="ignore"):
            return np.asarray(
                self.network.outputs(features, dropout)[0]
                > (self.method.high_above or self.method.cut)
            )


def stacked_rounds(
    training_sets: Iterable[Examples],
    validation: Examples,
    method: Method,
    seed: tuple[int, int],
    optimized: Sequence[Sequence[int]],
    adversary_weights: Sequence[float] = (),
) -> Iterator[list[Checkpoint]]:
    """Train several networks side by side, and yield their checkpoints after each training set.

    `optimized` has, for each network, the indices of the attributes that its Reader predicts. A
    network with no attributes has no Reader. `adversary_weights` can give each network its own
    lambda. `seed` is the study's seed and the number of the repeat.
    """
    same = method.same_draws_every_round
    rng = stream("network", seed[0]) if same else stream("network", *seed)
    own_heads = [heads_for(attributes, method) if attributes else [] for attributes in optimized]
    heads = list(dict.fromkeys(chain(*own_heads)))
    stack = new_network(validation, method, rng, heads).stacked(
        [list(map(heads.index, own)) for own in own_heads], adversary_weights
    )
    for iteration, training in enumerate(training_sets):
        rng = stream("training", seed[0]) if same else stream("training", *seed, iteration)
        train(stack, training, validation, method, rng, heads)
        yield [
            Checkpoint(each, method, len(training), _has_diverged(each, training, validation))
            for each in map(stack.member, range(len(optimized)))
        ]


def confusion(examples: Examples, predicted: NDArray[np.bool_]) -> NDArray[Any]:
    """Return the weighted confusion counts of each group."""
    return confusion_counts(
        examples.intersection, prod(examples.levels), examples.target, predicted, examples.weights
    )


def _has_diverged(network: Network, training: Examples, validation: Examples) -> bool:
    guess = training.target.mean() if network.regression else 0.0
    constant = network.target_loss(np.full(len(validation), guess), validation.target)
    with np.errstate(all="ignore"):
        loss = network.target_loss(network.outputs(validation.features)[0], validation.target)
    return not (np.isfinite(network.parameters).all() and loss <= _DIVERGED * constant)
