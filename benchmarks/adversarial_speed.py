"""CPU time for one iteration's training, beside a plain PyTorch loop. Needs `pip install torch`.

Both train the same network on the same batches of data shaped like COMPAS. Without dropout they
must also arrive at the same weights, which is checked first.
"""

from timing import in_turns  # isort: skip

from dataclasses import replace
from functools import partial

import numpy as np
import torch
from torch import nn

from skewcast.adversarial.examples import Examples
from skewcast.adversarial.network import Network
from skewcast.adversarial.presets import PRESETS, Method
from skewcast.adversarial.training import new_network, train
from skewcast.pipeline.config import validate

HEADS = [(0,), (1,)]


class Reversal(torch.autograd.Function):
    @staticmethod
    def forward(context: object, hidden: torch.Tensor) -> torch.Tensor:
        return hidden.view_as(hidden)

    @staticmethod
    def backward(context: object, gradient: torch.Tensor) -> torch.Tensor:
        return -PRESETS["released"].adversary_weight * gradient


def train_with_torch(
    start: Network, rows: Examples, validation: Examples, method: Method
) -> np.ndarray:
    """Returns the hidden layer's weights."""
    first, last = start.layers(start.parameters)
    hidden, target, reader = (_linear(weights) for weights in (first, last[:1], last[1:]))
    model = nn.ModuleList([hidden, target, reader])
    dropout = nn.Dropout(method.dropout)
    adam = torch.optim.Adam(model.parameters(), lr=method.learning_rate)
    plateau = torch.optim.lr_scheduler.ReduceLROnPlateau(adam, threshold=0.3, cooldown=5)

    def loss(x: torch.Tensor, y: torch.Tensor, groups: torch.Tensor) -> torch.Tensor:
        units = dropout(hidden(x).relu())
        logits = reader(Reversal.apply(units)).split(2, dim=1)
        heads = sum(map(nn.functional.cross_entropy, logits, groups.T))
        return nn.functional.mse_loss(target(units)[:, 0], y) + heads

    tensors, watched = (
        [torch.from_numpy(array) for array in (each.features, each.target, each.groups)]
        for each in (rows, validation[-15:])
    )
    rng = np.random.default_rng(0)
    for _ in range(method.epochs):
        order = torch.from_numpy(rng.permutation(len(rows)))
        for batch in zip(*(each[order].split(method.batch_size) for each in tensors), strict=True):
            adam.zero_grad()
            loss(*batch).backward()
            adam.step()
        with torch.no_grad():
            plateau.step(loss(*watched))
    return hidden.weight.detach().numpy()


def train_with_skewcast(rows: Examples, validation: Examples, method: Method) -> np.ndarray:
    network = _start(rows)
    train(network, rows, validation, method, np.random.default_rng(0), HEADS)
    return network.layers(network.parameters)[0][:, :-1]


def _start(rows: Examples) -> Network:
    return new_network(rows, PRESETS["released"], np.random.default_rng(1), HEADS)


def _linear(weights: np.ndarray) -> nn.Linear:
    layer = nn.Linear(weights.shape[1] - 1, len(weights))
    layer.load_state_dict(
        {"weight": torch.tensor(weights[:, :-1]), "bias": torch.tensor(weights[:, -1])}
    )
    return layer


def main() -> None:
    torch.set_num_threads(1)
    rng = np.random.default_rng(0)
    features = rng.random((3689 + 527, 18), dtype=np.float32)
    examples = Examples(
        features, 1 + 9 * features[:, 0], (features[:, 1:3] > 0.5).astype(int), (2, 2)
    )
    data = examples[:3689], examples[3689:]

    exact = replace(PRESETS["released"], dropout=0, epochs=2)
    gap = np.abs(
        train_with_skewcast(*data, exact) - train_with_torch(_start(data[0]), *data, exact)
    )
    print(f"Largest difference in a weight after {exact.epochs} epochs: {gap.max():.1e}")
    if gap.max() > 1e-3:
        raise SystemExit("The two do not train the same network.")

    for number, schedule in enumerate(validate().adversarial.experiments, start=1):
        method = replace(PRESETS["released"], **schedule.model_dump())
        seconds = in_turns(
            7,
            skewcast=partial(train_with_skewcast, *data, method),
            torch=partial(train_with_torch, _start(data[0]), *data, method),
        )
        print(
            f"Experiment {number}: PyTorch {seconds['torch']:.2f} s, skewcast "
            f"{seconds['skewcast']:.3f} s, ratio {seconds['torch'] / seconds['skewcast']:.1f}"
        )


if __name__ == "__main__":
    main()
