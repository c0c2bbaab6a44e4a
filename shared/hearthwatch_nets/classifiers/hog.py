"""Histograms of oriented gradients, with L2-normalised blocks of two by two cells."""

import math

import torch
from torch import Tensor, nn
from torch.nn import functional as F  # noqa: N812

from hearthwatch_vision.recipes import classifiers as specs


class Hog(nn.Module):
    """Takes pictures from 0 to 255. Gives scikit-image's features as a map of one cell."""

    def __init__(self, spec: specs.Hog) -> None:
        super().__init__()
        self._cell, self._bins = spec.cell, spec.orientations

    def forward(self, pictures: Tensor) -> Tensor:
        grey = pictures.float().mean(1, keepdim=True) / 255
        across = F.pad(grey[..., 2:] - grey[..., :-2], (1, 1, 0, 0))
        down = F.pad(grey[..., 2:, :] - grey[..., :-2, :], (0, 0, 1, 1))
        # Turned into the upper half plane, a gradient is past an edge between two bins when its
        # cross product with that edge is positive. That needs no arc tangent.
        turned = (down < 0) | ((down == 0) & (across < 0))
        x, y = torch.where(turned, -across, across), down.abs()
        edges = torch.arange(self._bins, device=grey.device)[:, None, None] * math.pi / self._bins
        past = (y * edges.cos() - x * edges.sin() >= 0).float()
        votes = (past - F.pad(past[:, 1:], (0, 0, 0, 0, 0, 1))) * (x * x + y * y).sqrt()
        cells = F.avg_pool2d(votes, self._cell).permute(0, 2, 3, 1)
        corners = cells[:, :-1, :-1], cells[:, :-1, 1:], cells[:, 1:, :-1], cells[:, 1:, 1:]
        blocks = torch.cat(corners, -1)
        blocks = blocks / (blocks.square().sum(-1, keepdim=True) + 1e-10).sqrt()
        return blocks.flatten(1)[..., None, None]
