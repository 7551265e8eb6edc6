"""The Target network and its Reader, which the module `backpropagation` trains.

Activations have the shape (n_units, n_rows). The last column of each layer's matrix is its bias,
which training multiplies by a row of ones in the layer's input. A *stack* is several networks that
are trained on the same batches. Its arrays have an extra first axis, with an entry for each member.
"""

from collections.abc import Sequence
from copy import copy
from itertools import accumulate, pairwise

import numpy as np

from skewcast.adversarial.examples import Array


class Network:
    """A network of ReLU layers. Its outputs are the Target's unit, then the Reader's logits."""

    def __init__(
        self,
        sizes: Sequence[int],
        heads: Sequence[int],
        rng: np.random.Generator,
        *,
        regression: bool,
        adversary_weight: float,
    ) -> None:
        """Initialise the weights at random.

        `sizes` has the number of features, followed by the size of each hidden layer. `heads` has
        the number of groups that each of the Reader's heads tells apart.
        """
        self.regression = regression
        self.heads = [slice(*ends) for ends in pairwise(accumulate(heads, initial=1))]
        self._shapes = [(out, into + 1) for into, out in pairwise([*sizes, 1 + sum(heads)])]
        starts = [rng.uniform(-1, 1, shape) / np.sqrt(shape[1] - 1) for shape in self._shapes]
        self.parameters = np.concatenate([start.ravel() for start in starts], dtype=np.float32)
        """All weights in one flat vector, so that a step of Adam is a single loop."""
        self.reversal = np.array([[1], *[[-adversary_weight]] * sum(heads)], dtype=np.float32)
        """For each output, the factor on its gradient in the hidden layers: 1, or minus lambda."""
        self.trained = np.ones_like(self.reversal)
        """For each output, 1 if its loss counts in training, and otherwise 0."""

    def stacked(
        self, heads_by_member: Sequence[Sequence[int]], adversary_weights: Sequence[float] = ()
    ) -> "Network":
        """Return a stack of copies of this network, each of which trains only the heads listed for
        it.

        `adversary_weights` can give each copy its own lambda.
        """
        stack = copy(self)
        if adversary_weights:
            stack.reversal = np.array([np.full_like(self.reversal, -w) for w in adversary_weights])
            stack.reversal[:, 0] = 1
        stack.parameters = np.tile(self.parameters, (len(heads_by_member), 1))
        stack.trained = np.zeros((len(heads_by_member), *self.trained.shape), self.trained.dtype)
        for trained, heads in zip(stack.trained, heads_by_member, strict=True):
            for outputs in (0, *(self.heads[head] for head in heads)):
                trained[outputs] = 1
        return stack

    def member(self, index: int) -> "Network":
        """Return a copy of one network of a stack."""
        one = copy(self)
        one.parameters = self.parameters[index].copy()
        one.trained = self.trained[index]
        one.reversal = np.broadcast_to(self.reversal, self.trained.shape)[index]
        return one

    def layers(self, vector: Array) -> list[Array]:
        """Return a view of each layer's matrix within a vector laid out like `parameters`."""
        ends = accumulate((rows * columns for rows, columns in self._shapes), initial=0)
        return [
            vector[..., start:end].reshape(*vector.shape[:-1], *shape)
            for (start, end), shape in zip(pairwise(ends), self._shapes, strict=True)
        ]

    def outputs(self, features: Array, dropout: "Dropout | None" = None) -> Array:
        """Return the outputs, of shape (n_outputs, n_rows), for features with a row per person."""
        *hidden, last = self.layers(self.parameters)
        units = features.T
        for weights in hidden:
            units = weights[..., :-1] @ units
            units += weights[..., -1:]
            np.maximum(units, 0, out=units)
            if dropout:
                units *= dropout(units.shape[-2:])
        return np.asarray(last[..., :-1] @ units + last[..., -1:])

    def target_loss(self, output: Array, target: Array) -> Array:
        """Return the Target's mean squared error in a regression, or else its mean log loss."""
        losses = (
            (output - target) ** 2 if self.regression else np.logaddexp(0, output) - output * target
        )
        return np.asarray(losses.mean(axis=-1))


class Dropout:
    """Dropout masks, taken as slices at random positions of one long random strip.

    Drawing every mask anew would take as long as the rest of a training step.
    """

    def __init__(self, rate: float, largest_mask: int, rng: np.random.Generator) -> None:
        self._n_positions = 2**17
        kept = rng.random(self._n_positions + largest_mask, dtype=np.float32) >= rate
        self.strip = kept * np.float32(1 / (1 - rate))
        self._rng = rng
        self._starts: list[int] = []

    def __call__(self, shape: tuple[int, ...]) -> Array:
        (start,) = self.starts(1)
        return self.strip[start : start + shape[0] * shape[1]].reshape(shape)

    def starts(self, count: int) -> list[int]:
        """Return the positions in the strip at which the next `count` masks start."""
        while len(self._starts) < count:
            self._starts += self._rng.integers(self._n_positions, size=512).tolist()[::-1]
        starts, self._starts = self._starts[:count], self._starts[count:]
        return starts
