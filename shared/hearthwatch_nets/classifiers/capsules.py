"""A capsule network with dynamic routing, and its margin loss."""

import math

import torch
from torch import Tensor, nn
from torch.nn import functional as F  # noqa: N812

from hearthwatch_vision.recipes import classifiers as specs

_PRIMARY_KINDS, _PRIMARY_DIMENSIONS = 8, 8


def squash(vectors: Tensor) -> Tensor:
    """Keeps each vector's direction, and maps its length to between 0 and 1."""
    squares = vectors.square().sum(-1, keepdim=True)
    return vectors * squares / (1 + squares) / (squares + 1e-9).sqrt()


def route(votes: Tensor, rounds: int) -> Tensor:
    """From votes of batch x inputs x outputs x dimensions to the output capsules."""
    agreement = torch.zeros_like(votes[..., :1])
    for _ in range(rounds):
        outputs = squash((agreement.softmax(2) * votes).sum(1, keepdim=True))
        agreement = agreement + (votes * outputs).sum(-1, keepdim=True)
    return outputs[:, 0]


def margin_loss(lengths: Tensor, labels: Tensor) -> Tensor:
    """For each example."""
    present = F.one_hot(labels, lengths.shape[1])
    short, long = F.relu(0.9 - lengths), F.relu(lengths - 0.1)
    return (present * short**2 + 0.5 * (1 - present) * long**2).sum(1)


class CapsNet(nn.Module):
    """Gives one capsule for each class, side by side, as a map of one cell."""

    def __init__(self, spec: specs.CapsNet, classes: int) -> None:
        super().__init__()
        self.primary = nn.Sequential(
            nn.Conv2d(3, 64, 5, 2, 2),
            nn.ReLU(),
            nn.Conv2d(64, 96, 5, 2, 2),
            nn.ReLU(),
            nn.Conv2d(96, _PRIMARY_KINDS * _PRIMARY_DIMENSIONS, 5, 2, 2),
        )
        inputs = _PRIMARY_KINDS * math.ceil(spec.size / 8) ** 2
        shape = inputs, _PRIMARY_DIMENSIONS, classes * spec.dimensions
        self.transforms = nn.Parameter(torch.randn(shape) / math.sqrt(inputs))
        self._shape, self._routings = (inputs, classes, spec.dimensions), spec.routings

    def forward(self, pictures: Tensor) -> Tensor:
        cells = self.primary(pictures).permute(0, 2, 3, 1).float()
        primary = squash(cells.reshape(-1, self._shape[0], _PRIMARY_DIMENSIONS))
        votes = (primary.transpose(0, 1) @ self.transforms).transpose(0, 1).float()
        return route(votes.reshape(-1, *self._shape), self._routings).flatten(1)[..., None, None]
