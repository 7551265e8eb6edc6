"""Backpropagation and Adam for one network, compiled with Numba.

The network is so small that most of the time would otherwise go on the overhead of calls to NumPy
or to a framework. `benchmarks/` compares this code with PyTorch. The module `network` describes how
the weights are laid out.
"""

from math import sqrt
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from skewcast._utils.compiling import compiled, exp_of_negative
from skewcast.adversarial.examples import Array

Integers = NDArray[np.intp]

_BETA_1 = 0.9
_EPSILON = 1e-8


class Objective(NamedTuple):
    """The shape of a network, and the losses that it is trained on."""

    shapes: Integers
    """The numbers of rows and columns of each layer's weight matrix."""
    heads: Integers
    """The start and stop of each of the Reader's heads among the outputs, for the heads in use."""
    reversal: Array
    """For each output, the factor by which its gradient is multiplied for the hidden layers."""
    regression: bool


@compiled
def in_batches(table: Array, order: Integers, size: int) -> Array:
    """Return the examples in the given order, as a flat array of one batch after another.

    The table and each batch are transposed, so that the values of one column are contiguous. The
    columns are the features, a one for the bias, the desired value of each output, and the weight.
    """
    batches = np.empty(table.size, table.dtype)
    filled = 0
    for start in range(0, len(order), size):
        chosen = order[start : start + size]
        for number in range(len(table)):
            column = table[number]
            cells = batches[filled : filled + len(chosen)]
            for position in range(len(chosen)):
                # An unsigned index spares Numba the check for negative ones.
                cells[position] = column[np.uintp(chosen[position])]
            filled += len(chosen)
    return batches


@compiled
def train_epoch(
    parameters: Array,
    moments: Array,
    objective: Objective,
    batches: Array,
    batch_size: int,
    strip: Array,
    mask_starts: Integers,
    rate: float,
    beta_2: float,
    steps_taken: int,
) -> None:
    """Take a step of Adam for each batch, in place.

    `mask_starts` says where in `strip` the dropout mask of each batch and hidden layer starts.
    """
    gradient = np.empty_like(parameters)
    width = objective.shapes[0, 1] + objective.shapes[-1, 0] + 1
    for number in range(len(mask_starts)):
        cells = batches[number * batch_size * width : (number + 1) * batch_size * width]
        batch = cells.reshape((width, len(cells) // width))
        backpropagate(parameters, gradient, objective, batch, strip, mask_starts[number])
        adam_step(parameters, moments, gradient, rate, beta_2, steps_taken + number + 1)


@compiled
def backpropagate(
    parameters: Array,
    gradient: Array,
    objective: Objective,
    batch: Array,
    strip: Array,
    mask_starts: Integers,
) -> None:
    """Fill `gradient` for one batch.

    The Reader's own weights get the plain gradient of its loss. The hidden layers get that gradient
    reversed, so that they learn to hide the groups.
    """
    shapes = objective.shapes
    last = len(shapes) - 1
    activations = [batch[: shapes[0, 1]]]
    for layer in range(last):
        units = np.empty((shapes[layer, 0] + 1, batch.shape[1]), batch.dtype)
        np.dot(_layer(parameters, shapes, layer), activations[layer], units[:-1])
        _activate(units[:-1].ravel(), strip[mask_starts[layer] :])
        units[-1].fill(1)
        activations.append(units)

    outputs = np.dot(_layer(parameters, shapes, last), activations[last])
    error = _errors(outputs, batch[shapes[0, 1] : -1], batch[-1], objective)
    for layer in range(last, -1, -1):
        np.dot(error, activations[layer].T, _layer(gradient, shapes, layer))
        if layer == last:
            for output in range(len(error)):
                for row in range(error.shape[1]):
                    error[output, row] *= objective.reversal[output]
        if layer:
            error = np.dot(_layer(parameters, shapes, layer).T, error)[:-1]
            _gate(error.ravel(), activations[layer].ravel(), strip[mask_starts[layer - 1] :])


@compiled
def adam_step(
    parameters: Array, moments: Array, gradient: Array, rate: float, beta_2: float, step: int
) -> None:
    """Update the parameters and the two moments in place.

    The moments are stored without their factors of 1 - beta. Those go into the step size and
    epsilon instead, which saves work in the loop.
    """
    real = parameters.dtype.type
    first_scale = (1 - _BETA_1) / (1 - _BETA_1**step)
    second_scale = sqrt((1 - beta_2) / (1 - beta_2**step))
    size = real(rate * first_scale / second_scale)
    epsilon = real(_EPSILON / second_scale)
    first, second = moments[0], moments[1]
    for i in range(len(parameters)):
        first[i] = real(_BETA_1) * first[i] + gradient[i]
        second[i] = real(beta_2) * second[i] + gradient[i] * gradient[i]
        # A dead unit's momentum would decay into subnormal numbers, on which processors are slow.
        first[i] = real(0) if abs(first[i]) < real(1e-25) else first[i]
        parameters[i] -= size * first[i] / (np.sqrt(second[i]) + epsilon)


@compiled
def _errors(outputs: Array, desired: Array, weights: Array, objective: Objective) -> Array:
    """Return the derivative of the loss with respect to each output, for each row.

    The Target's loss is the mean squared error or the log loss, and each head's is the
    cross-entropy. Every innermost loop runs along the rows, so that it can be vectorised.
    """
    real = outputs.dtype.type
    rows = range(outputs.shape[1])
    share = real(1 / outputs.shape[1])
    errors = np.zeros_like(outputs)
    for row in rows:
        score = outputs[0, row]
        if objective.regression:
            errors[0, row] = real(2) * (score - desired[0, row]) * weights[row] * share
        else:
            odds = exp_of_negative(-abs(score))
            probability = (odds if score < 0 else real(1)) / (real(1) + odds)
            errors[0, row] = (probability - desired[0, row]) * weights[row] * share
    for head in range(len(objective.heads)):
        classes = range(objective.heads[head, 0], objective.heads[head, 1])
        largest = outputs[classes.start].copy()
        total = np.zeros_like(largest)
        for each in classes:
            for row in rows:
                largest[row] = max(largest[row], outputs[each, row])
        for each in classes:
            for row in rows:
                errors[each, row] = exp_of_negative(outputs[each, row] - largest[row])
                total[row] += errors[each, row]
        for each in classes:
            for row in rows:
                probability = errors[each, row] / total[row]
                errors[each, row] = (probability - desired[each, row]) * weights[row] * share
    return errors


@compiled
def _activate(units: Array, mask: Array) -> None:
    """Apply ReLU and dropout in place."""
    real = units.dtype.type
    for i in range(len(units)):
        units[i] *= mask[i] * real(units[i] > 0)


@compiled
def _gate(values: Array, units: Array, mask: Array) -> None:
    """Multiply the values in place by the derivative of ReLU and dropout together."""
    real = values.dtype.type
    for i in range(len(values)):
        values[i] *= mask[i] * real(units[i] > 0)


@compiled
def _layer(vector: Array, shapes: Integers, layer: int) -> Array:
    """Return a view of one layer's matrix within a flat vector of parameters or gradients."""
    start = 0
    for earlier in range(layer):
        start += shapes[earlier, 0] * shapes[earlier, 1]
    rows, columns = shapes[layer, 0], shapes[layer, 1]
    return vector[start : start + rows * columns].reshape((rows, columns))
