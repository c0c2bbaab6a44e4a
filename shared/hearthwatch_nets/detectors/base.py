"""What every detector has."""

import math
from collections.abc import Iterable
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional as F  # noqa: N812

from hearthwatch_nets.backbones import Backbone
from hearthwatch_nets.filters import Preprocess
from hearthwatch_vision.recipes import DetectorRecipe

PRIOR_LOGIT = math.log(0.01)


class Targets(NamedTuple):
    boxes: Tensor
    """Batch x slots x 4, in pixels."""
    classes: Tensor
    """Batch x slots; -1 marks an empty slot."""
    labelled: Tensor
    """Batch x classes: whether every instance of the class has a box."""
    unboxed: Tensor
    """Batch x classes: at least one of the marked classes is visible, with no box to say where."""


class Lesson(NamedTuple):
    loss: Tensor
    highest: Tensor
    """Each picture's highest score."""


def pointwise(inputs: int, outputs: int) -> nn.Sequential:
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, 1, bias=False), nn.BatchNorm2d(outputs), nn.ReLU(inplace=True)
    )


def separable(width: int, kernel: int = 3, stride: int = 1) -> nn.Sequential:
    return nn.Sequential(
        nn.Conv2d(width, width, kernel, stride, kernel // 2, groups=width, bias=False),
        nn.BatchNorm2d(width),
        *pointwise(width, width),
    )


def output(width: int, classes: int, extra: int = 0, prior: float = PRIOR_LOGIT) -> nn.Conv2d:
    layer = nn.Conv2d(width, classes + extra, 1)
    nn.init.normal_(layer.weight, std=0.01)
    layer.bias = nn.Parameter(torch.tensor([prior] * classes + [1.0] * extra))
    return layer


def cell_centres(level: Tensor, stride: int) -> Tensor:
    rows = torch.arange(level.shape[-2], device=level.device)
    columns = torch.arange(level.shape[-1], device=level.device)
    ys, xs = torch.meshgrid(rows, columns, indexing="ij")
    return (torch.stack((xs, ys), -1).reshape(-1, 2).float() + 0.5) * stride


class Neck(nn.Module):
    """Path aggregation: meaning flows down to the fine map, then detail flows back up."""

    def __init__(self, channels: list[int], width: int) -> None:
        super().__init__()
        self.lateral = nn.ModuleList(pointwise(inputs, width) for inputs in channels)
        self.top_down = nn.ModuleList([separable(width), separable(width, 5)])
        self.shrink = nn.ModuleList(separable(width, stride=2) for _ in range(2))
        self.bottom_up = nn.ModuleList(separable(width, 5) for _ in range(2))

    def forward(self, maps: list[Tensor]) -> list[Tensor]:
        levels = [lateral(level) for lateral, level in zip(self.lateral, maps, strict=True)]
        for i in (1, 0):
            levels[i] = self.top_down[i](levels[i] + F.interpolate(levels[i + 1], scale_factor=2))
        for i in (0, 1):
            levels[i + 1] = self.bottom_up[i](levels[i + 1] + self.shrink[i](levels[i]))
        return levels


def cells(levels: Iterable[Tensor]) -> Tensor:
    """From a map for each level to batch x cells x channels."""
    return torch.cat([level.flatten(2) for level in levels], 2).transpose(1, 2)


class Detector(nn.Module):
    def __init__(self, recipe: DetectorRecipe, *, pretrained: bool) -> None:
        super().__init__()
        self.preprocess = Preprocess(recipe.preprocess)
        self.backbone = Backbone(recipe.network.backbone, pretrained=pretrained)
        self.neck = Neck(self.backbone.channels, recipe.network.width)

    def maps(self, pictures: Tensor) -> list[Tensor]:
        """Takes RGB bytes as batch x height x width x 3."""
        maps: list[Tensor] = self.backbone(self.preprocess(pictures))
        return maps

    def forward(self, pictures: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """For every cell: its box in pixels, its claim to each class, and the class's presence."""
        return self.predict(self.neck(self.maps(pictures)))

    def predict(self, levels: list[Tensor]) -> tuple[Tensor, Tensor, Tensor]:
        raise NotImplementedError

    def learn(self, levels: list[Tensor], targets: Targets) -> Lesson:
        raise NotImplementedError
