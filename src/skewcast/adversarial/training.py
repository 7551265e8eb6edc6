"""One round of training: Adam on shuffled batches, with a learning rate that falls on a plateau."""

from collections.abc import Callable, Sequence
from math import ceil, inf, log, prod

import numpy as np

from skewcast.adversarial.backpropagation import Objective, in_batches, train_epoch
from skewcast.adversarial.examples import Array, Examples
from skewcast.adversarial.network import Dropout, Network
from skewcast.adversarial.presets import Method

Heads = Sequence[tuple[int, ...]]
"""For each of the Reader's heads, the indices of the attributes whose intersection it predicts."""

_MIN_RATE_FACTOR = 2e-4
"""Training ends once the learning rate falls below this share of its initial value.

A step then moves a weight by only about a millionth.
"""


def heads_for(attributes: Sequence[int], method: Method) -> Heads:
    """Return a head for each attribute or one for their intersection, as the method says."""
    return [(each,) for each in attributes] if method.head_per_attribute else [tuple(attributes)]


def new_network(
    examples: Examples, method: Method, rng: np.random.Generator, heads: Heads = ()
) -> Network:
    network = Network(
        [examples.features.shape[1], *method.hidden],
        [prod(examples.by(head).levels) for head in heads],
        rng,
        regression=method.high_above is not None,
        adversary_weight=method.adversary_weight,
    )
    network.layers(network.parameters)[-1][0, -1] += method.start
    return network


def train(
    network: Network,
    examples: Examples,
    validation: Examples,
    method: Method,
    rng: np.random.Generator,
    heads: Heads = (),
) -> None:
    """Train a network or a stack in place. The optimiser and the learning rates start afresh."""
    size = min(method.batch_size, len(examples))
    if method.scheduler_sees_last_batch:
        validation = validation[(len(validation) - 1) // method.batch_size * method.batch_size :]
    dropout = dropout_for(method, max(size, len(validation)), rng)
    watched_loss = _validation_loss(network, validation, heads, method, dropout)
    table = _table_of(examples, heads)
    members = network.parameters.reshape(-1, network.parameters.shape[-1])
    moments = np.zeros((len(members), 2, members.shape[1]), members.dtype)
    objectives = objectives_of(network)
    plateaus = [Plateau(method.learning_rate) for _ in members]
    strip = dropout.strip if dropout else np.ones(size * max(method.hidden), np.float32)
    mask_starts = np.zeros((ceil(len(examples) / size), len(method.hidden)), np.intp)

    for epoch in range(method.epochs):
        batches = in_batches(table, rng.permutation(len(examples)), size)
        if dropout:
            mask_starts = np.reshape(dropout.starts(mask_starts.size), mask_starts.shape)
        for index, plateau in enumerate(plateaus):
            if plateau.rate >= _MIN_RATE_FACTOR * method.learning_rate:
                member = members[index], moments[index], objectives[index]
                schedule = plateau.rate, method.beta_2, epoch * len(mask_starts)
                train_epoch(*member, batches, size, strip, mask_starts, *schedule)
        with np.errstate(all="ignore"):  # The caller detects and reports a run that overflows.
            losses = watched_loss().ravel().tolist()
        for plateau, loss in zip(plateaus, losses, strict=True):
            plateau.observe(loss)
        if max(plateau.rate for plateau in plateaus) < _MIN_RATE_FACTOR * method.learning_rate:
            break


def objectives_of(network: Network) -> list[Objective]:
    """Return the objective of each member of a stack, or a list of one for a single network."""
    shapes = np.array([layer.shape[-2:] for layer in network.layers(network.parameters)], np.intp)
    trained = network.trained.reshape(-1, shapes[-1, 0])
    reversals = np.broadcast_to(network.reversal[..., 0], trained.shape)
    spans = np.array([(head.start, head.stop) for head in network.heads], np.intp).reshape(-1, 2)
    return [
        Objective(shapes, spans[used[spans[:, 0]] > 0], reversal.copy(), network.regression)
        for used, reversal in zip(trained, reversals, strict=True)
    ]


def dropout_for(method: Method, n_rows: int, rng: np.random.Generator) -> Dropout | None:
    return Dropout(method.dropout, n_rows * max(method.hidden), rng) if method.dropout else None


class Plateau:
    """A schedule that lowers the learning rate when the loss stops falling.

    The rate is divided by 10 after more than 10 epochs without a 30% fall in the loss. The next 5
    epochs are a cooldown, and are not counted.
    """

    def __init__(self, rate: float) -> None:
        self.rate = rate
        self._best = inf
        self._stalled = 0
        self._cooldown = 0

    def observe(self, loss: float) -> None:
        if loss < 0.7 * self._best:
            self._best = loss
            self._stalled = 0
        else:
            self._stalled += 1
        if self._cooldown:
            self._cooldown -= 1
            self._stalled = 0
        if self._stalled > 10:
            self.rate /= 10
            self._cooldown = 5
            self._stalled = 0


def _table_of(examples: Examples, heads: Heads) -> Array:
    """Return the table that `in_batches` takes. A head's desired output is the one-hot group."""
    seen = [examples.by(head) for head in heads]
    one_hot = [each.intersection[:, None] == np.arange(prod(each.levels)) for each in seen]
    ones = np.ones(len(examples))
    weights = ones if examples.weights is None else examples.weights
    columns = [examples.features, ones, examples.target, *one_hot, weights]
    return np.ascontiguousarray(np.column_stack(columns).T, np.float32)


def _validation_loss(
    network: Network, validation: Examples, heads: Heads, method: Method, dropout: Dropout | None
) -> Callable[[], Array]:
    """Return a function that computes the validation loss that the learning rate follows."""
    features = np.asfortranarray(validation.features)
    rows = np.arange(len(validation))
    classes = [validation.by(head).intersection for head in heads]

    def watched_loss() -> Array:
        output = network.outputs(features, dropout if method.dropout_when_scoring else None)
        loss = network.target_loss(output[..., 0, :], validation.target)
        if method.scheduler_sees_last_batch:
            # The authors' code swaps the arguments of the Reader's cross-entropy here: the one-hot
            # class serves as the logits, and the Reader's guess as the class.
            for head, actual in zip(network.heads, classes, strict=True):
                logits = output[..., head, :]
                right = (logits[..., actual, rows] == logits.max(axis=-2)).mean(axis=-1)
                swapped = log(np.e + head.stop - head.start - 1) - right
                loss = loss + swapped * network.trained[..., head.start, 0]
        return loss

    return watched_loss
