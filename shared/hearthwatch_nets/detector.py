"""A YOLOv10-style detector: dual assignment, and no NMS.

The one-to-many head gives the network a rich signal. The one-to-one head learns, on the same
features, to let a single cell speak for each object. Box scores learnt that way also express how
well a box fits, which for shapeless things like smoke is never very well. So a third output,
the presence map, says how sure the network is that the class is there at all.
"""

import math
from collections.abc import Iterable
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional as F  # noqa: N812

from hearthwatch_nets.backbones import STRIDES, Backbone
from hearthwatch_vision.recipes import Network

PRESENCE_STRIDE = 16
_PRIOR_LOGIT = math.log(0.01)


class Predictions(NamedTuple):
    boxes: Tensor
    """Batch x cells x 4, corners in pixels."""
    logits: Tensor
    """Batch x cells x classes."""


class TrainingOutputs(NamedTuple):
    one_to_many: Predictions
    one_to_one: Predictions
    presence: Tensor
    """Logits, batch x classes x rows x columns."""
    centres: Tensor
    """Cells x 2, in pixels."""


def _pointwise(inputs: int, outputs: int) -> nn.Sequential:
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, 1, bias=False), nn.BatchNorm2d(outputs), nn.ReLU(inplace=True)
    )


def _separable(width: int, kernel: int = 3, stride: int = 1) -> nn.Sequential:
    return nn.Sequential(
        nn.Conv2d(width, width, kernel, stride, kernel // 2, groups=width, bias=False),
        nn.BatchNorm2d(width),
        *_pointwise(width, width),
    )


def _output(width: int, classes: int, extra: int = 0, prior: float = _PRIOR_LOGIT) -> nn.Conv2d:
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
        self.lateral = nn.ModuleList(_pointwise(inputs, width) for inputs in channels)
        self.top_down = nn.ModuleList([_separable(width), _separable(width, 5)])
        self.shrink = nn.ModuleList(_separable(width, stride=2) for _ in range(2))
        self.bottom_up = nn.ModuleList(_separable(width, 5) for _ in range(2))

    def forward(self, maps: list[Tensor]) -> list[Tensor]:
        levels = [lateral(level) for lateral, level in zip(self.lateral, maps, strict=True)]
        for i in (1, 0):
            levels[i] = self.top_down[i](levels[i] + F.interpolate(levels[i + 1], scale_factor=2))
        for i in (0, 1):
            levels[i + 1] = self.bottom_up[i](levels[i + 1] + self.shrink[i](levels[i]))
        return levels


class BoxHead(nn.Module):
    """For each cell, class logits and the distances to the four sides of a box."""

    def __init__(self, width: int, classes: int) -> None:
        super().__init__()
        self.levels = nn.ModuleList(
            nn.Sequential(_separable(width), _output(width, classes, 4)) for _ in STRIDES
        )

    def forward(self, levels: list[Tensor]) -> tuple[list[Tensor], list[Tensor]]:
        maps = [head(level) for head, level in zip(self.levels, levels, strict=True)]
        reaches = [F.softplus(m[:, -4:]) * (2 * s) for m, s in zip(maps, STRIDES, strict=True)]
        return [m[:, :-4] for m in maps], reaches


class OneToOneHead(nn.Module):
    """Re-scores the one-to-many head's cells so that one speaks for each object.

    Convolutions are poor at telling a peak from its shoulders, so each cell is told how far it is
    below its neighbours, on its own level and on those next to it.
    """

    def __init__(self, width: int, classes: int) -> None:
        super().__init__()
        self.levels = nn.ModuleList(
            nn.Sequential(_pointwise(width + 3 * classes, 24), _output(24, classes, prior=-0.5))
            for _ in STRIDES
        )

    def forward(self, levels: list[Tensor], logits: list[Tensor]) -> list[Tensor]:
        nearby = [F.max_pool2d(level, 3, 1, 1) for level in logits]
        rescored = []
        for i, (head, level, own) in enumerate(zip(self.levels, levels, logits, strict=True)):
            best = nearby[i]
            if i > 0:
                best = torch.maximum(best, F.max_pool2d(nearby[i - 1], 2))
            if i + 1 < len(logits):
                best = torch.maximum(best, F.interpolate(nearby[i + 1], scale_factor=2))
            gap = own - best
            outranked = (gap < 0).to(own.dtype)
            rescored.append(own - 3 * outranked + head(torch.cat((level, own, gap, outranked), 1)))
        return rescored


def _cells(levels: Iterable[Tensor]) -> Tensor:
    """From a map for each level to batch x cells x channels."""
    return torch.cat([level.flatten(2) for level in levels], 2).transpose(1, 2)


class Detector(nn.Module):
    def __init__(self, network: Network, classes: int, *, pretrained: bool) -> None:
        super().__init__()
        self.backbone = Backbone(network.backbone, pretrained=pretrained)
        self.neck = Neck(self.backbone.channels, network.width)
        self.one_to_many = BoxHead(network.width, classes)
        self.one_to_one = OneToOneHead(network.width, classes)
        self.presence = nn.Sequential(_separable(network.width), _output(network.width, classes))

    def forward(self, pictures: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """For every cell: its box in pixels, its one-to-one scores, and the presence around it."""
        outputs = self.training_outputs(pictures)
        nearby = F.max_pool2d(outputs.presence, 3, 1, 1)
        presence = _cells((F.interpolate(nearby, scale_factor=2), nearby, F.max_pool2d(nearby, 2)))
        return outputs.one_to_one.boxes, outputs.one_to_one.logits.sigmoid(), presence.sigmoid()

    def training_outputs(self, pictures: Tensor) -> TrainingOutputs:
        levels = self.neck(self.backbone(pictures))
        centres = torch.cat([cell_centres(*pair) for pair in zip(levels, STRIDES, strict=True)])
        logits, reaches = self.one_to_many(levels)
        reach = _cells(reaches)
        boxes = torch.cat((centres - reach[..., :2], centres + reach[..., 2:]), -1)
        # As in YOLOv10, the one-to-one head's sparse signal does not train the shared features.
        chosen = self.one_to_one([x.detach() for x in levels], [x.detach() for x in logits])
        return TrainingOutputs(
            Predictions(boxes, _cells(logits)),
            Predictions(boxes.detach(), _cells(chosen)),
            self.presence(levels[1]),
            centres,
        )
